import { counted } from '../../base/text';
import { formatBytes } from '../../base/units';
import type { Usage } from './usage';

export interface Need {
  readonly bytes: number;
  readonly files: number;
}

/** Says why `need` won't fit under the first of the limits that it exceeds. */
export function describeShortage(
  usages: readonly Usage[],
  need: Need,
  place: string,
): string | undefined {
  for (const { scope, usedBytes, limitBytes, usedFiles, limitFiles } of usages) {
    const holder = `the ${scope === 'filesystem' ? 'file system' : 'quota'} of ${place}`;
    const bytes = roomLeft(usedBytes, limitBytes);
    const files = roomLeft(usedFiles, limitFiles);
    if (need.bytes > bytes) {
      return `This needs ${formatBytes(need.bytes)}, and ${holder} has ${formatBytes(bytes)} left.`;
    }
    if (need.files > files) {
      const room = files > 0 ? `room for ${files} more` : 'no room for more';
      return `This adds ${counted(need.files, 'file')}, and ${holder} has ${room}.`;
    }
  }
  return undefined;
}

function roomLeft(used: number | null, limit: number | null): number {
  return used === null || limit === null ? Infinity : Math.max(limit - used, 0);
}
