// Before 23.02, Slurm lets a job whose log folder is missing die with no word.
import { posix } from 'node:path';
import type { Cluster } from '../../cluster/cluster';
import { hasOption, optionValue } from '../../languages/sbatch/directives';
import { parseScript } from '../../languages/sbatch/script';
import { createFolders } from '../../remote/files/change';
import { optional } from '../../remote/sequence';
import { needsWidening } from '../../slurm/arrayOption';
import { asUnknown, expandPattern, NO_ARRAY_TASK } from '../../slurm/logPath';
import type { JobFolders, Submission } from '../../slurm/sbatch';
import { withoutOptions } from '../jobs/submitLine';
import { checkLogsWritable } from './homeRule';
import { withLoginOptions } from './options';
import { forTargetCluster } from './targetCluster';

/** Of a heterogeneous job, the first component alone runs the script and writes the log. */
function optionsOf(script: string, { sbatchArgs }: Submission): string[] {
  const end = sbatchArgs.indexOf(':');
  const directives = parseScript(script).components[0].words.map(({ text }) => text);
  return [...directives, ...(end < 0 ? sbatchArgs : sbatchArgs.slice(0, end))];
}

function escaped(text: string): string {
  return text.replaceAll('%', '%%');
}

function workDirOf(words: readonly string[], { cwd }: Submission): string {
  return posix.resolve(cwd, optionValue(words, 'chdir') ?? '.');
}

/** The folders of a job's logs as it names them, with all filled in but the letters that jobFolders.sh knows. */
function namedFolders(words: readonly string[], submission: Submission, user: string): string[] {
  const name = optionValue(words, 'job-name') ?? posix.basename(submission.script);
  const isArray = hasOption(words, 'array');
  const known = { u: user, x: name, n: 0, t: 0, s: 'batch', a: NO_ARRAY_TASK };
  const ownId = isArray ? 'J' : 'j';
  const later: Record<string, string | undefined> = {
    A: 'j',
    j: ownId,
    J: ownId,
    N: 'N',
    a: isArray ? 'a' : undefined,
  };
  const fill = (field: string): string => {
    if (/^%[brS]$/.test(field)) return field;
    const letter = later[field.slice(-1)];
    return letter ? field.slice(0, -1) + letter : escaped(expandPattern(field, known, asUnknown));
  };
  const output = optionValue(words, 'output') ?? '';
  return [output, optionValue(words, 'error') ?? output]
    .map((pattern) =>
      pattern.includes('\\')
        ? escaped(expandPattern(pattern, {}))
        : pattern.replace(/%\d*[a-z]|%%?/gi, fill),
    )
    .map((pattern) => posix.dirname(pattern));
}

/** Those that may have to be made, by their full paths. */
function folderPatterns(words: readonly string[], submission: Submission, user: string): string[] {
  const folders = namedFolders(words, submission, user)
    .filter((folder) => folder !== '.')
    .map((folder) => posix.resolve(escaped(workDirOf(words, submission)), folder));
  return [...new Set(folders)];
}

function hasLetters(pattern: string): boolean {
  return pattern.replaceAll('%%', '').includes('%');
}

/** What has to wait for the job's id. Undefined if there is nothing. */
export function jobFolders(
  script: string,
  submission: Submission,
  user: string,
): JobFolders | undefined {
  const words = optionsOf(script, submission);
  const patterns = folderPatterns(words, submission, user).filter(hasLetters);
  const array = optionValue(words, 'array');
  if (patterns.length === 0 && !needsWidening(array ?? '')) return undefined;
  const partition = optionValue(words, 'partition');
  return { patterns, array, partition, staysHeld: hasOption(words, 'hold') };
}

/** The log folders whose names are known before the job is submitted. */
export function logFolders(script: string, submission: Submission, user: string): string[] {
  return folderPatterns(optionsOf(script, submission), submission, user)
    .filter((folder) => !hasLetters(folder))
    .map((folder) => folder.replaceAll('%%', '%'));
}

/** Has the submission make its log folders. */
export async function withLogFolders(
  cluster: Cluster,
  script: string,
  given: Submission,
  { mayBeArray = true } = {},
): Promise<Submission> {
  const account = await cluster.connect();
  const options = withLoginOptions(account, given.sbatchArgs);
  const asked = { ...given, sbatchArgs: mayBeArray ? options : withoutOptions(options, ['array']) };
  const sbatchArgs = await forTargetCluster(cluster, optionsOf(script, asked), asked.sbatchArgs);
  const submission = { ...given, sbatchArgs };
  const words = optionsOf(script, submission);
  const workDir = workDirOf(words, submission);
  const places = namedFolders(words, submission, account.user).map((folder) =>
    posix.resolve(workDir, folder.replaceAll('%%', '%')),
  );
  await checkLogsWritable(cluster, workDir, places);
  const later = jobFolders(script, submission, account.user);
  const folders = logFolders(script, submission, account.user);
  // A folder may exist on the nodes alone, so this failure stops nothing.
  const making = folders.length > 0 ? [optional(createFolders(folders))] : [];
  const preparations = [...(given.preparations ?? []), ...making];
  return { ...submission, preparations, jobFolders: later };
}
