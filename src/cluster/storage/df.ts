import { usageState, type Usage } from './usage';

/** Reads the output of `df -Pk`, followed by that of `df -Pi` if the file system counts files. */
export function parseDf(path: string, text: string): Usage {
  const [space, files] = text
    .split(/^Filesystem.*\n/m)
    .slice(1)
    .map(parseFigures);
  return {
    path,
    scope: 'filesystem',
    usedBytes: space ? space.used * 1024 : null,
    limitBytes: space ? space.total * 1024 : null,
    usedFiles: files?.used ?? null,
    limitFiles: files?.total ?? null,
    state: usageState([space, files].flatMap((figures) => figures?.fraction ?? [])),
  };
}

/** A device's name and a mount point may hold spaces, so the figures are found by their shape. */
function parseFigures(row: string): { total: number; used: number; fraction: number } | undefined {
  const [total, used, available] = (/ (\d+) +(\d+) +(-?\d+) +\d+% /.exec(row) ?? [])
    .slice(1)
    .map(Number);
  if (!total || used === undefined || available === undefined) return undefined;
  // Blocks that are kept for root are neither used nor available.
  return { total, used, fraction: available > 0 ? used / (used + available) : 1 };
}
