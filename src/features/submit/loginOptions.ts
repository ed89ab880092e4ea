import { hasOption } from '../../languages/sbatch/directives';
import type { Account } from '../../slurm/account';
import { withoutOptions } from '../jobs/submitLine';

/**
 * sbatch puts the login's variables above a script's directives and below its command line. Those
 * that bear on the logs are spelled out as options, so that all who read the line get it right.
 * --quiet is dropped, as it only keeps the job's id from us.
 */
export function withLoginOptions(
  { loginOptions = {} }: Account,
  sbatchArgs: readonly string[],
): string[] {
  const end = sbatchArgs.indexOf(':');
  const first = end < 0 ? sbatchArgs : sbatchArgs.slice(0, end);
  const added = Object.entries(loginOptions)
    .filter(([name]) => !hasOption(first, name))
    .map(([name, value]) => `--${name}=${value}`);
  return [...added, ...withoutOptions(first, ['quiet']), ...sbatchArgs.slice(first.length)];
}
