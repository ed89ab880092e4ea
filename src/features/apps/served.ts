// The apps that this window serves. Each has a gate that stays, and a link that comes and goes.
import { oneAtATime } from '../../base/async';
import { Emitter } from '../../base/emitter';
import { cancelled, hasKind, toHpcError, type HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { silenceIn } from '../../cluster/queue';
import { findJob, isOver } from '../../slurm/job';
import { isInterruption } from '../attach/attach';
import type { Progress } from '../shared/dialogs';
import type { AppContext } from './context';
import { openGate, type Behind, type Door, type Gate } from './gate/gate';
import { newSecret } from './gate/keys';
import { entryOf, linkTo, releaseJob } from './jobs';
import { isKept, noKeeper, startKeeper } from './keeper/client';
import type { Kept } from './keeper/protocol';
import { endingOf, headersFor, launch, refuseExposure, untilReady } from './launch';
import type { OnExposure } from './launch';
import { hold, stop, type Hold } from './onNode';
import { isHeld, isReady, type AppRecord, type ReadyApp } from './records';
import { ownRow, titleOf } from './table';

/** What befell an app while no command was at work on it. */
export interface AppNews {
  readonly app: AppRecord;
  readonly what: 'ready' | 'moved' | 'ended' | HpcError;
}

interface Served {
  app: AppRecord;
  readonly cluster: Cluster;
  gate?: Gate;
  held?: Promise<Hold>;
}

/** The statuses of one that went with its job, or by Stop. */
const NO_NEWS = ['', 'stopped', '143'];
/** Well within the time for which a keeper lets a request wait. */
const STAND_BY_MS = 2000;

export class ServedApps {
  private readonly served = new Map<string, Served>();
  private readonly news = new Emitter<AppNews>();
  readonly onNews = this.news.event;
  private readonly awaited = new Map<string, AbortController>();
  private readonly standingBy = new Set<string>();
  private readonly inTurn = oneAtATime();
  private isDisposed = false;

  constructor(private readonly context: AppContext) {}

  /** For an app that this window holds, in a job that has been entered. A failure leaves nothing running. */
  async start(
    cluster: Cluster,
    given: AppRecord,
    onExposure: OnExposure,
    progress: Progress = {},
  ): Promise<ReadyApp> {
    const { context } = this;
    const link = await linkTo(context, cluster, given, progress.signal);
    const served: Served = { app: given, cluster };
    this.served.set(given.id, served);
    try {
      served.app = await launch(context, link, given, onExposure);
      const held = await (served.held = hold(link, served.app));
      await untilReady(held, served.app, progress);
      held.noteUse();
      const opened = await this.openNewGate(served, served.app.secret);
      if (!(await context.apps.edit(given.id, opened))) throw cancelled();
      const app = { ...served.app, ...opened };
      served.app = app;
      this.watch(served, held);
      return app;
    } catch (error) {
      if (!hasKind(error, 'connection-lost')) await context.quietly(stop(link, given));
      link.close();
      this.drop(served);
      throw error;
    }
  }

  /** Takes up what no window serves, and lets go of what has ended. Call it with each reading of the queue. */
  async follow(cluster: Cluster): Promise<void> {
    const { apps } = this.context;
    const { last, error } = cluster.jobs.reading;
    if (last && !error) {
      const isLive = ({ jobId }: AppRecord): boolean => {
        const job = findJob(last.value, jobId);
        return job ? !isOver(job) : Boolean(silenceIn(last, jobId));
      };
      // A newer one may be in a job that this reading is too old to show.
      await apps.remove(cluster, (old) => old.createdAt < last.at && !isLive(old));
    }
    const before = [...this.served.values()];
    const all = await apps.all();
    for (const served of before) if (!all.some(({ id }) => id === served.app.id)) this.drop(served);
    const own = all.filter(({ host }) => host === cluster.config.host);
    await Promise.all(own.map((app) => this.keepUp(cluster, app)));
  }

  /** Afterwards a window serves the app, on a port that has never been free since the app got it. */
  takeUp(cluster: Cluster, { id }: AppRecord): Promise<void> {
    const { apps } = this.context;
    return this.inTurn(async () => {
      const app = await apps.find(id);
      if (this.isDisposed || !app || !isReady(app)) return;
      const { keeper } = app;
      // After a restart of the computer, any process may have the id of its holder.
      if (!keeper || !(await isKept(keeper))) await this.move(cluster, app);
      else if (await apps.claim(id)) await this.reopen(cluster, { ...app, keeper });
    });
  }

  /** Runs the start of an app with a signal that `close` aborts. */
  async untilStopped<T>(id: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const stopping = new AbortController();
    this.awaited.set(id, stopping);
    return work(stopping.signal).finally(() => this.awaited.delete(id));
  }

  close(id: string): void {
    this.awaited.get(id)?.abort();
    const served = this.served.get(id);
    if (served) this.drop(served);
  }

  /** The apps run on, and the next window takes them up. */
  dispose(): void {
    this.isDisposed = true;
    for (const served of this.served.values()) {
      this.drop(served);
      void this.context.quietly(this.context.apps.edit(served.app.id, { holder: undefined }));
    }
  }

  private async keepUp(cluster: Cluster, app: AppRecord): Promise<void> {
    const { context } = this;
    const entry = await entryOf(context, cluster, app);
    if (!entry && app.alias !== undefined) {
      // Its job was detached. A link that is up still leads there.
      const held = await this.served.get(app.id)?.held?.catch(() => undefined);
      if (held) await context.quietly(stop(held.link, app));
      await context.apps.forget(app.id);
      this.close(app.id);
      return;
    }
    if (isReady(app)) await this.takeUp(cluster, app);
    this.standBy(app.id);
    if (!entry || this.isDisposed || cluster.connection.state.status !== 'connected') return;
    const served = this.served.get(app.id);
    if (served?.gate) await this.reach(served);
    else if (!isReady(app) && (await context.apps.claim(app.id)))
      await this.startLate(cluster, { ...app, alias: entry.alias });
  }

  /** The window that serves an app may close, and our next reading of the queue be minutes away. */
  private standBy(id: string): void {
    if (this.isDisposed || this.served.has(id) || this.standingBy.has(id)) return;
    const { context } = this;
    const look = async (): Promise<void> => {
      this.standingBy.delete(id);
      const app = await context.apps.find(id);
      const cluster = context.clusters.all.find(({ config }) => config.host === app?.host);
      if (!app || !cluster) return;
      if (!isHeld(app)) await this.takeUp(cluster, app);
      this.standBy(id);
    };
    this.standingBy.add(id);
    setTimeout(() => void context.quietly(look()), STAND_BY_MS).unref();
  }

  /** For one whose window was closed, or lost its connection, before the app answered. */
  private async startLate(cluster: Cluster, app: AppRecord): Promise<void> {
    const { context } = this;
    try {
      await context.apps.edit(app.id, { alias: app.alias });
      this.news.fire({ app: await this.start(cluster, app, refuseExposure(app)), what: 'ready' });
    } catch (error) {
      if (isInterruption(error)) await context.apps.edit(app.id, { holder: undefined });
      else await this.end(cluster, app, toHpcError(error));
    }
  }

  private async reopen(cluster: Cluster, app: ReadyApp & Kept): Promise<void> {
    const served = this.serveAnew(cluster, app);
    if (!(await this.open(served, app))) await this.move(cluster, app);
  }

  /** Whoever has had the port may have been sent the secret, or have left a page in the browser. */
  private async move(cluster: Cluster, app: ReadyApp): Promise<void> {
    const served = this.serveAnew(cluster, app);
    const secret = newSecret();
    try {
      const moved = { secret, ...(await this.openNewGate(served, secret)) };
      served.app = { ...app, ...moved };
      if (await this.context.apps.move(app, moved))
        this.news.fire({ app: served.app, what: 'moved' });
      else this.drop(served);
    } catch (error) {
      this.drop(served);
      throw error;
    }
  }

  /** A link that is up stays so. */
  private serveAnew(cluster: Cluster, app: AppRecord): Served {
    const served = this.served.get(app.id) ?? { app, cluster };
    const { gate } = served;
    served.gate = undefined;
    gate?.close();
    this.served.set(app.id, served);
    return served;
  }

  private async openNewGate(served: Served, secret: string): Promise<Kept> {
    const kept = await startKeeper(this.context.portKeeper, this.context.apps.file);
    if (await this.open(served, { ...served.app, ...kept, secret })) return kept;
    throw noKeeper("It doesn't answer.");
  }

  /** False if the keeper has gone. */
  private async open(served: Served, door: Door): Promise<boolean> {
    const gate = await openGate(door, this.behind(served));
    if (!gate) return false;
    served.gate = gate;
    const isWanted = (): boolean =>
      !this.isDisposed && this.served.get(served.app.id)?.gate === gate;
    if (!isWanted()) gate.close();
    const openAgain = (): Promise<void> =>
      this.inTurn(async () => {
        if (!isWanted()) return;
        const app = await this.context.apps.find(served.app.id);
        if (app && !isReady(app)) return;
        // Another window may have moved or stopped it already.
        if (app?.secret === door.secret) await this.move(served.cluster, app);
        else this.drop(served);
      });
    void gate.ended.then(() => this.context.quietly(openAgain()));
    return true;
  }

  private behind(served: Served): Behind {
    return {
      connect: async () => (await this.reach(served)).connect(),
      headers: headersFor(served.app),
      usedAt: ownRow(served.app.name)?.usedAt,
      noteUse: () => void served.held?.then(({ noteUse }) => noteUse(), ignore),
    };
  }

  private reach(served: Served): Promise<Hold> {
    served.held ??= this.relink(served).catch((error: unknown) => {
      served.held = undefined;
      throw error;
    });
    return served.held;
  }

  private async relink(served: Served): Promise<Hold> {
    const link = await linkTo(this.context, served.cluster, served.app);
    const held = await hold(link, served.app).catch((error: unknown) => {
      link.close();
      throw error;
    });
    this.watch(served, held);
    return held;
  }

  private watch(served: Served, { link, ended }: Hold): void {
    const { app, cluster } = served;
    void link.closed.then(() => (served.held = undefined));
    const ending = ended.then(async (status) => {
      const summary = `${titleOf(app)} in job ${app.jobId} has ended with exit code ${status}.`;
      const isFailure = status !== '0' && !NO_NEWS.includes(status);
      const failure = isFailure ? await endingOf(link, app, summary) : undefined;
      this.drop(served);
      // Whoever stops it sees to the rest.
      if (status !== 'stopped') await this.end(cluster, app, status === '0' ? 'ended' : failure);
    });
    void ending.catch((error: unknown) => this.context.log.warn(toHpcError(error).message));
  }

  private async end(cluster: Cluster, app: AppRecord, what?: AppNews['what']): Promise<void> {
    if (!(await this.context.apps.forget(app.id))) return;
    if (what) this.news.fire({ app, what });
    await releaseJob(this.context, cluster, app);
  }

  private drop(served: Served): void {
    this.served.delete(served.app.id);
    served.gate?.close();
    void served.held?.then(({ link }) => link.close(), ignore);
  }
}

/** Whoever waited for the link has its error. */
function ignore(): undefined {
  return undefined;
}
