import { posix } from 'node:path';
import { HpcError, messageOf } from '../base/errors';
import { fingerprint, slug } from '../base/text';
import { formatBytes } from '../base/units';
import type { Cluster } from '../cluster/cluster';
import { cleanScript } from '../languages/sbatch/clean';
import { directiveWords, optionValue } from '../languages/sbatch/directives';
import type { Account } from '../slurm/account';
import { expandPattern } from '../slurm/logPath';
import type { Submission } from '../slurm/sbatch';
import { checkFolder, makeFolders, writeFile } from '../ssh/remoteFiles';
import { inOurFolder } from './remoteFolder';
import type { Submitted } from './submitter';
import type { Workbench } from './workbench';

/** Slurm's default max_script_size. */
const MAX_SCRIPT_BYTES = 4 * 1024 * 1024;

/** A file in the editor's world, which need not be on this computer's disk. */
export interface WorkspaceFile {
  /** Its workspace folder, or else the folder that it is in. */
  readonly folder: { readonly name: string; readonly uri: string };
  /** From that folder, with forward slashes. */
  readonly path: string;
  readonly size: number;
  read(): Promise<Uint8Array>;
}

export interface SubmitOptions {
  readonly sbatchArgs?: readonly string[];
  readonly args?: readonly string[];
  /** The job's folder on the cluster: absolute, under `~`, or relative to the project's. */
  readonly cwd?: string;
}

export async function submit(
  workbench: Workbench,
  cluster: Cluster,
  file: WorkspaceFile,
  { sbatchArgs = [], args = [], cwd = '.' }: SubmitOptions,
): Promise<Submitted> {
  if (file.size > MAX_SCRIPT_BYTES) {
    const summary = `${file.path} is over ${formatBytes(MAX_SCRIPT_BYTES)}, too large for Slurm.`;
    throw new HpcError('bad-input', summary, { nextStep: 'Submit a batch script that runs it.' });
  }
  const content = cleanScript(await file.read());
  const owner = fingerprint(await workbench.laptopId(), file.folder.uri);
  const projectName = `${slug(file.folder.name, 'project')}-${owner}`;

  async function prepare(account: Account): Promise<Submission> {
    const project = inOurFolder(account, 'projects', projectName);
    const submission = {
      script: posix.join(project, file.path),
      cwd: posix.resolve(
        project,
        cwd.replace(/^~(?=\/|$)/, () => account.home),
      ),
      sbatchArgs,
      args,
    };
    await cluster.run(writeFile(submission.script, content));
    if (submission.cwd !== project) await cluster.run(checkFolder(submission.cwd));
    const folders = logFolders(content.toString(), submission, account.user);
    if (folders.length > 0) {
      // The folder may exist on the nodes alone, so this failure stops nothing.
      await cluster.run(makeFolders(folders)).catch((error: unknown) => {
        workbench.log.warn(messageOf(error));
      });
    }
    return submission;
  }

  const key = fingerprint(projectName, file.path, content.toString(), sbatchArgs, args, cwd);
  return workbench.submitter.submit(cluster, { key, prepare });
}

/** Before 23.02, Slurm lets a job whose log folder is missing die with no word. */
export function logFolders(script: string, submission: Submission, user: string): string[] {
  const words = [...directiveWords(script), ...submission.sbatchArgs];
  const workDir = posix.resolve(submission.cwd, optionValue(words, 'chdir') ?? '.');
  const known = { u: user, x: optionValue(words, 'job-name') ?? posix.basename(submission.script) };
  const folders = [optionValue(words, 'output'), optionValue(words, 'error')]
    .flatMap((pattern) => (pattern ? posix.dirname(expandPattern(pattern, known)) : []))
    .filter((folder) => folder !== '.' && !/%\d*[a-z]/i.test(folder))
    .map((folder) => posix.resolve(workDir, folder));
  return [...new Set(folders)];
}
