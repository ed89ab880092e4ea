// Running some tasks of an array again, so that they see the array as their first run did.
import { HpcError, unlessRefused } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { optionValue } from '../../../languages/sbatch/directives';
import {
  arrayVariables,
  indexesIn,
  listTasks,
  needsWidening,
  throttleIn,
} from '../../../slurm/arrayOption';
import { familyId, formatIndexes, isInArray, rowsNamed, taskIndexes } from '../../../slurm/arrays';
import { GONE, hasFailed, type Job } from '../../../slurm/job';
import type { JobContext } from '../context';

const COMMAND = /\bexport( SLURM_ARRAY_TASK_(COUNT|MIN|MAX|STEP)=\d+){4}(?=; |$)/m;

export interface SomeTasks {
  /** They replace any other --array, and must reach `jobFolders` as they are. */
  readonly sbatchArgs: readonly string[];
  /** A line of sh to run before the script's first command. srun passes on what it sets. */
  readonly command: string;
  /** For the user to read before the submit. */
  readonly caution?: string;
}

/**
 * Undefined where the whole job simply runs again. `id` names a job, an array or one task. `array`
 * is the --array of the very first run, also if `id` is a rerun. Without it, the job's tasks tell.
 */
export async function tasksToRerun(
  context: Pick<JobContext, 'history'>,
  cluster: Cluster,
  id: string,
  tasks: 'all' | 'failed',
  array: string | undefined,
): Promise<SomeTasks | undefined> {
  if (tasks === 'all' && !isInArray(id)) return undefined;
  const family = await familyOf(context, cluster, id);
  if (family.some((job) => !isInArray(job.id))) {
    throw new HpcError('bad-input', `Job ${id} is not an array.`, { nextStep: 'Resubmit it.' });
  }
  const rows = rowsNamed(family, id);
  const indexes = tasks === 'all' ? taskIndexes(id) : indexesOf(rows.filter(hasFailed));
  if (indexes.length === 0) {
    const isUnknown = rows.length === 0 || rows.some(({ state }) => state === GONE);
    throw new HpcError('bad-input', `No task of job ${id} is known to have failed.`, {
      nextStep: `${isUnknown ? 'Some ended unseen. ' : ''}To run tasks again, select them and choose Resubmit.`,
    });
  }
  const first = array ?? arrayLike(family);
  const list = listTasks(indexes, throttleIn(first));
  const variables = Object.entries(arrayVariables(first)).map((pair) => pair.join('='));
  return {
    sbatchArgs: [`--array=${list}`],
    command: `export ${variables.join(' ')}`,
    caution: needsWidening(list)
      ? 'Slurm takes no list this long, so tasks in between are queued too, and cancelled before any starts. A job that waits for this one needs afterany, not afterok.'
      : undefined,
  };
}

/** The `command` that a script was given, if it is that of a rerun. */
export function rerunCommandIn(script: string): string | undefined {
  return COMMAND.exec(script)?.[0];
}

/** All rows of a job or an array, with the tasks that ended before we first looked. */
export async function familyOf(
  { history }: Pick<JobContext, 'history'>,
  cluster: Cluster,
  id: string,
): Promise<readonly Job[]> {
  await cluster.jobs.refresh();
  await history.of(cluster).update();
  await unlessRefused(history.of(cluster).read({ id: familyId(id) }));
  return rowsNamed(history.of(cluster).jobs, familyId(id));
}

/**
 * An --array for these rows: that of the `options`, unless something has overridden it. Even gaps
 * are far more often a step than a list that was typed.
 */
export function arrayLike(family: readonly Job[], options: readonly string[] = []): string {
  const indexes = [...new Set(indexesOf(family))].sort((a, b) => a - b);
  const written = optionValue(options, 'array') ?? '';
  if (indexesIn(written).join() === indexes.join()) return written;
  const [first = 0, second = 0] = indexes;
  const step = second - first;
  const isStepped =
    indexes.length > 2 && step > 1 && indexes.every((index, at) => index === first + at * step);
  const list = isStepped ? `${first}-${indexes.at(-1) ?? first}:${step}` : formatIndexes(indexes);
  return list + throttleIn(family.map(({ id }) => id).join());
}

function indexesOf(rows: readonly Job[]): number[] {
  return rows.flatMap((row) => taskIndexes(row.id));
}
