import { formatBytes } from '../../base/units';
import type { Snapshot } from '../../cluster/cluster';
import type { Usage, UsageState } from '../../storage/usage';
import { bySection, ERROR, noticeFor, WARNING, type Notice } from './notices';
import { joinLines, type Icon, type Row, type ViewContent } from './row';

const NO_STORAGE: Notice = {
  summary: 'No storage was found.',
  nextStep: 'Refresh to look again.',
  icon: WARNING,
};

const ICONS: Record<UsageState, Icon> = {
  ok: { id: 'home' },
  near: WARNING,
  over: ERROR,
  unknown: { id: 'question' },
};

const CAVEAT = 'Whole file system, not your quota';

export function storageView(snapshots: readonly Snapshot[]): ViewContent {
  return bySection(
    snapshots.map((snapshot) => ({
      cluster: snapshot.config.name,
      notice: noticeFor(snapshot, snapshot.storage, NO_STORAGE),
      rows: (snapshot.storage.last?.value ?? []).map((usage) =>
        usageRow(snapshot.config.name, usage),
      ),
    })),
  );
}

function usageRow(cluster: string, usage: Usage): Row {
  const id = `${cluster}/storage/${usage.path}`;
  const space = share(usage.usedBytes, usage.limitBytes, formatBytes) ?? 'usage unknown';
  const files = share(usage.usedFiles, usage.limitFiles, (count) => count.toLocaleString());
  const tooltip = joinLines(
    usage.path,
    `Space: ${space}`,
    files !== undefined && `Files: ${files}`,
    "These figures are from df and count everyone's files. Your own quota may be far smaller.",
  );
  return {
    id,
    label: 'Home',
    description: space,
    tooltip,
    icon: ICONS[usage.state],
    cluster,
    children: [{ id: `${id}/scope`, label: CAVEAT, tooltip, icon: { id: 'info' }, cluster }],
  };
}

function share(
  used: number | null,
  limit: number | null,
  format: (value: number) => string,
): string | undefined {
  if (used === null || limit === null) return undefined;
  return `${format(used)} of ${format(limit)} used (${Math.round((100 * used) / limit)}%)`;
}
