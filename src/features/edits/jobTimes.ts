import type { Cluster } from '../../cluster/cluster';
import { realPaths } from '../../remote/files/look';
import { plainId } from '../../slurm/clusterIds';
import { isPending, submittedId } from '../../slurm/job';
import { ActivityStore, during, newsAmong, withNews } from '../runs/activity';
import { JobsIn } from '../runs/jobsIn';
import { readStarts } from '../runs/sightings';
import type { EditContext } from './context';
import { readDebugTimes } from './debugTimes';
import type { Workplace } from './workplaces';

/** Slurm's default. Asking for the site's would be a call to the scheduler. */
const KILL_WAIT_MS = 30_000;

/** Tells whether a batch job or a debugged program may have written in a folder at a time, from what we know already. */
export async function findJobTimes(
  { history, jobRecords, storageFolder }: EditContext,
  cluster: Cluster,
  { project, folder }: Workplace,
  signal?: AbortSignal,
): Promise<(time: number) => boolean> {
  const [[real = folder], starts, debugged, records, { spans }] = await Promise.all([
    cluster.run(realPaths([folder]), signal),
    cluster.run(readStarts(folder), signal),
    cluster.run(readDebugTimes(project, folder), signal),
    jobRecords.of(cluster),
    new ActivityStore(storageFolder, cluster, folder).read(),
  ]);
  const jobsIn = new JobsIn([folder, real], records);
  const queue = cluster.jobs.reading.last?.value ?? [];
  const evidence = { accounted: [], killWaitMs: KILL_WAIT_MS, starts };
  const seen = await jobsIn.sightings([...history.of(cluster).jobs, ...queue], evidence);
  // One that waited at the last reading may have started since.
  const started = (await jobsIn.users(queue))
    .filter(isPending)
    .flatMap(({ id }) => starts.get(plainId(submittedId(id)))?.at(-1) ?? []);
  return during([
    ...withNews(spans, newsAmong(seen, spans), Infinity),
    ...debugged,
    ...started.map((from) => ({ from })),
  ]);
}
