// What a user can do with an app.
import { randomBytes } from 'node:crypto';
import { cancelled, hasKind, HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { LOOPBACK } from '../../remote/loopback';
import { wouldAskAgain } from '../attach/aliasLogin';
import type { Plan } from '../attach/allocations';
import { attachToJob, attachToNewJob, checkAttachable, isInterruption } from '../attach/attach';
import type { Environment } from '../attach/environment';
import { jobsOfPreset } from '../attach/ourJobs';
import { listenAddress, routesFor } from '../attach/routes';
import type { Progress } from '../shared/dialogs';
import { underHome } from '../shared/remoteFolder';
import type { AppContext } from './context';
import { ownNameOf, ticketPath } from './gate/guard';
import { newSecret } from './gate/keys';
import { linkTo, noOwnSshd, releaseJob } from './jobs';
import { refuseExposure, type OnExposure } from './launch';
import type { Link } from './link';
import { readLog, stop } from './onNode';
import { lacking, lookForProgram } from './precheck';
import { isReady, type AppRecord, type ReadyApp } from './records';
import type { ServedApps } from './served';
import { titleOf, type App } from './table';

export { findEvents } from './eventFiles';
export { defineApp } from './table';

export interface ServingContext extends AppContext {
  readonly servedApps: ServedApps;
}

export interface AppRequest {
  readonly app: App;
  /** Where it starts, on the cluster. */
  readonly folder: string;
  /** For a new job, or for its preset's. With `jobId`, only its folders count. */
  readonly plan: Plan;
  /** A job that exists, and an environment in place of that job's own. */
  readonly jobId?: string;
  readonly environment?: Environment;
}

export interface StartOptions extends Progress {
  /** Without it, an app that can't be protected is refused. */
  readonly onExposure?: OnExposure;
  /** Gets what is missing on the login node but may be on others, and throws to submit nothing. */
  readonly onDoubt?: (problem: string) => Promise<unknown>;
}

/** Finds out before a question is asked. */
export async function checkServable(context: AppContext, cluster: Cluster): Promise<void> {
  await checkAttachable(context, cluster);
  if (!listenAddress(routesFor(cluster.site, cluster.config.route))) throw noOwnSshd();
  await cluster.connect();
  if (!(await wouldAskAgain(cluster))) return;
  throw new HpcError('unsupported', `An app can't share your login to ${cluster.config.name}.`, {
    nextStep: 'Find out why with Diagnose Attach.',
    action: 'diagnoseAttach',
  });
}

/** Resolves once the app answers. If it fails or is cancelled, so is a job that was submitted for it. */
export async function startApp(
  context: ServingContext,
  cluster: Cluster,
  request: AppRequest,
  options: StartOptions = {},
): Promise<ReadyApp> {
  const { app, jobId } = request;
  const { onExposure = refuseExposure(app), signal } = options;
  await checkServable(context, cluster);
  const isExposed = app.port !== undefined && app.needsNetwork;
  if (isExposed) await onExposure('It needs the network, so it can have no private one.');
  if (jobId === undefined) await checkProgram(cluster, request, options);

  const folder = underHome(await cluster.connect(signal), request.folder);
  const { name, command, port, ready, path } = app;
  const draft = {
    ...{ name, command, port, isExposed, ready, path, folder },
    ...{ id: randomBytes(4).toString('hex'), secret: newSecret(), token: newSecret() },
    ...{ host: cluster.config.host, holder: process.pid },
  };
  return context.servedApps.untilStopped(draft.id, (stopped) =>
    enterAndStart(context, cluster, request, draft, {
      ...options,
      onExposure,
      signal: signal ? AbortSignal.any([signal, stopped]) : stopped,
    }),
  );
}

async function enterAndStart(
  context: ServingContext,
  cluster: Cluster,
  { plan, jobId, environment }: AppRequest,
  draft: Omit<AppRecord, 'jobId' | 'ownsJob' | 'createdAt'>,
  options: StartOptions & { onExposure: OnExposure },
): Promise<ReadyApp> {
  const { apps } = context;
  const note = (id: string, ownsJob: boolean): Promise<void> =>
    apps.add({ ...draft, jobId: id, ownsJob, createdAt: Date.now() });
  let entered: AppRecord | undefined;
  try {
    const attached = await (jobId === undefined
      ? attachToNewJob(context, cluster, plan, { ...options, onQueued: note })
      : attachToJob(context, cluster, { jobId, environment, plan, isForPorts: true }, options));
    if (jobId !== undefined) await note(attached.jobId, false);
    await apps.edit(draft.id, { alias: attached.alias });
    entered = await apps.find(draft.id);
    // Another window has stopped it.
    if (!entered) throw cancelled();
    return await context.servedApps.start(cluster, entered, options.onExposure, options);
  } catch (error) {
    const isUnwanted = options.signal?.aborted === true || hasKind(error, 'cancelled');
    // The job may have queued for hours, so the app starts in it once the cluster answers again.
    if (isInterruption(error) && !isUnwanted) await apps.edit(draft.id, { holder: undefined });
    else if ((await apps.forget(draft.id)) && entered)
      await context.quietly(releaseJob(context, cluster, entered));
    throw error;
  }
}

async function checkProgram(
  cluster: Cluster,
  { app, plan: { origin, recipe } }: AppRequest,
  { signal, report, onDoubt }: StartOptions,
): Promise<void> {
  if (origin && jobsOfPreset(await cluster.jobs.refresh(), origin)[0]) return;
  report?.('Looking at the environment');
  const problem = await lookForProgram(cluster, app, recipe, signal);
  if (problem === undefined) return;
  if (!onDoubt) throw lacking(app, problem);
  await onDoubt(problem);
}

/** Tells whether its job has ended with it. */
export async function stopApp(
  context: ServingContext,
  cluster: Cluster,
  app: AppRecord,
): Promise<{ hasEndedJob: boolean }> {
  await cluster.connect();
  // A job that can't be reached any more can still be cancelled.
  if (app.alias !== undefined && !(await endsItsJob(context, cluster, app)))
    await overLink(context, cluster, app, stop);
  await context.apps.forget(app.id);
  context.servedApps.close(app.id);
  return { hasEndedJob: await releaseJob(context, cluster, app) };
}

export async function endsItsJob(
  { allocations }: AppContext,
  cluster: Cluster,
  { ownsJob, jobId }: AppRecord,
): Promise<boolean> {
  const allocation = ownsJob ? await allocations.find(cluster, jobId) : undefined;
  return allocation !== undefined && !allocation.isShared;
}

export async function logOf(
  context: AppContext,
  cluster: Cluster,
  app: AppRecord,
): Promise<string> {
  await cluster.connect();
  return overLink(context, cluster, app, readLog);
}

async function overLink<T>(
  context: AppContext,
  cluster: Cluster,
  app: AppRecord,
  work: (link: Link, app: AppRecord) => Promise<T>,
): Promise<T> {
  const link = await linkTo(context, cluster, app);
  return work(link, app).finally(link.close);
}

/** The app as it is now, with a window that serves it. It doesn't log in. */
export async function reachApp(
  { apps, servedApps }: ServingContext,
  cluster: Cluster,
  id: string,
): Promise<ReadyApp> {
  const known = await apps.find(id);
  if (known && isReady(known)) await servedApps.takeUp(cluster, known);
  const app = await apps.find(id);
  if (app && isReady(app)) return app;
  throw app
    ? new HpcError('bad-input', `${titleOf(app)} doesn't answer yet.`, {
        nextStep: 'You will be told when it does.',
      })
    : hasEnded();
}

export function hasEnded(): HpcError {
  return new HpcError('job-ended', 'That app has ended.', { nextStep: 'Start it again.' });
}

/**
 * For a browser. It works once, and holds no lasting secret. With no `loopback` it has the app's own
 * name, under which no earlier owner of the port can have left anything in the browser.
 */
export function linkToOpen({ localPort, secret }: ReadyApp, loopback?: string): string {
  return `http://${loopback ?? ownNameOf(secret)}:${localPort}${ticketPath(secret)}`;
}

export function baseOf({ localPort }: ReadyApp): string {
  return `http://${LOOPBACK}:${localPort}/`;
}

/** For a program, or for pasting. It holds the secret. */
export function addressOf(app: ReadyApp): string {
  return `${baseOf(app)}?token=${app.secret}`;
}
