// Some of a launch's points, as the operations on jobs take them.
import { groupBy } from '../../../base/lists';
import type { Cluster } from '../../../cluster/cluster';
import { formatIndexes, tasksId } from '../../../slurm/arrays';
import type { RunContext } from '../../runs/context';
import { listResults } from '../../runs/operations';
import { pathWithin } from '../../runs/project/paths';
import type { Result, Results } from '../../runs/results';
import type { Launch, Task } from '../launches';

/** Each listing reads the queue, so more points share one. */
const MAX_OWN_LISTINGS = 3;

/** As in `12_[1,3]`. */
export function idOfTasks(jobId: string, tasks: readonly Task[]): string {
  const indexes = tasks.flatMap(({ index }) => index ?? []);
  if (indexes.length === 0) return jobId;
  return tasksId(jobId, indexes.length > 1 ? `[${formatIndexes(indexes)}]` : indexes.join());
}

/** The tasks that ran in each of a launch's folders, and so with one code, by the last job there. */
export function byFolder({ parts }: Launch, tasks: readonly Task[]): [string, Task[]][] {
  const lastIn = ({ part }: Task): string =>
    (parts.findLast(({ origin }) => origin.folder === part.origin.folder) ?? part).jobId;
  return [...groupBy(tasks, lastIn)];
}

/** One array for all that ran with the same code. */
export function idsToRerun(launch: Launch, tasks: readonly Task[]): string[] {
  return byFolder(launch, tasks).map(([jobId, some]) => idOfTasks(jobId, some));
}

export interface PointFiles extends Results {
  /** The folder that each file's name starts from, as in `3/`. Empty outside a sweep. */
  readonly prefixes: ReadonlyMap<Result, string>;
}

export async function listFilesOfPoints(
  context: RunContext,
  cluster: Cluster,
  launch: Launch,
  tasks: readonly Task[],
  signal?: AbortSignal,
): Promise<PointFiles> {
  const list = (id: string): Promise<Results> => listResults(context, cluster, id, signal);
  if (!launch.namedRun.sweep)
    return { ...(await list(launch.parts.at(-1)?.jobId ?? launch.jobId)), prefixes: new Map() };
  const prefixes = new Map<Result, string>();
  const listings: Results[] = [];
  for (const [jobId, some] of byFolder(launch, tasks)) {
    const whole = some.length > MAX_OWN_LISTINGS ? await list(jobId) : undefined;
    if (whole) listings.push(whole);
    const byPoint = groupBy(
      whole?.files ?? [],
      ({ path, name }) => path.slice(0, -name.length) + name.split('/', 3).join('/'),
    );
    for (const { folder, index, jobId: id } of some) {
      let files = (byPoint.get(folder) ?? []).map((file): Result => ({
        ...file,
        name: pathWithin(folder, file.path) ?? file.name,
      }));
      // Only a point's own listing follows its link to scratch.
      if (!whole || files.some(({ isLink, name }) => isLink && !name.includes('/'))) {
        const own = await list(id);
        listings.push(own);
        files = [...own.files];
      }
      for (const file of files) prefixes.set(file, `${String(index)}/`);
    }
  }
  return {
    ...{ overwritten: [], touched: [], concurrent: [], later: [] },
    folder: launch.origin.folder,
    isGone: listings.every(({ isGone }) => isGone),
    unreadable: listings.flatMap(({ unreadable }) => unreadable),
    files: [...prefixes.keys()],
    prefixes,
  };
}
