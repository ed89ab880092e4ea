// Submitting where the nodes share no files with the login host.
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { directiveWords, optionValue } from '../../languages/sbatch/directives';
import { quoteForShell } from '../../remote/quote';
import type { Account } from '../../slurm/account';
import type { Submission } from '../../slurm/sbatch';
import { ownFolderAround, pathWithin } from '../runs/project/paths';
import { inOurFolder } from '../shared/remoteFolder';

/** What lets a job start in a folder that its node does not have yet. */
export interface FolderSetup {
  /** Runs before the script's first command. */
  readonly command: string;
  readonly sbatchArgs: readonly string[];
  readonly notes: readonly string[];
}

/**
 * Users keep their own folders alike on all nodes, but can't know those that we name. Slurm opens
 * the logs before the script can make their folder, so they go in the home folder.
 */
export function folderSetupFor(
  account: Account,
  script: string,
  { cwd, sbatchArgs }: Pick<Submission, 'cwd' | 'sbatchArgs'>,
): FolderSetup | undefined {
  const words = [...directiveWords(script), ...sbatchArgs];
  const workDir = posix.resolve(cwd, optionValue(words, 'chdir') ?? '.');
  const isOurs = (path: string): boolean =>
    pathWithin(inOurFolder(account), path) !== undefined || ownFolderAround(path) !== undefined;
  if (!isOurs(workDir)) return undefined;

  const stem = optionValue(words, 'array') === undefined ? 'slurm-%j' : 'slurm-%A_%a';
  const logs = [
    { option: 'output', asked: optionValue(words, 'output') ?? stem, name: `${stem}.out` },
    { option: 'error', asked: optionValue(words, 'error'), name: `${stem}.err` },
  ].filter(({ asked }) => asked !== undefined && isOurs(posix.resolve(workDir, asked)));
  const folder = quoteForShell([workDir]);
  // slurmstepd has just complained of the missing folder.
  const make = `mkdir -p ${folder} && echo "HPC Workbench made that folder, and the job runs there."`;
  return {
    command: `[ -d ${folder} ] || { ${make}; }; cd ${folder} || exit`,
    sbatchArgs: logs.map(({ option, name }) => `--${option}=${posix.join(account.home, name)}`),
    notes: logs.length > 0 ? ['Its log is in your home folder on its node.'] : [],
  };
}

export function hiddenFromNodes(what: string): HpcError {
  return new HpcError('unsupported', `This site's nodes can't read ${what} on the login node.`, {
    nextStep:
      'Submit a batch script that copies in all that it needs, such as the template "Job in Docker".',
    action: 'newJobScript',
  });
}
