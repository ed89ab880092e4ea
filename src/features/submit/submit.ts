// A submit, from the user's file to the job's record. See "A submit" in docs/architecture.md.
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { fingerprint } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { describeGap } from '../../cluster/loginGap';
import { directiveWords, optionValue } from '../../languages/sbatch/directives';
import { checkFolder } from '../../remote/remoteFiles';
import type { Account } from '../../slurm/account';
import { indexesIn } from '../../slurm/arrayOption';
import type { Submission } from '../../slurm/sbatch';
import { prepareUv } from '../attach/uv/uv';
import type { Origin } from '../jobs/records';
import { withoutOptions } from '../jobs/submitLine';
import type { RunContext } from '../runs/context';
import { idsDependedOn, waitsTaskByTask } from '../runs/dependencies';
import { place, type Placement, type Request } from '../runs/place';
import { pathsNamedFrom } from '../runs/project/named';
import { jobScriptPath } from '../runs/project/paths';
import type { Project } from '../runs/project/projects';
import type { Progress } from '../shared/dialogs';
import { underHome } from '../shared/remoteFolder';
import type { Admit } from './admission';
import { batchScriptFor, type Start } from './batchScript';
import { objectionTo, withObjection } from './homeRule';
import { withLogFolders } from './jobFolders';
import { namedRunScript, withText } from './namedRunScript';
import { withLoginOptions, type JobOptions } from './options';
import { unattended, type SubmitQuestions } from './questions';
import { foldersInProject, startIn } from './startFolder';
import type { Prepared, Submitted } from './submitter';
import { targetOf } from './targetCluster';
import { folderSetupFor, hiddenFromNodes } from './unsharedNodes';
import { findErrors, readScript, uriOf, type Script, type WorkspaceFile } from './workspaceFile';

export interface SubmitOptions extends JobOptions, Progress {
  /** With none, nothing is asked. */
  readonly questions?: SubmitQuestions;
  /** For a job that is not the user's own. */
  readonly admit?: Admit;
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
  given: SubmitOptions = {},
): Promise<SubmitResult> {
  const { questions = unattended(cluster) } = given;

  // Read the script, check it, and choose its options.
  const { script, options } = await withOptions(cluster, await readScript(file), given, questions);

  const submitted = await questions.withProgress(async (progress) => {
    const job = await planJob(context, cluster, script, { ...options, ...progress, questions });
    const work = (): Promise<SubmitResult> => placeAndQueue(context, cluster, job);
    try {
      // No other submit may change the project's folder until this job is in the queue.
      return await context.projects.inTurn(cluster, job.project.folder, work, job.signal);
    } finally {
      void context.quietly(context.ownFolders.prune(cluster));
    }
  });
  questions.announce(submitted, submitted.notes);
  return submitted;
}

/** A named run has all of its options, and hpc.toml has been checked. */
async function withOptions(
  { site }: Cluster,
  script: Script,
  given: SubmitOptions,
  questions: SubmitQuestions,
): Promise<{ script: Script; options: SubmitOptions }> {
  const { namedRun, sbatchArgs = [] } = given;
  if (namedRun)
    return { script: withText(script, namedRunScript(site, namedRun, sbatchArgs)), options: given };
  const errors = findErrors(site, script);
  if (errors[0]) await questions.goOnDespiteErrors(errors);
  return { script, options: { ...(await questions.options(script, given)), ...given } };
}

async function placeAndQueue(
  context: RunContext,
  cluster: Cluster,
  job: PlannedJob,
): Promise<SubmitResult> {
  const { script, project, request } = job;

  // Someone who tries again after an unconfirmed submit wants one job, not two.
  const earlier = await context.submitter.findEarlier(cluster, job.key, job.signal);
  if (earlier) {
    void context.quietly(removeScriptCopy(cluster, job, earlier));
    return { ...earlier, folder: earlier.origin?.folder ?? project.folder, notes: [] };
  }

  const intent = { ...request, script: script.text, sbatchArgs: job.sbatchArgs };
  const [admission] = (await job.admit?.([intent])) ?? [];

  // Take the version, and put it in the project's folder or in one of the job's own.
  const placed = await place(context, cluster, project, await placementRequest(cluster, job));
  const start = await startOf(cluster, job, placed);
  const { environment } = request.namedRun ?? request;
  await prepareUv(cluster, { ...job, environment, folder: start.cwd, mayBuild: !admission });

  // Deliver the tokens, and write the script that sbatch gets.
  const uses = [request.environment?.container?.image, script.text, ...request.args];
  const tokenFile = await context.tokens.deliver(cluster, request.tokens, uses);
  const parts = { ...request, ...start, placed, tokenFile, command: job.tasks?.command };
  const submission = await batchScriptFor(cluster, script, parts);
  const origin = await originOf(cluster, job, placed, submission);
  const prepared = await withLogFolders(context, cluster, script.text, submission);

  // Run sbatch exactly once, and record the job.
  const objection = await objectionTo(cluster, submission.cwd);
  await admission?.beforeSend();
  const order = {
    ...prepared,
    sbatchArgs: [...(admission?.sbatchArgs ?? []), ...prepared.sbatchArgs],
    origin: admission ? { ...origin, charge: admission.id } : origin,
  };
  const submitted = await queue(context, cluster, job, order).catch((error: unknown) => {
    throw withObjection(error, objection);
  });
  void context.quietly(removeScriptCopy(cluster, job, submitted));
  const notes = [
    ...(job.loginGap ? [describeGap(job.loginGap).summary] : []),
    ...placed.notes,
    ...(start.folderSetup?.notes ?? []),
    ...(objection ? [objection] : []),
  ];
  return { ...submitted, folder: placed.folder, notes };
}

/** What is settled about a job before anything on the cluster changes. */
interface PlannedJob
  extends
    Pick<SubmitOptions, 'wantsOwnFolder' | 'repeats' | 'tasks' | 'chain' | 'admit'>,
    Pick<Account, 'loginGap'>,
    Progress {
  readonly questions: SubmitQuestions;
  readonly script: Script;
  /** With its folder on the cluster. */
  readonly project: Project & { readonly folder: string };
  /** What its record keeps for a rerun. */
  readonly request: Required<Pick<JobOptions, 'sbatchArgs' | 'args' | 'cwd' | 'tokens'>> &
    Pick<JobOptions, 'environment' | 'namedRun'>;
  /** Those of `request`, with the tasks to run and with `~` filled in. */
  readonly sbatchArgs: readonly string[];
  readonly cwd: string;
  /** The same for the same script and options. */
  readonly key: string;
}

async function planJob(
  { projects }: RunContext,
  cluster: Cluster,
  script: Script,
  options: SubmitOptions & { readonly questions: SubmitQuestions },
): Promise<PlannedJob> {
  const { args = [], cwd = '.', environment, tokens = [], repeats, tasks, signal } = options;
  const { namedRun, chain } = options;
  const { folder: local, path } = script.file;
  const account = await cluster.connect(signal);
  if (account.loginGap) await options.questions.goOnDespiteGap(account.loginGap);
  const first = repeats?.hasSameCode ? repeats.record.origin?.run : undefined;
  const folder = first?.projectFolder ?? (await projects.folderOf(cluster, account, local));
  const asked = withLoginOptions(account, options.sbatchArgs ?? []);
  const sbatchArgs = tasks ? [...withoutOptions(asked, ['array']), ...tasks.sbatchArgs] : asked;
  const identity = [await projects.nameOf(local), path, script.text, sbatchArgs, args, cwd];
  return {
    ...options,
    loginGap: account.loginGap,
    script,
    project: { ...local, folder },
    request: { sbatchArgs: asked, args, cwd, environment, tokens, namedRun },
    sbatchArgs,
    cwd: underHome(account, cwd),
    key: fingerprint(...identity, ...[repeats?.record.jobId, chain].filter(Boolean)),
  };
}

async function placementRequest(cluster: Cluster, job: PlannedJob): Promise<Request> {
  const { project, script, request, repeats, questions, signal, report } = job;
  const { args, environment, namedRun } = request;
  const { path } = script.file;
  const words = [...directiveWords(script.text), ...job.sbatchArgs];
  const target = await targetOf(cluster, words);
  // A large sweep's values would crowd out what its command names.
  const texts = [namedRun?.command ?? '', script.text, ...args];
  const names = await pathsNamedFrom(project.reader, texts.join('\n'), path);
  return {
    ...foldersInProject(project.folder, job.cwd, words),
    script: { path, content: script.original, names },
    text: script.text,
    namedRun,
    args,
    isShell: !environment && script.isShell,
    dependsOn: (queue) =>
      namedRun?.after ?? idsDependedOn(words, posix.basename(path), queue, target),
    isTaskByTask: waitsTaskByTask(words),
    someTasks: job.tasks && indexesIn(optionValue(job.tasks.sbatchArgs, 'array') ?? ''),
    wantsOwnFolder: job.wantsOwnFolder ?? false,
    repeats,
    questions,
    signal,
    report,
  };
}

/** Where the placed job starts, and the options that keep its paths meaning the same. */
async function startOf(
  cluster: Cluster,
  { project, script, request, cwd, sbatchArgs }: PlannedJob,
  { folder }: Placement,
): Promise<Start> {
  const start = startIn({ projectFolder: project.folder, folder }, cwd, script.text, sbatchArgs);
  if (cluster.site.nodes.sharesFiles) return start;
  const folderSetup = folderSetupFor(await cluster.connect(), script.text, start);
  if (folderSetup && request.tokens[0]) throw hiddenFromNodes('your tokens');
  return { ...start, folderSetup };
}

/** Where the job came from, for its record. It fails if the job's folder is missing. */
async function originOf(
  cluster: Cluster,
  { script: { file }, request, tasks, chain }: PlannedJob,
  { folder, run, revision }: Placement,
  { cwd }: Submission,
): Promise<Origin> {
  const placedAt = await cluster.run(checkFolder(cwd));
  return {
    uri: uriOf(file),
    folderUri: file.folder.uri,
    folder,
    run: { ...run, path: file.path, request, tasks, chain, placedAt },
    ...revision,
  };
}

/**
 * Asks for an account if Slurm refuses a job that names none. Asking first would bother those
 * whose default account, or SBATCH_ACCOUNT, is the right one.
 */
async function queue(
  { submitter }: RunContext,
  cluster: Cluster,
  { key, script, request, questions, signal }: PlannedJob,
  order: Prepared,
): Promise<Submitted> {
  try {
    return await submitter.send(cluster, { key }, order, signal);
  } catch (error) {
    const words = [...directiveWords(script.text), ...order.sbatchArgs];
    if (!isAboutAccounts(error) || optionValue(words, 'account') !== undefined) throw error;
    const account = await questions.account();
    if (account === undefined) throw error;
    const charged = (sbatchArgs: readonly string[]): string[] => [
      ...sbatchArgs,
      `--account=${account}`,
    ];
    const run = order.origin?.run && {
      ...order.origin.run,
      request: { ...request, sbatchArgs: charged(request.sbatchArgs) },
    };
    const origin = order.origin && { ...order.origin, run };
    const again = { ...order, sbatchArgs: charged(order.sbatchArgs), origin };
    return submitter.send(cluster, { key }, again, signal);
  }
}

/** Sites word it in many ways. */
function isAboutAccounts(error: unknown): boolean {
  const isRefusal = error instanceof HpcError && error.kind === 'submit-rejected';
  return isRefusal && /\baccounts?\b/i.test(error.stderr ?? '');
}

/** Slurm has its own copy now, and ours would show in git. A script may ask Slurm for it, though. */
async function removeScriptCopy(
  cluster: Cluster,
  { project, script }: PlannedJob,
  { origin }: Submitted,
): Promise<void> {
  const spareFolder = origin?.run?.spareFolder;
  if (!spareFolder || /\b(scontrol|squeue)\b/.test(script.text)) return;
  const copy = posix.join(project.folder, jobScriptPath(spareFolder, script.file.path));
  await cluster.run({ argv: ['rm', '-f', '--', copy], parse: () => undefined });
}
