import { formatBytes } from '../../../base/units';
import type { Snapshot } from '../../../cluster/cluster';
import { areasOf, HOME, type Area } from '../../../cluster/storage/areas';
import {
  EXPIRED,
  fraction,
  usageState,
  type Usage,
  type UsageState,
} from '../../../cluster/storage/usage';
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
  describeFiles,
  describeGrace,
  describePurge,
  describeSpace,
  describeUsage,
  formatCount,
  gauge,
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

interface Meter {
  readonly icon: string;
  readonly format: (amount: number) => string;
}

const SPACE: Meter = { icon: 'pie-chart', format: formatBytes };
const FILES: Meter = { icon: 'files', format: formatCount };

type Detail = Omit<Row, 'id'>;

const WHOLE_FILE_SYSTEM: Detail = {
  label: 'Whole file system, not your quota',
  tooltip:
    "These figures are from df and count everyone's files. Your own quota may be far smaller.",
  icon: { id: 'info' },
};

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

function areaRow(cluster: string, area: Area, usages: readonly Usage[]): Row {
  const { name, path } = area;
  const id = `${cluster}/storage/${path}`;
  const [fullest] = usages;
  const details = [...usages.flatMap(usageDetails), ...purgeDetails(area)];
  return {
    id,
    label: name,
    description: fullest && describeUsage(fullest),
    tooltip: joinLines(
      path,
      ...usages.flatMap((usage) => [describeSpace(usage), describeFiles(usage), usage.note]),
      describePurge(area) ?? "The site's profile names no purge rule for it.",
    ),
    icon: ALARMS[fullest?.state ?? 'unknown'] ?? { id: name === HOME ? 'home' : 'database' },
    tags: tagsFor({ area: true, purged: area.purgeDays !== undefined }),
    cluster,
    path,
    children: details.map((detail, index) => ({ ...detail, id: `${id}/${index}`, cluster, path })),
  };
}

function usageDetails(usage: Usage): Detail[] {
  const { scope, note, output } = usage;
  const isShared = scope !== 'user' && scope !== 'filesystem';
  const owner = [isShared && scope, usage.owner].filter(Boolean).join(' ');
  return [
    ...meterDetails(SPACE, describeSpace(usage), [usage.usedBytes, usage.limitBytes], owner),
    ...graceDetails(usage.spaceGrace),
    ...meterDetails(FILES, describeFiles(usage), [usage.usedFiles, usage.limitFiles], owner),
    ...graceDetails(usage.filesGrace),
    ...(scope === 'filesystem' ? [WHOLE_FILE_SYSTEM] : []),
    ...(note ? [{ label: note, tooltip: note, icon: { id: 'info' } }] : []),
    ...(output ? [outputDetail(output)] : []),
  ];
}

/** Beside a gauge, a narrow sidebar has room for the bare figures. The tooltip has `text`. */
function meterDetails(
  meter: Meter,
  text: string | undefined,
  [used, limit]: readonly [number | null, number | null],
  owner: string,
): Detail[] {
  if (text === undefined) return [];
  const tooltip = joinDetails(text, owner);
  const share = fraction(used, limit);
  const icon = { ...ALARMS[usageState([share ?? 0])], id: meter.icon };
  if (share === undefined) return [{ label: tooltip, tooltip, icon }];
  const figures = [used, limit].map((amount) => meter.format(amount ?? 0)).join(' of ');
  const description = joinDetails(figures, owner);
  return [{ label: gauge(share), description, spoken: tooltip, tooltip, icon }];
}

function graceDetails(grace: string | undefined): Detail[] {
  const label = describeGrace(grace);
  if (label === undefined) return [];
  const tooltip = 'You may stay over the soft limit until its grace period ends.';
  return [{ label, tooltip, icon: { ...(grace === EXPIRED ? ERROR : WARNING), id: 'watch' } }];
}

function outputDetail(output: string): Detail {
  return {
    label: "Show the quota command's output",
    tooltip: output.slice(0, 2000),
    icon: { id: 'output' },
    command: 'hpc.menu.showQuotaOutput',
  };
}

function purgeDetails(area: Area): Detail[] {
  const label = describePurge(area);
  if (label === undefined) return [];
  return [{ label, tooltip: joinLines(label, area.purgeNote), icon: { id: 'trash' } }];
}
