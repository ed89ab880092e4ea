// The launches whose results a debugged run starts with.
import type { Cluster } from '../../cluster/cluster';
import { plainId } from '../../slurm/clusterIds';
import { hasStopped, launchesAmong, tasksOfLaunch } from '../experiments/launches';
import type { Launch } from '../experiments/launches';
import { readLeftovers } from '../experiments/leftovers';
import type { Project } from '../runs/project/projects';
import type { DebugContext } from './context';

/** The jobs of each run's last launch that has succeeded and still has its results. */
export async function lastSuccesses(
  context: DebugContext,
  cluster: Cluster,
  project: Project,
  names: readonly string[],
): Promise<{ after: string[]; notes: string[] }> {
  const found = { after: [] as string[], notes: [] as string[] };
  if (names.length === 0) return found;
  const folder = await context.projects.folderOf(cluster, await cluster.connect(), project);
  const launches = launchesAmong(await context.jobRecords.of(cluster)).filter(
    ({ run }) => run.projectFolder === folder,
  );
  for (const name of names) {
    const own = launches.filter(({ namedRun }) => namedRun.name === name);
    const launch = await firstSuccess(context, cluster, own);
    if (launch) {
      found.after.push(...launch.parts.map(({ jobId }) => jobId));
      found.notes.push(`It starts with the results of ${name} from job ${launch.jobId}.`);
    } else found.notes.push(`${name} has left no results. Run it first, and then restart.`);
  }
  return found;
}

/** Its folder tells, as Slurm may have forgotten it. */
async function firstSuccess(
  { history }: DebugContext,
  cluster: Cluster,
  launches: readonly Launch[],
): Promise<Launch | undefined> {
  for (const launch of launches) {
    const tasks = tasksOfLaunch(launch, history.of(cluster).jobs);
    if (tasks.some(hasStopped)) continue;
    const { statuses, lost } = await cluster.run(readLeftovers(launch, tasks));
    if (lost === undefined && tasks.every(({ jobId }) => statuses.get(plainId(jobId)) === '0'))
      return launch;
  }
  return undefined;
}
