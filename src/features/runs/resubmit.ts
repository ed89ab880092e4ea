// Running a job again, with its own code or with today's.
import { posix } from 'node:path';
import { hasKind, HpcError, toHpcError } from '../../base/errors';
import { distinctBy } from '../../base/lists';
import { counted } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { directiveWords, optionValue, hasOption } from '../../languages/sbatch/directives';
import { slurmClusterOf } from '../../slurm/clusterIds';
import { leaderId } from '../../slurm/components';
import { asToday, checkRerun } from '../experiments/rerun';
import { recordOf } from '../jobs/origins';
import type { JobRecord, Origin, Run } from '../jobs/records';
import { tasksToRerun } from '../jobs/resubmit/arrayTasks';
import {
  optionsOf,
  planResubmit,
  resubmit,
  SPENT_OPTIONS,
  type Difference,
  type Plan,
} from '../jobs/resubmit/resubmit';
import { withoutOptions } from '../jobs/submitLine';
import type { Dialogs } from '../shared/dialogs';
import { unattended, type SubmitQuestions } from '../submit/questions';
import { submit, type SubmitOptions, type SubmitResult } from '../submit/operations';
import type { WorkspaceFile } from '../submit/workspaceFile';
import type { RunContext } from './context';
import { stillAwaited } from './dependencies';

export type Tasks = 'all' | 'failed';
export type WhichCode = 'same' | 'current';

export interface ResubmitRequest {
  readonly jobs: readonly { readonly cluster: Cluster; readonly id: string }[];
  readonly tasks: Tasks;
  readonly code?: WhichCode;
}

/** `id` is the earlier job's. */
export type Resubmitted = SubmitResult & { readonly id: string };

/** Opens the user's file that a job came from, as it is today. Only a host can. */
export type OpenScript = (plan: Resubmission, origin: Origin) => Promise<WorkspaceFile>;

/** What a resubmit asks and tells. */
export interface ResubmitQuestions extends Pick<Dialogs, 'withProgress' | 'withStatusProgress'> {
  whichCode(plans: readonly Resubmission[], asked: WhichCode): Promise<WhichCode>;
  /** Who answers for each job's submit, with the same code or with today's `file`. */
  aboutSameCode(plan: Resubmission): SubmitQuestions | undefined;
  aboutFile(cluster: Cluster, file: WorkspaceFile): SubmitQuestions | undefined;
  announce(jobs: readonly Resubmitted[]): void;
  /** For those of several jobs that failed, while the others go on. */
  showFailure(error: HpcError): void;
}

/** With nobody to tell, a job that would not be the same is not submitted. */
export const UNATTENDED: ResubmitQuestions = {
  withProgress: (_, work) => work({}),
  withStatusProgress: (_, work) => work,
  whichCode(plans, asked) {
    for (const plan of plans) checkFaithful(plan, asked);
    return Promise.resolve(asked);
  },
  aboutSameCode: () => undefined,
  aboutFile: () => undefined,
  announce: () => undefined,
  showFailure(error) {
    throw error;
  },
};

/** A rerun that the user can look at before it is sent. */
export interface Resubmission {
  readonly cluster: Cluster;
  /** Of the job, the array or the task that is to run again. */
  readonly id: string;
  readonly tasks: Tasks;
  /** Absent for a job that was not submitted from a file of the user's on this computer. */
  readonly origin?: Origin;
  /** The words after `sbatch`: its options, and then the script with its arguments. */
  readonly line: { readonly options: readonly string[]; readonly command: readonly string[] };
  readonly directives: readonly string[];
  readonly differences: readonly Difference[];
  readonly cautions: readonly string[];
  /** For submitting the file at `origin.uri` as it is today. */
  readonly options: SubmitOptions & { readonly sbatchArgs: readonly string[] };
  /** Submits it with no file of the laptop's: as the version has it, or else as the cluster does. */
  readonly submit: (options?: Omit<SubmitOptions, 'tasks' | 'repeats'>) => Promise<SubmitResult>;
}

export async function resubmitJobs(
  context: RunContext,
  { jobs, tasks, code = 'same' }: ResubmitRequest,
  openScript: OpenScript,
  questions = UNATTENDED,
): Promise<Resubmitted[]> {
  // Any component of a heterogeneous job submits the whole of it.
  const wholes = distinctBy(jobs, ({ cluster, id }) => `${leaderId(id)} ${cluster.config.name}`);
  const plans = await questions.withStatusProgress(
    'Looking up how the jobs were submitted',
    eachOf(wholes, questions, ({ cluster, id }) =>
      planResubmission(context, cluster, id, tasks, code),
    ),
  );
  if (plans.length === 0) return [];
  if ((await questions.whichCode(plans, code)) === 'same') return submitSameCode(plans, questions);
  // One job is told of as any submit is. Several share a notification.
  const isAlone = plans.length === 1 && plans[0]?.origin !== undefined;
  const aboutFile: ResubmitQuestions['aboutFile'] = (cluster, file) => {
    const asked = questions.aboutFile(cluster, file);
    return asked && !isAlone ? { ...asked, announce: () => undefined } : asked;
  };
  const submitted = await eachOf(plans, questions, (plan) =>
    submitTodaysCode(context, plan, openScript, { ...questions, aboutFile }),
  );
  if (submitted[0] && !isAlone) questions.announce(submitted);
  return submitted;
}

/** `sbatchArgs` take the place of those that the jobs had. */
export async function submitSameCode(
  plans: readonly Resubmission[],
  questions: ResubmitQuestions,
  sbatchArgs?: readonly string[],
): Promise<Resubmitted[]> {
  const jobs = await questions.withProgress('Submitting', (progress) =>
    eachOf(plans, questions, async (plan) => ({
      id: plan.id,
      ...(await plan.submit({
        ...progress,
        sbatchArgs: sbatchArgs ?? plan.options.sbatchArgs,
        questions: questions.aboutSameCode(plan),
      })),
    })),
  );
  if (jobs[0]) questions.announce(jobs);
  return jobs;
}

/** Submits the user's own file as it is now, or else the cluster's, with the job's options and arguments. */
export async function submitTodaysCode(
  context: RunContext,
  plan: Resubmission,
  openScript: OpenScript,
  questions: ResubmitQuestions,
  sbatchArgs = plan.options.sbatchArgs,
): Promise<Resubmitted> {
  const { id, cluster, origin } = plan;
  if (!origin) return { id, ...(await plan.submit({ sbatchArgs })) };
  const file = await openScript(plan, origin);
  const { namedRun: first } = plan.options;
  const options = {
    ...plan.options,
    sbatchArgs,
    namedRun: first && (await asToday(cluster, file, first)),
    questions: questions.aboutFile(cluster, file),
  };
  return { id, ...(await submit(context, cluster, file, options)) };
}

/** One after another, to spare the scheduler. Those that fail are reported together. */
async function eachOf<T extends { readonly id: string }, U>(
  items: readonly T[],
  questions: ResubmitQuestions,
  work: (item: T) => Promise<U>,
): Promise<U[]> {
  const results: U[] = [];
  const failures: { id: string; error: HpcError }[] = [];
  for (const item of items) {
    try {
      results.push(await work(item));
    } catch (error) {
      failures.push({ id: item.id, error: toHpcError(error) });
      // With any other error, the rest would fail alike or prompt again.
      if (!hasKind(error, 'bad-input', 'submit-rejected')) break;
    }
  }
  const [first] = failures;
  if (first && (items.length === 1 || first.error.kind === 'cancelled')) throw first.error;
  if (first) {
    const summary = `${counted(items.length - results.length, 'job')} could not be resubmitted.`;
    const lines = failures.map(({ id, error }) => `${id}: ${error.summary} ${error.stderr ?? ''}`);
    const { nextStep, action } = first.error;
    const details = { stderr: lines.join('\n'), nextStep, action };
    questions.showFailure(new HpcError('submit-rejected', summary, details));
  }
  return results;
}

/** `code` matters only for a job with no origin, whose script on the cluster may have changed. */
export async function planResubmission(
  context: RunContext,
  cluster: Cluster,
  id: string,
  tasks: Tasks,
  code: WhichCode = 'same',
): Promise<Resubmission> {
  await cluster.connect();
  const submitTime = context.history.known(cluster, id)?.submitTime ?? null;
  const record = await recordOf(context, cluster, { id: leaderId(id), submitTime });
  const origin = record?.origin;
  if (record && origin?.run) {
    return {
      cluster,
      id,
      tasks,
      ...(await fromVersion(context, cluster, id, tasks, record, origin, origin.run)),
    };
  }
  const plan = await planResubmit(context, cluster, id, tasks, code);
  return { cluster, id, tasks, ...fromSlurm(context, plan, record) };
}

type Details = Omit<Resubmission, 'cluster' | 'id' | 'tasks'>;

async function fromVersion(
  context: RunContext,
  cluster: Cluster,
  id: string,
  which: Tasks,
  record: JobRecord,
  origin: Origin,
  { version, path, request, projectFolder, isInPlace, tasks: earlier }: Run,
): Promise<Details> {
  const { versions } = context.projects;
  const script = await versions.read(await versions.load(version), path);
  if (!script) {
    throw new HpcError('bad-input', `The code of job ${id} lacks its script, ${path}.`, {
      nextStep: 'Submit the script itself.',
    });
  }
  const directives = directiveWords(script.toString());
  const array = optionValue([...directives, ...request.sbatchArgs], 'array');
  const some = await tasksToRerun(context, cluster, id, which, array);
  // The tasks of a rerun still belong to the first array.
  const tasks = some
    ? { sbatchArgs: some.sbatchArgs, command: earlier?.command ?? some.command }
    : earlier;
  const namesCluster = hasOption([...directives, ...request.sbatchArgs], 'clusters');
  const sbatchArgs = [
    ...(namesCluster ? [] : await cluster.queue.optionFor(id, await cluster.connect())),
    ...stillAwaited(request.sbatchArgs, await cluster.jobs.refresh(), slurmClusterOf(id)),
    ...withoutOptions(request.sbatchArgs, SPENT_OPTIONS),
  ];
  const options = { ...request, environment: request.environment, sbatchArgs };
  const file: WorkspaceFile = {
    folder: {
      name: posix.basename(projectFolder),
      uri: origin.folderUri,
      clusterPath: isInPlace ? projectFolder : undefined,
    },
    path,
    size: script.length,
    read: () => Promise.resolve(script),
  };
  return {
    origin,
    line: {
      options: tasks ? [...withoutOptions(sbatchArgs, ['array']), ...tasks.sbatchArgs] : sbatchArgs,
      command: [path, ...request.args],
    },
    directives,
    differences: request.namedRun ? await checkRerun(context, cluster, record, tasks) : [],
    cautions: some?.caution ? [some.caution] : [],
    options: { ...options, tasks, repeats: { record, hasSameCode: false } },
    submit: (more) =>
      submit(context, cluster, file, {
        ...options,
        ...more,
        tasks,
        repeats: { record, hasSameCode: true },
      }),
  };
}

function fromSlurm(context: RunContext, plan: Plan, record: JobRecord | undefined): Details {
  const { origin, differences, cautions, sbatchArgs, script, args, command } = plan;
  const array = optionValue(sbatchArgs, 'array') ?? '';
  return {
    origin,
    line: { options: sbatchArgs, command: [script, ...args] },
    directives: directiveWords(plan.content),
    differences,
    cautions,
    options: {
      ...optionsOf(plan),
      sbatchArgs,
      tasks: command === undefined ? undefined : { sbatchArgs: [`--array=${array}`], command },
      repeats: record && { record, hasSameCode: false },
    },
    async submit(more) {
      const { loginGap } = await plan.cluster.connect();
      // With the first run's variables, it needs none of the login's.
      if (loginGap && !plan.variables)
        await (more?.questions ?? unattended(plan.cluster)).goOnDespiteGap(loginGap);
      return {
        ...(await resubmit(context, { ...plan, sbatchArgs: more?.sbatchArgs ?? sbatchArgs })),
        folder: origin?.folder ?? posix.resolve(plan.cwd, optionValue(sbatchArgs, 'chdir') ?? '.'),
        notes: [],
      };
    },
  };
}

function checkFaithful({ id, differences }: Resubmission, code: WhichCode): void {
  const left = differences.filter(({ isAboutCode }) => code === 'same' || !isAboutCode);
  if (left.length === 0) return;
  const summary = [`Job ${id} can't be repeated as it was.`, ...left.map(({ text }) => text)].join(
    ' ',
  );
  const withToday = left.every(({ isAboutCode }) => isAboutCode) ? "pass code: 'current', or " : '';
  throw new HpcError('bad-input', summary, {
    nextStep: `Nothing was submitted. To go on, ${withToday}use Resubmit on its row.`,
  });
}
