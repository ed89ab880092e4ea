import { posix } from 'node:path';
import { fingerprint } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { cleanScript } from '../../languages/sbatch/clean';
import { directiveWords } from '../../languages/sbatch/directives';
import { checkFolder } from '../../remote/remoteFiles';
import type { Account } from '../../slurm/account';
import type { Environment } from '../attach/environment';
import type { Run } from '../jobs/records';
import { withoutOptions } from '../jobs/submitLine';
import type { RunContext } from '../runs/context';
import { idsDependedOn, waitsTaskByTask } from '../runs/dependencies';
import { place, type Request } from '../runs/place';
import { isShellScript } from '../runs/project/content';
import { pathsNamedFrom } from '../runs/project/named';
import { jobScriptPath } from '../runs/project/paths';
import { unattended, type Questions } from '../runs/project/questions';
import type { Progress } from '../shared/dialogs';
import { underHome } from '../shared/remoteFolder';
import { batchScriptFor } from './batchScript';
import { withLogFolders } from './jobFolders';
import { withLoginOptions } from './loginOptions';
import { foldersInProject, startIn } from './startFolder';
import type { Prepared, Submitted } from './submitter';
import { readScript, uriOf, type WorkspaceFile } from './workspaceFile';

export interface SubmitOptions extends Progress {
  readonly sbatchArgs?: readonly string[];
  readonly args?: readonly string[];
  /** The job's folder on the cluster: absolute, under `~`, or relative to the project's. */
  readonly cwd?: string;
  /** Given for a file that is no batch script, which is then run in it by one that we write. */
  readonly environment?: Environment;
  readonly tokens?: readonly string[];
  /** Whether the job gets its own folder even if nothing calls for one. */
  readonly wantsOwnFolder?: boolean;
  /** The job that this one runs again, and which of its tasks if not all. */
  readonly repeats?: Request['repeats'];
  readonly tasks?: Run['tasks'];
  /** With none, nothing is asked. */
  readonly questions?: Questions;
}

export interface SubmitResult extends Submitted {
  /** The project's folder on the cluster, or the job's own. */
  readonly folder: string;
  /** What the user should know about the job's files. */
  readonly notes: readonly string[];
}

export async function submit(
  context: RunContext,
  cluster: Cluster,
  file: WorkspaceFile,
  options: SubmitOptions,
): Promise<SubmitResult> {
  const { args = [], cwd = '.', environment, tokens = [] } = options;
  const { repeats, tasks, signal } = options;
  const { projects, submitter, ownFolders } = context;
  const { folder: local, path } = file;
  const original = await readScript(file);
  const content = cleanScript(original);
  const text = content.toString();
  const sbatchArgs = withLoginOptions(await cluster.connect(signal), options.sbatchArgs ?? []);
  const first = repeats?.hasSameCode ? repeats.record.origin : undefined;
  const projectFolder =
    first?.run?.projectFolder ??
    (await projects.folderOf(cluster, await cluster.connect(signal), local));
  const asked = tasks
    ? [...withoutOptions(sbatchArgs, ['array']), ...tasks.sbatchArgs]
    : sbatchArgs;
  let notes: readonly string[] = [];

  async function prepare(account: Account): Promise<Prepared> {
    const words = [...directiveWords(text), ...asked];
    const given = underHome(account, cwd);
    const placed = await place(
      context,
      cluster,
      { ...local, folder: projectFolder },
      {
        ...options,
        ...foldersInProject(projectFolder, given, words),
        args,
        script: {
          path,
          content: original,
          names: await pathsNamedFrom(local.reader, [text, ...args].join('\n'), path),
        },
        isShell: !environment && isShellScript(content),
        dependsOn: (queue) => idsDependedOn(words, posix.basename(path), queue),
        isTaskByTask: waitsTaskByTask(words),
        isSomeTasks: tasks !== undefined,
        wantsOwnFolder: options.wantsOwnFolder ?? false,
        questions: options.questions ?? unattended(cluster),
      },
    );
    const start = startIn({ projectFolder, folder: placed.folder }, given, text, asked);
    const { notes: more, ...submission } = await batchScriptFor(context, cluster, {
      ...start,
      placed,
      path,
      content,
      args,
      environment,
      tokens,
      command: tasks?.command,
    });
    notes = [...placed.notes, ...more];

    const placedAt = await cluster.run(checkFolder(submission.cwd));
    const request = { sbatchArgs, args, cwd, environment, tokens };
    const run = { ...placed.run, path, request, tasks, placedAt };
    const origin = {
      uri: uriOf(file),
      folderUri: local.uri,
      folder: placed.folder,
      run,
      ...placed.revision,
    };
    return { ...(await withLogFolders(context, cluster, text, submission)), origin };
  }

  const key = fingerprint(
    await projects.nameOf(local),
    path,
    text,
    asked,
    args,
    cwd,
    ...(repeats ? [repeats.record.jobId] : []),
  );
  const submitOnce = (): Promise<Submitted> => submitter.submit(cluster, { key, prepare }, signal);
  try {
    const submitted = await projects.inTurn(cluster, projectFolder, submitOnce, signal);
    const { spareFolder } = submitted.origin?.run ?? {};
    // Slurm has its copy now, and ours would show in git. A script may ask Slurm for it, though.
    if (spareFolder && !/\b(scontrol|squeue)\b/.test(text)) {
      const copy = posix.join(projectFolder, jobScriptPath(spareFolder, path));
      void context.quietly(cluster.run({ argv: ['rm', '-f', '--', copy], parse: () => undefined }));
    }
    return { ...submitted, folder: submitted.origin?.folder ?? projectFolder, notes };
  } finally {
    void context.quietly(ownFolders.prune(cluster));
  }
}
