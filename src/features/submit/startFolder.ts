// The folder that a job starts in.
import { posix } from 'node:path';
import { directiveWords, optionValue } from '../../languages/sbatch/directives';
import { logFolderOf } from '../../slurm/logPath';
import type { Submission } from '../../slurm/sbatch';
import { inOwnFolder, pathWithin } from '../runs/project/paths';

/** Where a job would work and write its logs in the project's folder, from the top of that. */
export function foldersInProject(
  project: string,
  cwd: string,
  words: readonly string[],
): { workFolder: string | undefined; logFolders: string[] } {
  const workDir = posix.resolve(project, cwd, optionValue(words, 'chdir') ?? '.');
  const logFolders = ['output', 'error']
    .flatMap((option) => optionValue(words, option) ?? [])
    .map((pattern) => logFolderOf(workDir, pattern))
    .flatMap((folder) => pathWithin(project, folder) || []);
  const way = pathWithin(project, workDir);
  return { workFolder: way === '' ? '.' : way, logFolders };
}

/** A job with its own folder starts in that, even if it was told to start in the project's. */
export function startIn(
  { projectFolder, folder }: { readonly projectFolder: string; readonly folder: string },
  given: string,
  script: string,
  sbatchArgs: readonly string[],
): Pick<Submission, 'cwd' | 'sbatchArgs'> {
  const moved = (path: string): string => inOwnFolder(projectFolder, folder, path);
  const words = [...directiveWords(script), ...sbatchArgs];
  const start = posix.resolve(projectFolder, given);
  const cwd = moved(start);
  const chdir = optionValue(words, 'chdir') ?? '.';
  const workDir = posix.resolve(start, chdir);
  // Each path must mean what it would from the project's folder, also one that leads out of it.
  const changes = [
    { option: 'chdir', path: chdir, from: start, to: cwd },
    ...['output', 'error'].map((option) => ({
      option,
      path: optionValue(words, option) ?? '.',
      from: workDir,
      to: moved(workDir),
    })),
  ].flatMap(({ option, path, from, to }) => {
    const meant = moved(posix.resolve(from, path));
    return meant === posix.resolve(to, path) ? [] : `--${option}=${meant}`;
  });
  return { cwd, sbatchArgs: [...sbatchArgs, ...changes] };
}
