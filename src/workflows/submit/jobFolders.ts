import { posix } from 'node:path';
import { directiveWords, hasOption, optionValue } from '../../languages/sbatch/directives';
import { parseArray } from '../../languages/sbatch/quantities';
import { expandRange } from '../../slurm/hostlist';
import { expandPattern } from '../../slurm/logPath';
import type { JobFolders, Submission } from '../../slurm/sbatch';

/** Each task's folder is an argument, and a command line has its limits. */
const MAX_TASKS = 2000;

/** The folders of a job's logs, with its user and name filled in and any other letters left. */
function logFolderPatterns(script: string, submission: Submission, user: string): string[] {
  const words = [...directiveWords(script), ...submission.sbatchArgs];
  const workDir = posix.resolve(submission.cwd, optionValue(words, 'chdir') ?? '.');
  const known = { u: user, x: optionValue(words, 'job-name') ?? posix.basename(submission.script) };
  const folders = [optionValue(words, 'output'), optionValue(words, 'error')]
    .flatMap((pattern) => (pattern ? posix.dirname(expandPattern(pattern, known)) : []))
    .filter((folder) => folder !== '.')
    .map((folder) => posix.resolve(workDir, folder));
  return [...new Set(folders)];
}

function hasLetters(pattern: string): boolean {
  return /%\d*[a-z]/i.test(pattern);
}

/** The log folders that are named after the job or its tasks. Undefined if there are none. */
export function jobFolders(
  script: string,
  submission: Submission,
  user: string,
): JobFolders | undefined {
  const words = [...directiveWords(script), ...submission.sbatchArgs];
  const array = optionValue(words, 'array');
  // In an array, %j is each task's own id, which it gets only as it starts.
  const id = array === undefined ? /%(\d*)[Aj]/g : /%(\d*)A/g;
  const patterns = logFolderPatterns(script, submission, user)
    .filter(hasLetters)
    .flatMap((pattern) => (/%\d*a/.test(pattern) ? forEachTask(pattern, array ?? '') : pattern))
    .filter((pattern) => !hasLetters(pattern.replace(id, '')))
    .map((pattern) => pattern.replace(id, '%$1j'));
  // With --quiet, sbatch prints no id. With --clusters, the id may be another cluster's.
  const hasId = !hasOption(words, 'quiet') && !hasOption(words, 'clusters');
  return patterns.length > 0 && hasId
    ? { patterns, staysHeld: hasOption(words, 'hold') }
    : undefined;
}

function forEachTask(pattern: string, array: string): string[] {
  if ((parseArray(array)?.tasks ?? Infinity) > MAX_TASKS) return [];
  const tasks = array
    .replace(/%.*|[[\]]/g, '')
    .split(',')
    .filter(Boolean)
    .flatMap(expandRange);
  return tasks.map((task) => expandPattern(pattern, { a: Number(task) }));
}

/** Before 23.02, Slurm lets a job whose log folder is missing die with no word. */
export function logFolders(script: string, submission: Submission, user: string): string[] {
  return logFolderPatterns(script, submission, user).filter((folder) => !hasLetters(folder));
}
