import { hasKind, HpcError, toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { isTransient, type Session } from '../../cluster/connection';
import type { JobEntry } from '../../remote/config/entry';
import { ensureClientKey } from '../../remote/keys';
import { LOOPBACK } from '../../remote/loopback';
import { slurmClusterOf } from '../../slurm/clusterIds';
import type { Job } from '../../slurm/job';
import { nodeAddress } from '../../slurm/sinfo';
import { stepsShareGpus } from '../../slurm/step';
import type { Progress } from '../shared/dialogs';
import { addAlias, isSameServer } from './aliases';
import { routesInOrder, verifyAlias, wayToLogin } from './aliasLogin';
import type { AttachContext } from './context';
import { ALL_ADDRESSES, listenAddress, ROUTES, routesFor } from './routes';
import {
  readReport,
  startGuest,
  tellServer,
  type NoServer,
  type Server,
  type ServerPlace,
} from './server';

/** Which server of a running job to reach, and what its alias carries. */
export type Destination = Pick<
  JobEntry,
  'node' | 'guest' | 'presetAlias' | 'forwardAgent' | 'isForPorts'
>;

/** Takes the best route that works into a running job, and leaves its alias in our SSH config. */
export async function enter(
  context: AttachContext,
  cluster: Cluster,
  job: Job,
  destination: Destination,
  progress: Progress = {},
): Promise<JobEntry> {
  try {
    return await tryRoutes(context, cluster, job, destination, progress);
  } catch (error) {
    // Without an entry, nothing would ever stop the step.
    const { node, guest } = destination;
    const key = { host: cluster.config.host, jobId: job.id, node, guest };
    if (guest && !(await context.sshConfig.entries('job')).some((old) => isSameServer(old, key))) {
      const place = { rawId: job.rawId, node, guest: guest.name };
      await context.quietly(cluster.run(tellServer(place, 'stop')));
    }
    throw error;
  }
}

async function tryRoutes(
  context: AttachContext,
  cluster: Cluster,
  job: Job,
  destination: Destination,
  progress: Progress,
): Promise<JobEntry> {
  const { sshConfig, settings } = context;
  const { host, name } = cluster.config;
  const { signal } = progress;
  const routes = await routesInOrder(cluster);
  const place = { rawId: job.rawId, node: destination.node, guest: destination.guest?.name };
  const ssh = settings.ssh();
  const session = await cluster.connection.resume(signal);
  const { account } = session;
  const [server, address] = await Promise.all([
    awaitServer(context, cluster, place, destination.guest?.options ?? [], progress),
    cluster.run(nodeAddress(place.node, slurmClusterOf(job.id)), signal),
  ]).catch(async (error: unknown) => {
    if (isTransient(error)) await checkUnbroken(session, signal);
    throw error;
  });
  const target = {
    ...destination,
    host,
    address,
    jobId: job.id,
    user: account.user,
    ...(await wayToLogin(ssh, host, session)),
  };

  const attempt = { cluster, ssh, place, server, signal };
  const earlier = (await sshConfig.entries('job')).find((old) => isSameServer(old, target));
  const failures: string[] = [];
  for (const route of routes) {
    const { label, listensOn, prepare } = ROUTES[route];
    try {
      const entry = await addAlias(sshConfig, name, {
        ...target,
        // A port changes nothing about a job that is attached already.
        isForPorts: destination.isForPorts && (earlier ? earlier.isForPorts : true),
        route,
        ...(await prepare(attempt)),
      });
      await verifyAlias(context, cluster, entry, signal);
      // Where the open port worked before, another window or laptop may still count on it.
      const wasOpen = earlier && ROUTES[earlier.route].listensOn === ALL_ADDRESSES;
      if (listensOn === LOOPBACK && listenAddress(routes) === ALL_ADDRESSES && !wasOpen)
        await cluster.run(tellServer(place, 'hide'), signal);
      if (!listensOn && 'port' in server) await cluster.run(tellServer(place, 'bypass'), signal);
      return entry;
    } catch (error) {
      // A window may still be using the way that worked before.
      await sshConfig.update((entries) =>
        entries.flatMap((old) => (isSameServer(old, target) ? (earlier ?? []) : old)),
      );
      if (isTransient(error)) await checkUnbroken(session, signal);
      if (!hasKind(error, 'unreachable')) throw error;
      const { summary, stderr = '' } = toHpcError(error);
      failures.push(`By ${label}: ${summary} ${stderr.trim().split('\n')[0] ?? ''}`);
      context.log.warn(`${name}: ${failures.join('\n')}`);
    }
  }
  throw new HpcError('unreachable', `No route leads into job ${job.id} on ${place.node}.`, {
    stderr: failures.join('\n'),
    nextStep: "Show this to the site's support, and ask how to reach a job.",
  });
}

async function awaitServer(
  { sshConfig }: AttachContext,
  cluster: Cluster,
  place: ServerPlace,
  guestOptions: readonly string[],
  { signal, report }: Progress,
): Promise<Server | NoServer> {
  const publicKey = await ensureClientKey(sshConfig.keyFile);
  const address = listenAddress(routesFor(cluster.site, cluster.config.route));
  if (!address) return { reason: 'No route needs one.' };
  if (place.guest !== undefined) {
    const options = [...guestOptions, `--listen=${address}`, `--key=${publicKey}`];
    const seesGpus = await cluster.run(stepsShareGpus(), signal);
    await cluster.run(startGuest({ ...place, guest: place.guest }, options, seesGpus), signal);
  }
  for (;;) {
    const answer = await cluster.run(readReport(place, publicKey), signal);
    if (answer !== 'starting') return answer;
    report?.(
      `Still loading the environment on ${place.node}. A first pull of an image takes long.`,
    );
  }
}

/** An outage says nothing about a job or a route, so it must not cost the user either. */
export function outOfReach(cause: unknown): HpcError {
  return new HpcError('connection-lost', 'The cluster went out of reach on the way into the job.', {
    stderr: toHpcError(cause).summary,
    nextStep: 'Try again once it answers.',
    cause,
  });
}

/** Throws unless the login that a step began with still works. */
async function checkUnbroken({ shell }: Session, signal?: AbortSignal): Promise<void> {
  await shell.request({ argv: ['true'] }, signal).catch((cause: unknown) => {
    throw signal?.aborted ? cause : outOfReach(cause);
  });
}
