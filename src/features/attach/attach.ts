import { hasKind, HpcError, toHpcError } from '../../base/errors';
import { fingerprint } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { awaitsLogin } from '../../cluster/connection';
import { jobBehind, type JobEntry, type Route } from '../../remote/config/entry';
import { findSsh } from '../../remote/sshProgram';
import type { Job } from '../../slurm/job';
import { isControllerDown } from '../../slurm/query';
import { cancelJobs } from '../jobs/operations';
import type { Progress } from '../shared/dialogs';
import { addPresetAlias, entriesOf } from './aliases';
import type { Plan } from './allocations';
import type { AttachContext } from './context';
import { enter, outOfReach, type Destination } from './enter';
import type { Environment } from './environment';
import { isAttachJob } from './ourJobs';
import { recipeOf } from './presets';
import { routesFor } from './routes';
import { allocate, serverOptions } from './submitJob';
import { findTask, stillAlive, waitUntilRunning } from './waitForStart';

export interface Attached {
  readonly alias: string;
  readonly jobId: string;
  readonly node: string;
  readonly route: Route;
  /** The preset's alias, where it leads to this job. */
  readonly presetAlias?: string;
}

/**
 * Allocates a node, unless the plan's preset has one, and writes its alias. If that is cancelled
 * or can't work, a job that was submitted for it is cancelled.
 */
export async function attachToNewJob(
  context: AttachContext,
  cluster: Cluster,
  plan: Plan,
  progress: Progress & { readonly isAnother?: boolean } = {},
): Promise<Attached> {
  await checkAttachable(context, cluster);
  progress.report?.('Submitting a job');
  const { jobId, isNew } = await allocate(context, cluster, plan, progress);
  if (!isNew) return attachToJob(context, cluster, { jobId, plan }, progress);
  try {
    return await enterWhenRunning(context, cluster, { jobId, plan }, progress);
  } catch (error) {
    // The job may have queued for hours, and neither a disconnect nor an outage spoils it.
    const isKept = isInterruption(error) && !progress.signal?.aborted;
    const { allocations } = context;
    await context.quietly(allocations.release(cluster, jobId, isKept));
    if (isKept) {
      throw new HpcError(
        'connection-lost',
        `Attaching was interrupted, and job ${jobId} was kept.`,
        {
          stderr: toHpcError(error).summary,
          nextStep: 'You will be told when it is ready. You can also cancel it from its row.',
          cause: error,
        },
      );
    }
    if ((await allocations.find(cluster, jobId).catch(() => undefined))?.isShared) throw error;
    await cancelJobs(context, cluster, [jobId]).catch((cause: unknown) => {
      throw new HpcError('command-failed', `Attaching stopped, and job ${jobId} may still run.`, {
        stderr: `${toHpcError(error).summary} ${toHpcError(cause).summary}`,
        nextStep: 'Cancel it, so that it uses no more of your hours.',
        action: 'cancel',
        cause,
      });
    });
    throw error;
  }
}

export function isInterruption(error: unknown): boolean {
  return (
    awaitsLogin(error) ||
    hasKind(error, 'cancelled', 'connection-lost', 'timeout') ||
    isControllerDown(toHpcError(error))
  );
}

export interface JobRequest {
  readonly jobId: string;
  /** Without it, the node that runs the job's script. */
  readonly node?: string;
  /** In place of the job's own. */
  readonly environment?: Environment;
  /** Counts only for a job that has none on record. */
  readonly plan?: Plan;
}

/** Attaches to any job of the user's. Neither a failure nor a cancel touches the job. */
export async function attachToJob(
  context: AttachContext,
  cluster: Cluster,
  request: JobRequest,
  progress: Progress = {},
): Promise<Attached> {
  await checkAttachable(context, cluster);
  await cluster.connect(progress.signal);
  await context.allocations.share(cluster, request.jobId);
  const job = findTask(await cluster.jobs.refresh(), request.jobId);
  if (job) return enterWhenRunning(context, cluster, { ...request, jobId: job.id }, progress);
  throw new HpcError('job-ended', `${cluster.config.name} has no job ${request.jobId} of yours.`, {
    nextStep: 'It may have ended. Attach with no job id to get a new one.',
  });
}

/** Never logs in with a prompt, so it may run in the background. */
export async function enterWhenRunning(
  context: AttachContext,
  cluster: Cluster,
  request: JobRequest,
  progress: Progress = {},
): Promise<Attached> {
  const { jobId } = request;
  const { signal } = progress;
  const job = await waitUntilRunning(cluster, jobId, progress);
  let entry: JobEntry;
  try {
    const destination = await destinationIn(context, cluster, job, request);
    progress.report?.(`Job ${jobId}: connecting to ${destination.node}`);
    entry = await enter(context, cluster, job, destination, progress);
  } catch (error) {
    // The end of the job or of the connection explains any failure better than the failure does.
    await stillAlive(cluster, jobId, signal).catch((ending: unknown) => {
      if (hasKind(ending, 'job-ended')) throw ending;
      if (!signal?.aborted) throw isInterruption(ending) ? ending : outOfReach(ending);
    });
    throw error;
  }
  await context.quietly(context.allocations.release(cluster, jobId, false));
  const { alias, node, route, presetAlias } = entry;
  const entries = await context.sshConfig.entries('job');
  const isBehindPreset = presetAlias && jobBehind(presetAlias, entries)?.alias === alias;
  return { alias, jobId: job.id, node, route, ...(isBehindPreset && { presetAlias }) };
}

async function destinationIn(
  context: AttachContext,
  cluster: Cluster,
  job: Job,
  request: JobRequest,
): Promise<Destination> {
  const first = job.batchHost ?? job.nodes[0] ?? '';
  // An interactive job's "batch host" may be the login node.
  const node = request.node ?? (job.nodes.includes(first) ? first : (job.nodes[0] ?? ''));
  if (!job.nodes.includes(node)) {
    throw new HpcError('bad-input', `Job ${job.id} doesn't run on ${node}.`, {
      nextStep: `Choose one of: ${job.nodes.join(', ')}.`,
    });
  }
  const { host, name } = cluster.config;
  const { plan = request.plan ?? { recipe: recipeOf({}) } } =
    (await context.allocations.find(cluster, job.id)) ?? {};
  const { environment = plan.recipe.environment } = request;
  const [earlier] = await entriesOf(context, cluster, job.id);
  const common = { node, forwardAgent: earlier?.forwardAgent ?? plan.recipe.forwardAgent };

  if (isAttachJob(job) && node === first && !request.environment) {
    const { origin } = plan;
    const alias = origin && (await addPresetAlias(context.sshConfig, name, { host, ...origin }));
    return { ...common, presetAlias: alias };
  }
  const recipe = { ...plan.recipe, environment };
  const options = await serverOptions(context, cluster, { ...plan, recipe });
  return { ...common, guest: { name: fingerprint(environment), options } };
}

/** Finds out before a job is allocated. */
export async function checkAttachable(
  { settings }: AttachContext,
  { config, site }: Cluster,
): Promise<void> {
  if (config.transport === 'local') {
    throw new HpcError('unsupported', `${config.name} is not reached over SSH.`, {
      nextStep: 'Attach from an editor on your own computer.',
    });
  }
  routesFor(site, config.route);
  // Remote-SSH runs ssh, whichever transport we use.
  await findSsh(settings.ssh());
}
