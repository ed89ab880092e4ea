// What a user can do with images and environments.
import { posix } from 'node:path';
import { cancelled, hasKind } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { Image } from '../../cluster/storage/images';
import type { Template } from '../../languages/sbatch/templates';
import { readRange } from '../../remote/readRange';
import { inMemory } from '../../remote/transfer/items';
import { plainId } from '../../slurm/clusterIds';
import { GONE, isOver, submittedId, type Job } from '../../slurm/job';
import type { AttachContext } from '../attach/context';
import { locationOf, type Environment } from '../attach/environment';
import { findSoftware } from '../attach/software';
import { upload } from '../files/upload';
import { readLog, waitForEnd } from '../jobs/operations';
import { underHome } from '../shared/remoteFolder';
import type { ImageContext } from './context';
import type { Blamer } from './fault';
import { faultOf, faultWithNoLog } from './jobFault';
import { templateFor } from './jobTemplate';

export { startBuild } from './build';

/** The last words of build.sh. */
const READY = /^\/.* is ready\.$/m;

/** Waits for a build's job, and throws a `BuildFault` unless it succeeded. */
export async function finishBuild(
  context: ImageContext,
  cluster: Cluster,
  jobId: string,
  { blame }: { blame?: Blamer } = {},
): Promise<void> {
  const { builds } = context;
  const forget = (): Promise<void> => context.quietly(builds.remove(cluster, jobId));
  await context.jobEvents.mute(cluster, jobId);
  const job = await waitForEnd(context, cluster, jobId).catch(async (error: unknown) => {
    if (!hasKind(error, 'cancelled')) {
      await forget();
      throw error;
    }
    // Disconnecting, editing the cluster and closing the window end the wait, but not the build.
    // The next connection waits for it again, so the user has nothing to repeat.
    await context.quietly(builds.release(cluster, jobId));
    throw cancelled();
  });
  await forget();
  if (job.state === 'CANCELLED') throw cancelled();
  if (job.state !== 'COMPLETED') {
    const { text, excerpt, doubt } = await readLog(context, cluster, jobId);
    if (!excerpt) throw faultWithNoLog(job, doubt);
    // With no accounting, only its log tells how a job went that ended while nobody looked.
    if (job.state !== GONE || !READY.test(text)) throw faultOf(job, text, blame);
  }
  await cluster.images.tryRefresh();
}

/**
 * The live jobs that we gave an image or an environment, and those that have started in that of a
 * uv.lock.
 */
export async function jobsUsing(
  {
    allocations,
    jobRecords,
  }: Pick<ImageContext, 'jobRecords'> & Pick<AttachContext, 'allocations'>,
  cluster: Cluster,
  { kind, path, isOfLock }: Image,
): Promise<Job[]> {
  const account = await cluster.connect();
  const [jobs, attached, submitted, started] = await Promise.all([
    cluster.jobs.refresh(),
    allocations.of(cluster),
    jobRecords.of(cluster),
    isOfLock &&
      cluster.run({
        argv: ['cat', '--', posix.join(path, '.hpc-workbench/jobs')],
        parse: ({ stdout }) => new Set(stdout.toString().split('\n')),
      }),
  ]);
  function isIt(environment: Environment = {}): boolean {
    const location = locationOf(environment);
    if (location === undefined) return false;
    const isNamed = kind === 'edf' && location === posix.basename(path, '.toml');
    return isNamed || underHome(account, location) === path;
  }
  const given = [
    ...attached.filter(({ plan }) => isIt(plan.recipe.environment)),
    ...submitted.filter(({ origin }) => {
      const request = origin?.run?.request;
      return isIt(request?.environment) || isIt(request?.namedRun?.environment);
    }),
  ];
  const ids = new Set(given.map(({ jobId }) => jobId));
  const usesIt = ({ id, rawId }: Job): boolean =>
    ids.has(submittedId(id)) || (started?.has(plainId(rawId)) ?? false);
  return jobs.filter((job) => !isOver(job) && usesIt(job));
}

/** From the home folder. */
export function edfPath(name: string): string {
  return `.edf/${name}.toml`;
}

/** Whether installing this EDF would replace one that differs. */
export async function hasOtherEdf(
  cluster: Cluster,
  name: string,
  bytes: Uint8Array,
): Promise<boolean> {
  const { home } = await cluster.connect();
  const wanted = { from: 0, maxBytes: bytes.length, mode: 'exact' } as const;
  const old = await cluster.run(readRange(posix.join(home, edfPath(name)), wanted));
  return typeof old !== 'string' && (old.size > bytes.length || !old.content.equals(bytes));
}

export async function installEdf(cluster: Cluster, name: string, bytes: Uint8Array): Promise<void> {
  const { home } = await cluster.connect();
  await upload(cluster, home, [{ ...inMemory(bytes), path: edfPath(name) }]);
  await cluster.images.tryRefresh();
}

export async function jobScriptFor(
  cluster: Cluster,
  image: Pick<Image, 'kind' | 'path'>,
): Promise<Template> {
  // Conda goes by its full path, since a site may keep the login's PATH from its jobs.
  const software =
    image.kind === 'conda' ? await cluster.run(findSoftware()).catch(() => undefined) : undefined;
  return templateFor(cluster.site, image, software?.condaProgram);
}
