// Running a job again, with its own code or with today's.
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { directiveWords, optionValue } from '../../languages/sbatch/directives';
import { leaderId } from '../../slurm/components';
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
import { submit, type SubmitOptions, type SubmitResult } from '../submit/submit';
import type { WorkspaceFile } from '../submit/workspaceFile';
import type { RunContext } from './context';
import { stillAwaited } from './dependencies';

export type Tasks = 'all' | 'failed';

/** A rerun that the user can look at before it is sent. */
export interface Resubmission {
  readonly cluster: Cluster;
  /** Of the job, the array or the task that is to run again. */
  readonly id: string;
  readonly tasks: Tasks;
  /** Absent for a job that was not submitted from a file of the user's on this computer. */
  readonly origin?: Origin;
  /** The words after `sbatch`, and those of the script's directives. */
  readonly line: readonly string[];
  readonly directives: readonly string[];
  readonly differences: readonly Difference[];
  readonly cautions: readonly string[];
  /** For submitting the file at `origin.uri` as it is today. */
  readonly options: SubmitOptions & { readonly sbatchArgs: readonly string[] };
  /** Submits it with no file of the laptop's: as the version has it, or else as the cluster does. */
  readonly submit: (
    options?: Pick<SubmitOptions, 'sbatchArgs' | 'questions' | 'signal' | 'report'>,
  ) => Promise<SubmitResult>;
}

/** `code` matters only for a job with no origin, whose script on the cluster may have changed. */
export async function planResubmission(
  context: RunContext,
  cluster: Cluster,
  id: string,
  tasks: Tasks,
  code: 'same' | 'current' = 'same',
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

type Way = Omit<Resubmission, 'cluster' | 'id' | 'tasks'>;

async function fromVersion(
  context: RunContext,
  cluster: Cluster,
  id: string,
  which: Tasks,
  record: JobRecord,
  origin: Origin,
  { version, path, request, projectFolder, isInPlace, tasks: earlier }: Run,
): Promise<Way> {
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
  const sbatchArgs = [
    ...stillAwaited(request.sbatchArgs, await cluster.jobs.refresh()),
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
    line: [
      ...(tasks ? withoutOptions(sbatchArgs, ['array']) : sbatchArgs),
      ...(tasks?.sbatchArgs ?? []),
      path,
      ...request.args,
    ],
    directives,
    differences: [],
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

function fromSlurm(context: RunContext, plan: Plan, record: JobRecord | undefined): Way {
  const { origin, differences, cautions, sbatchArgs, script, args, command } = plan;
  const array = optionValue(sbatchArgs, 'array') ?? '';
  return {
    origin,
    line: [...sbatchArgs, script, ...args],
    directives: directiveWords(plan.content),
    differences,
    cautions,
    options: {
      ...optionsOf(plan),
      sbatchArgs,
      tasks: command === undefined ? undefined : { sbatchArgs: [`--array=${array}`], command },
      repeats: record && { record, hasSameCode: false },
    },
    submit: async (more) => ({
      ...(await resubmit(context, { ...plan, sbatchArgs: more?.sbatchArgs ?? sbatchArgs })),
      folder: origin?.folder ?? posix.resolve(plan.cwd, optionValue(sbatchArgs, 'chdir') ?? '.'),
      notes: [],
    }),
  };
}

/** With nobody to tell, a job that would not be the same is not submitted. */
export function checkFaithful({ id, differences }: Resubmission, code: 'same' | 'current'): void {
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
