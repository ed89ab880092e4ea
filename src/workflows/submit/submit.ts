import { posix } from 'node:path';
import type { Environment } from '../../attach/environment';
import { fingerprint } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { cleanScript } from '../../languages/sbatch/clean';
import { directiveWords, optionValue } from '../../languages/sbatch/directives';
import type { Account } from '../../slurm/account';
import type { Submission } from '../../slurm/sbatch';
import { checkFolder } from '../../ssh/remoteFiles';
import { createFolders } from '../../storage/files/change';
import { seeingFolders } from '../images/edf';
import type { Progress } from '../progress';
import { jobFolders, logFolders } from './jobFolders';
import { launcher, withFirst, withSourced } from './launcher';
import { isShellScript, startsWithShebang } from '../project/content';
import { readRevision } from '../project/git';
import { useInPlace } from '../project/inPlace';
import { namesInFull, pathsNamedIn } from '../project/named';
import { inCopy } from '../project/paths';
import { unattended, type Questions } from '../project/questions';
import { sendChanges, type Sent } from '../project/send';
import { underHome } from '../remoteFolder';
import { storeScript } from './storeScript';
import type { Prepared, Submitted } from './submitter';
import type { Workbench } from '../workbench';
import { footholdFor, hiddenFromNodes, type Foothold } from './unsharedNodes';
import { readScript, uriOf, type WorkspaceFile } from './workspaceFile';

export interface SubmitOptions extends Progress {
  readonly sbatchArgs?: readonly string[];
  readonly args?: readonly string[];
  /** The job's folder on the cluster: absolute, under `~`, or relative to the project's. */
  readonly cwd?: string;
  /** Given for a file that is no batch script, which is then run in it by one that we write. */
  readonly environment?: Environment;
  readonly tokens?: readonly string[];
  /** Whether the job gets a frozen copy of the project even if nothing calls for one. */
  readonly isFrozen?: boolean;
  /** With none, nothing is asked. */
  readonly questions?: Questions;
}

export interface SubmitResult extends Submitted {
  /** What the user should know about the job's files. */
  readonly notes: readonly string[];
}

export async function submit(
  workbench: Workbench,
  cluster: Cluster,
  file: WorkspaceFile,
  options: SubmitOptions,
): Promise<SubmitResult> {
  const { sbatchArgs = [], args = [], cwd = '.', environment, tokens = [], signal } = options;
  const { folder, path } = file;
  const original = await readScript(file);
  const content = cleanScript(original);
  const text = content.toString();
  // Only a shell can read the tokens' file by itself.
  const isBatchScript = !environment && (tokens.length === 0 || isShellScript(content));
  const code = [text, ...args].join('\n');
  let notes: readonly string[] = [];

  function placeFiles({ home }: Account): Promise<Sent> {
    const names = pathsNamedIn(code, path);
    const sending = {
      ...options,
      questions: options.questions ?? unattended(cluster),
      script: {
        path,
        content: original,
        isBatchScript,
        names,
        namesInFull: (place: string) => namesInFull(code, place, home),
      },
    };
    return folder.clusterPath === undefined
      ? sendChanges(workbench, cluster, folder, sending)
      : useInPlace(cluster, folder, folder.clusterPath, sending);
  }

  /** The path that sbatch gets. */
  async function placeScript(
    placed: Sent,
    jobFolder: string,
    foothold: Foothold | undefined,
  ): Promise<string> {
    const inProject = posix.join(placed.folder, path);
    const isCleanedByUpload = folder.clusterPath === undefined && startsWithShebang(original);
    const isThere = placed.hasScript && (isCleanedByUpload || content.equals(original));
    const store = (script: Buffer): Promise<string> =>
      storeScript(cluster, posix.basename(path), script);
    if (foothold) {
      if (!isBatchScript) throw hiddenFromNodes(path);
      if (tokens.length > 0) throw hiddenFromNodes('your tokens');
      if (isShellScript(content)) return store(withFirst(content, foothold.command));
    }
    const tokenFile = await workbench.tokens.deliver(cluster, tokens, [
      environment?.container?.image,
      code,
    ]);
    if (isBatchScript) {
      if (tokenFile !== undefined) return store(withSourced(content, tokenFile));
      return isThere ? inProject : store(content);
    }
    // Python takes any line ends, and imports from its file's folder. A shell does neither.
    const target = isThere || path.endsWith('.py') ? inProject : await store(content);
    const folders = [jobFolder, placed.projectFolder, posix.dirname(target)];
    const seeing = environment && (await seeingFolders(cluster, environment, folders));
    return store(launcher(cluster.site, { path: target, text, environment: seeing, tokenFile }));
  }

  async function prepare(account: Account): Promise<Prepared> {
    const revision = folder.reader && readRevision(folder.reader, folder.uri).catch(() => ({}));
    const placed = await placeFiles(account);
    const start = startIn(placed, underHome(account, cwd), text, sbatchArgs);
    const foothold = cluster.site.nodes.sharesFiles ? undefined : footholdFor(account, text, start);
    const submission = {
      script: await placeScript(placed, start.cwd, foothold),
      cwd: start.cwd,
      sbatchArgs: [...start.sbatchArgs, ...(foothold?.sbatchArgs ?? [])],
      args,
    };
    await cluster.run(checkFolder(submission.cwd));
    const folders = logFolders(text, submission, account.user);
    // The folder may exist on the nodes alone, so this failure stops nothing.
    if (folders.length > 0) await workbench.quietly(cluster.run(createFolders(folders)));

    const getsPastCopy = placed.isFrozen && namesInFull(code, placed.projectFolder, account.home);
    notes = [
      ...(placed.isFrozen ? [`It has a frozen copy, ${placed.folder}.`] : []),
      ...(getsPastCopy
        ? [
            `What it reads by the full path ${placed.projectFolder} is not frozen, and may lack your changes.`,
          ]
        : []),
      ...placed.notes,
      ...(foothold?.notes ?? []),
    ];
    const origin = {
      uri: uriOf(file),
      folderUri: folder.uri,
      folder: placed.folder,
      batchScript: isBatchScript ? path : undefined,
      namedFiles: placed.namedFiles,
      ...(await revision),
    };
    return { ...submission, jobFolders: jobFolders(text, submission, account.user), origin };
  }

  const key = fingerprint(
    await workbench.projects.nameOf(folder),
    path,
    text,
    sbatchArgs,
    args,
    cwd,
  );
  const submitted = await workbench.projects.inTurn(cluster, folder, () =>
    workbench.submitter.submit(cluster, { key, prepare }, signal),
  );
  return { ...submitted, notes };
}

/** A job with a frozen copy starts in that, even if it was told to start in the project's folder. */
export function startIn(
  { projectFolder, folder }: Pick<Sent, 'projectFolder' | 'folder'>,
  given: string,
  script: string,
  sbatchArgs: readonly string[],
): Pick<Submission, 'cwd' | 'sbatchArgs'> {
  const cwd = inCopy(projectFolder, folder, posix.resolve(folder, given));
  const chdir = posix.resolve(
    cwd,
    optionValue([...directiveWords(script), ...sbatchArgs], 'chdir') ?? '.',
  );
  const moved = inCopy(projectFolder, folder, chdir);
  if (moved === chdir) return { cwd, sbatchArgs };
  // Relative, so that submitting with the same options again does not lead back to this copy.
  return { cwd, sbatchArgs: [...sbatchArgs, `--chdir=${posix.relative(cwd, moved) || '.'}`] };
}
