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

/** The space, unless it is the number of files that is running out. */
export function describeUsage(usage: Usage): string {
  const space = fraction(usage.usedBytes, usage.limitBytes) ?? 0;
  const files = fraction(usage.usedFiles, usage.limitFiles) ?? 0;
  const isFilesFirst = usage.state !== 'ok' && files > space;
  return (
    (isFilesFirst ? undefined : describeSpace(usage)) ?? describeFiles(usage) ?? 'usage unknown'
  );
}

export function describeGrace(grace: string | undefined): string | undefined {
  if (grace === undefined) return undefined;
  return grace === EXPIRED
    ? 'The grace period is over: writes fail'
    : `Grace period: ${grace} left`;
}

/** As in 512K. */
export function formatCount(count: number): string {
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
