// Starting one of hpc.toml's runs, with all that it needs. See "A named run" in docs/architecture.md.
import { HpcError, toHpcError } from '../../base/errors';
import { counted } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { hasOption, optionValue } from '../../languages/sbatch/directives';
import { openJournal } from '../../remote/files/journal';
import { listTasks, throttleIn } from '../../slurm/arrayOption';
import { nameJobs } from '../../slurm/job';
import { withoutOptions } from '../jobs/submitLine';
import { planResubmission } from '../runs/resubmit';
import type { Progress } from '../shared/dialogs';
import type { Admission, Admit, Intent } from '../submit/admission';
import { submit, type SubmitOptions, type SubmitResult } from '../submit/operations';
import { hiddenFromNodes } from '../submit/unsharedNodes';
import type { WorkspaceFile } from '../submit/workspaceFile';
import type { ExperimentContext } from './context';
import { defineRun, type Definition } from './definition';
import { launchesAmong, type Launch, type Task } from './launches';
import { unattendedRun, type RunQuestions } from './questions';
import { byFolder, idOfTasks } from './results/points';
import { chainOf, readRunsFile } from './runsFile';
import { planStages, type Stage } from './stages';

export interface StartOptions extends Progress {
  /** Whether to go on after a failure: what has succeeded is kept, whatever has changed since. */
  readonly goesOn?: boolean;
  /** With none, nothing is asked. */
  readonly questions?: RunQuestions;
  /** For a start that is not the user's own. It judges the stages that are due, and their tokens. */
  readonly admit?: Admit;
}

export interface Started {
  /** In the order of their submits. The last is that of the run that was asked for. */
  readonly jobs: readonly (SubmitResult & { readonly name: string })[];
  readonly notes: readonly string[];
}

/** `file` is the project's hpc.toml. */
export async function startRun(
  context: ExperimentContext,
  cluster: Cluster,
  file: WorkspaceFile,
  name: string,
  { goesOn = false, questions = unattendedRun(cluster), admit, ...given }: StartOptions = {},
): Promise<Started> {
  const runsFile = await readRunsFile(file);
  const names = chainOf(runsFile.content, name);
  const chain = await Promise.all(names.map((one) => defineRun(cluster, runsFile, one)));
  if (!cluster.site.nodes.sharesFiles) throw hiddenFromNodes("a run's code");
  const tokens = admit ? [] : chain.flatMap((one) => one.tokens);
  await agreeToTokens(context, file, tokens, questions);

  const started = await questions.withProgress((shown) => {
    const progress = { ...given, ...shown };
    const work = async (): Promise<Started> => {
      const launches = await launchesOf(context, cluster, file, progress.signal);
      const situation = { context, cluster, runsFile, launches, goesOn, questions, ...progress };
      const stages = await settled(await planStages(situation, chain), questions);
      const jobs = await submitStages({ ...situation, file: runsFile.file }, stages, admit);
      const notes = [...stages.flatMap(noteOn), ...jobs.flatMap((job) => job.notes)];
      return { jobs, notes: [...new Set(notes)] };
    };
    // Or two runs that are started together would each start the stage that both need.
    return context.projects.inTurn(cluster, `runs of ${file.folder.uri}`, work, progress.signal);
  });
  questions.announceRun(started);
  return started;
}

export async function agreeToTokens(
  { agreedTokens, tokens }: Pick<ExperimentContext, 'agreedTokens' | 'tokens'>,
  { folder }: Pick<WorkspaceFile, 'folder'>,
  names: readonly string[],
  questions: Pick<RunQuestions, 'giveTokens'>,
): Promise<void> {
  if (names.length === 0) return;
  const agreed = await agreedTokens.of(folder.uri);
  const others = [...new Set(names)].filter((one) => !agreed.includes(one));
  if (others[0]) await questions.giveTokens(folder.name, others);
  await tokens.check(names);
  if (others[0]) await agreedTokens.add(folder.uri, others);
}

/** Those that a new launch may build on, by a fresh reading of the queue. */
async function launchesOf(
  context: ExperimentContext,
  cluster: Cluster,
  { folder }: WorkspaceFile,
  signal?: AbortSignal,
): Promise<Launch[]> {
  const projectFolder = await context.projects.folderOf(
    cluster,
    await cluster.connect(signal),
    folder,
  );
  await context.chains.settle(context, cluster);
  await Promise.all([cluster.jobs.refresh(), cluster.run(openJournal(), signal)]);
  await context.history.of(cluster).update();
  const unsettled = (await context.chains.all()).map(({ id }) => id);
  const records = (await context.jobRecords.of(cluster)).filter(
    ({ origin }) =>
      origin?.run?.projectFolder === projectFolder && !unsettled.includes(origin.run.chain ?? ''),
  );
  return launchesAmong(records);
}

/** Asks about those that would write over what live jobs use. */
async function settled(stages: readonly Stage[], questions: RunQuestions): Promise<Stage[]> {
  const answered: Stage[] = [];
  for (const stage of stages) {
    const { run, readers } = stage;
    const waits = readers[0] && (await questions.waitForReaders(run.name, readers));
    answered.push(waits ? stage : { ...stage, readers: [] });
  }
  return answered;
}

interface Submitting extends Progress {
  readonly context: ExperimentContext;
  readonly cluster: Cluster;
  readonly file: WorkspaceFile;
  readonly questions: RunQuestions;
  readonly admission?: Admission;
}

/** What a later stage takes from an earlier: the jobs whose results it gets, and those to wait for. */
interface Handover {
  readonly jobIds: readonly string[];
  readonly awaited: readonly string[];
}

async function submitStages(
  submitting: Submitting,
  stages: readonly Stage[],
  admit: Admit | undefined,
): Promise<Started['jobs']> {
  const { context, cluster } = submitting;
  const due = stages.flatMap(jobsOf);
  if (due.length === 0) throw nothingToDo(stages);
  const admissions = await admit?.(due.map((stage) => intentOf(stage, stage.unfinished)));
  const chain = due[1] && (await context.chains.begin(cluster));
  const handovers = new Map<string, Handover>();
  const jobs: Started['jobs'][number][] = [];
  const toRelease: string[] = [];

  for (const stage of stages) {
    const { name } = stage.run;
    const before = stage.needs.flatMap((one) => handovers.get(one) ?? []);
    const added: string[] = [];
    for (const one of due.filter(({ run }) => run === stage.run)) {
      const admission = admissions?.[due.indexOf(one)];
      // Slurm's limit on the points at once holds for each array, so they take turns.
      const isLimited = throttleIn(optionValue(one.sbatchArgs, 'array') ?? '') !== '';
      const readers = [...one.readers, ...(isLimited ? added : [])];
      const job = await submitStage(
        { ...submitting, admission },
        { ...one, readers },
        before,
        chain,
      ).catch(async (error: unknown) => {
        if (chain === undefined) throw error;
        const isCancelled = await endChain(submitting, chain);
        throw chainError(name, toHpcError(error), isCancelled || jobs.length === 0);
      });
      added.push(job.jobId);
      jobs.push({ ...job, name });
    }
    const earlier = stage.launch?.parts.map(({ jobId }) => jobId) ?? [];
    handovers.set(name, { jobIds: [...earlier, ...added], awaited: [...stage.awaited, ...added] });
    if (!hasOption(stage.sbatchArgs, 'hold')) toRelease.push(...added);
  }
  if (chain === undefined || (await endChain(submitting, chain, toRelease))) return jobs;
  const note = 'Its jobs are held until the cluster answers again.';
  return jobs.map((job) => ({ ...job, notes: [...job.notes, note] }));
}

/** The jobs that it needs. One works in one folder, and a point's checkpoints are in that of its last try. */
function jobsOf(stage: Stage): Stage[] {
  if (!stage.launch) return [stage];
  return byFolder(stage.launch, stage.unfinished).map(([, unfinished]) => ({
    ...stage,
    unfinished,
  }));
}

/** With `unfinished` points, only those run. */
export function intentOf(
  { run, sbatchArgs, tokens }: Definition,
  unfinished: readonly Task[] = [],
): Intent {
  const indexes = unfinished.flatMap(({ index }) => index ?? []);
  const throttle = throttleIn(optionValue(sbatchArgs, 'array') ?? '');
  const some = indexes.length > 0 ? [`--array=${listTasks(indexes, throttle)}`] : [];
  return { script: '#!/bin/bash\n', sbatchArgs: [...sbatchArgs, ...some], tokens, namedRun: run };
}

async function submitStage(
  { context, cluster, file, questions, admission, signal, report }: Submitting,
  { run, launch, unfinished, readers, tokens, ...stage }: Stage,
  before: readonly Handover[],
  chain: string | undefined,
): Promise<SubmitResult> {
  report?.(`Submitting ${run.name}`);
  const awaited = before.flatMap((one) => one.awaited);
  const conditions = [
    optionValue(stage.sbatchArgs, 'dependency'),
    awaited[0] && `afterok:${awaited.join(':')}`,
    readers[0] && `afterany:${readers.join(':')}`,
  ].filter(Boolean);
  const options = {
    sbatchArgs: [
      ...withoutOptions(stage.sbatchArgs, ['dependency']),
      // A stage that can never start would stay in the queue for ever.
      ...(conditions[0] ? [`--dependency=${conditions.join()}`, '--kill-on-invalid-dep=yes'] : []),
      ...(chain ? ['--hold'] : []),
    ],
    namedRun: { ...run, after: before.flatMap(({ jobIds }) => jobIds) },
    tokens,
    chain,
    admit: admission && (() => Promise.resolve([admission])),
    signal,
    report,
    questions: questions.aboutStage(),
  } satisfies SubmitOptions;
  const last = launch && byFolder(launch, unfinished)[0]?.[0];
  if (last === undefined) return submit(context, cluster, file, options);

  // What is done stays, and the rest goes on in its folder.
  const id = idOfTasks(last, unfinished);
  return (await planResubmission(context, cluster, id, 'all')).submit(options);
}

/** False if that has to wait for the cluster. */
async function endChain(
  { context, cluster }: Submitting,
  chain: string,
  toRelease?: string[],
): Promise<boolean> {
  const { chains } = context;
  await chains.end(chain, toRelease);
  await context.quietly(chains.settle(context, cluster));
  return !(await chains.all()).some(({ id }) => id === chain);
}

function chainError(name: string, error: HpcError, isCancelled: boolean): HpcError {
  if (error.kind === 'cancelled') return error;
  const { kind, summary, stderr, command, action } = error;
  const fate = isCancelled
    ? 'No job of its chain stays queued.'
    : 'The jobs of its chain are held, and are cancelled once the cluster answers.';
  const nextStep = kind === 'submit-unconfirmed' ? 'Run it again.' : error.nextStep;
  return new HpcError(kind, `${name} was not started. ${summary}`, {
    nextStep: `${fate} ${nextStep}`,
    stderr,
    command,
    action,
  });
}

function nothingToDo(stages: readonly Stage[]): HpcError {
  const name = stages.at(-1)?.run.name ?? '';
  return new HpcError('bad-input', `The last launch of ${name} has succeeded or is on its way.`, {
    nextStep: 'Nothing was submitted. To launch it once more, choose Run.',
  });
}

function noteOn({ run: { name }, launch, unfinished, awaited, change, readers }: Stage): string[] {
  const waits = readers[0]
    ? [`${name} waits for ${nameJobs(readers)}, as it writes shared files.`]
    : [];
  if (!launch) return [...(change ? [`${name} runs again, as ${change}.`] : []), ...waits];
  if (unfinished[0]?.index !== undefined)
    return [
      `${name} runs only its ${counted(unfinished.length, 'unfinished point')} again.`,
      ...waits,
    ];
  if (unfinished[0]) return [`${name} goes on in the folder of job ${launch.jobId}.`, ...waits];
  const state = awaited[0] ? 'is on its way as' : 'is kept from';
  return [`${name} ${state} job ${launch.jobId}${change ? `, although ${change}` : ''}.`];
}
