import { script, stdoutOf, type RemoteCommand } from '../ssh/command';
import dfScript from './df.sh';
import { usageState, type Usage } from './usage';

export function df(path: string): RemoteCommand<Usage> {
  return {
    ...script('df', dfScript, [path]),
    timeoutMs: 20_000,
    parse(output) {
      const text = stdoutOf(output, {
        summary: `Can't read the usage of ${path}.`,
        nextStep: "Its file system may be down: see the site's status page.",
      });
      return parseDf(path, text);
    },
  };
}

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
