import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { directiveWords, optionValue } from '../../languages/sbatch/directives';
import { choose } from '../ask';
import { listAccounts } from '../commands/pickers';
import type { Draft } from './draft';

/** Sites word it in many ways. */
const ABOUT_ACCOUNTS = /\baccounts?\b/i;

/**
 * Submits, and asks for an account if Slurm refuses a job that names none. Asking first would
 * bother those whose default account, or SBATCH_ACCOUNT, is the right one.
 */
export async function askingForAccount<T>(
  { cluster, content }: Draft,
  sbatchArgs: readonly string[],
  submit: (sbatchArgs: readonly string[]) => Promise<T>,
): Promise<T> {
  try {
    return await submit(sbatchArgs);
  } catch (error) {
    const words = [...directiveWords(content.toString()), ...sbatchArgs];
    if (!isAboutAccounts(error) || optionValue(words, 'account') !== undefined) throw error;
    const account = await askForAccount(cluster);
    if (account === undefined) throw error;
    return submit([...sbatchArgs, `--account=${account}`]);
  }
}

function isAboutAccounts(error: unknown): boolean {
  return (
    error instanceof HpcError &&
    error.kind === 'submit-rejected' &&
    ABOUT_ACCOUNTS.test(error.stderr ?? '')
  );
}

async function askForAccount(cluster: Cluster): Promise<string | undefined> {
  const accounts = await listAccounts(cluster);
  if (accounts.length === 0) return undefined;
  return choose(
    'Which account pays?',
    'Slurm wants one. An #SBATCH --account line spares this question.',
    accounts.map((account) => ({ label: account, value: account })),
  );
}
