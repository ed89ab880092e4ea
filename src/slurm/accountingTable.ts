import type { RemoteCommand } from '../ssh/command';
import { slurmRequest } from './query';

/** Asks sacctmgr or sshare. There are no rows where a site keeps no accounting, or hides it. */
export function accountingTable<T>(
  argv: readonly [string, ...string[]],
  fromRows: (rows: string[][]) => T,
): RemoteCommand<T> {
  const [program, ...query] = argv;
  return {
    ...slurmRequest([program, '--noheader', '--parsable2', ...query], argv.slice(0, 3).join(' ')),
    timeoutMs: 20_000,
    parse({ exitCode, stdout }) {
      const lines = exitCode === 0 ? stdout.toString().match(/^[^|\n]+\|.*/gm) : undefined;
      return fromRows((lines ?? []).map((line) => line.split('|')));
    },
  };
}
