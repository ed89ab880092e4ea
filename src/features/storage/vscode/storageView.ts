import type { Snapshot } from '../../../cluster/cluster';
import { areasOf, HOME, type Area } from '../../../cluster/storage/areas';
import type { Usage, UsageState } from '../../../cluster/storage/usage';
import {
  joinDetails,
  joinLines,
  tagsFor,
  type Icon,
  type Row,
  type ViewContent,
} from '../../shared/row';
import { bySection, ERROR, noticeFor, WARNING, type Notice } from '../../shared/vscode/notices';
import {
  describeBriefly,
  describeFiles,
  describeGrace,
  describePurge,
  describeSpace,
  describeUsage,
} from '../usageText';

const NO_STORAGE: Notice = {
  summary: 'No storage was found.',
  nextStep: 'Refresh to look again.',
  icon: WARNING,
};

const ALARMS: Partial<Record<UsageState, Icon>> = {
  near: { ...WARNING, meaning: 'nearly full' },
  over: { ...ERROR, meaning: 'full' },
  unknown: { id: 'question' },
};

const WHOLE_FILE_SYSTEM =
  "These figures are the whole file system's, and count everyone's files. Your own quota may be far smaller.";

export function storageView(snapshots: readonly Snapshot[]): ViewContent {
  return bySection(
    snapshots.map((snapshot) => {
      const cluster = snapshot.config.name;
      const usages = snapshot.storage.last?.value ?? [];
      return {
        cluster,
        notice: noticeFor(snapshot, snapshot.storage, NO_STORAGE),
        rows: areasOf(usages).map((area) =>
          areaRow(
            cluster,
            area,
            usages.filter(({ path }) => path === area.path),
          ),
        ),
      };
    }),
  );
}

/** A narrow sidebar has room for the limit that matters most. The tooltip has the rest. */
function areaRow(cluster: string, area: Area, usages: readonly Usage[]): Row {
  const { name, path } = area;
  const [fullest] = usages;
  const isPurged = area.purgeDays !== undefined;
  const hasOutput = usages.some(({ output }) => output);
  const calmIcon = name === HOME ? 'home' : 'database';
  return {
    id: `${cluster}/storage/${path}`,
    label: name,
    description: fullest && describeBriefly(fullest),
    spoken: joinDetails(
      name,
      fullest && describeUsage(fullest),
      fullest?.scope === 'filesystem' && 'whole file system',
      describeGrace(fullest?.spaceGrace ?? fullest?.filesGrace),
      describePurge(area),
    ),
    tooltip: joinLines(
      path,
      ...usages.flatMap(usageLines),
      describePurge(area) ?? "The site's profile names no purge rule for it.",
      isPurged && area.purgeNote,
      hasOutput && "Click to see the quota command's output.",
    ),
    icon: ALARMS[fullest?.state ?? 'unknown'] ?? { id: isPurged ? 'history' : calmIcon },
    tags: tagsFor({ area: true, purged: isPurged }),
    command: hasOutput ? 'hpc.menu.showQuotaOutput' : undefined,
    cluster,
    path,
  };
}

function usageLines(usage: Usage): (string | false | undefined)[] {
  const { scope, note } = usage;
  const isShared = scope !== 'user' && scope !== 'filesystem';
  const owner = [isShared && scope, usage.owner].filter(Boolean).join(' ');
  const line = (figures?: string, grace?: string): string | undefined =>
    figures && joinDetails(figures, owner, describeGrace(grace));
  return [
    line(describeSpace(usage), usage.spaceGrace),
    line(describeFiles(usage), usage.filesGrace),
    scope === 'filesystem' && WHOLE_FILE_SYSTEM,
    note,
  ];
}
