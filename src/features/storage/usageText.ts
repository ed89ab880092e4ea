import { counted } from '../../base/text';
import { formatBytes } from '../../base/units';
import { HOME, type Area } from '../../cluster/storage/areas';
import { EXPIRED, fraction, type Usage } from '../../cluster/storage/usage';

const GAUGE_CELLS = 10;

export function describeSpace({ usedBytes, limitBytes }: Usage): string | undefined {
  if (usedBytes === null) return undefined;
  return limitBytes === null
    ? `${formatBytes(usedBytes)} used, no limit`
    : `${formatBytes(usedBytes)} of ${formatBytes(limitBytes)} used (${percent(usedBytes / limitBytes)})`;
}

export function describeFiles({ usedFiles, limitFiles }: Usage): string | undefined {
  if (usedFiles === null) return undefined;
  return limitFiles === null
    ? `${usedFiles.toLocaleString()} files, no limit`
    : `${usedFiles.toLocaleString()} of ${limitFiles.toLocaleString()} files (${percent(usedFiles / limitFiles)})`;
}

function isShortOfFiles(usage: Usage): boolean {
  const space = fraction(usage.usedBytes, usage.limitBytes) ?? 0;
  const files = fraction(usage.usedFiles, usage.limitFiles) ?? 0;
  return usage.state !== 'ok' && files > space;
}

/** The space, unless it is the number of files that is running out. */
export function describeUsage(usage: Usage): string {
  const space = isShortOfFiles(usage) ? undefined : describeSpace(usage);
  return space ?? describeFiles(usage) ?? 'usage unknown';
}

/** The same for a narrow row. A whole file system's share is not the user's, and is left out. */
export function describeBriefly(usage: Usage): string {
  const { usedBytes, limitBytes, usedFiles, limitFiles } = usage;
  const isOfFiles = isShortOfFiles(usage) || usedBytes === null;
  const [used, limit] = isOfFiles ? [usedFiles, limitFiles] : [usedBytes, limitBytes];
  const format = isOfFiles ? (count: number): string => `${formatCount(count)} files` : formatBytes;
  if (used === null) return 'usage unknown';
  if (limit === null) return `${format(used)} used`;
  return usage.scope === 'filesystem'
    ? `${format(Math.max(0, limit - used))} free for all users`
    : `${percent(used / limit)} of ${format(limit)}`;
}

export function describeGrace(grace: string | undefined): string | undefined {
  if (grace === undefined) return undefined;
  return grace === EXPIRED
    ? 'The grace period is over: writes fail'
    : `Grace period: ${grace} left`;
}

/** As in 512K. */
function formatCount(count: number): string {
  return count.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 });
}

/** Full only at the limit, and empty only when next to nothing is in use. */
export function gauge(share: number): string {
  const filled =
    share >= 1 ? GAUGE_CELLS : Math.min(Math.round(share * GAUGE_CELLS), GAUGE_CELLS - 1);
  return '▰'.repeat(filled) + '▱'.repeat(GAUGE_CELLS - filled);
}

/** Rounded down, so that 100% means full. */
function percent(share: number): string {
  return `${Math.floor(share * 100 + 1e-9)}%`;
}

export function describePurge({ purgeDays, purgeNote }: Area): string | undefined {
  return purgeDays === undefined ? purgeNote : `Purged after ${counted(purgeDays, 'day')} unused`;
}

export interface Amount {
  readonly bytes: number;
  readonly files: number;
}

export function describeCount(files: number): string {
  return `${files.toLocaleString('en')} ${files === 1 ? 'file' : 'files'}`;
}

export function describeAmount({ bytes, files }: Amount): string {
  return `${formatBytes(bytes)} in ${describeCount(files)}`;
}

export function describeWarning(cluster: string, usage: Usage): string {
  const area = `${usage.name ?? HOME} on ${cluster}`;
  const subject = usage.scope === 'filesystem' ? `The file system of ${area}` : area;
  const verdict = usage.state === 'over' ? 'full' : 'nearly full';
  const grace = describeGrace(usage.spaceGrace ?? usage.filesGrace);
  return `${subject} is ${verdict}: ${describeUsage(usage)}.${grace ? ` ${grace}.` : ''}`;
}
