import * as path from 'node:path';
import { Emitter } from '../base/emitter';
import { toHpcError, type HpcError } from '../base/errors';
import type { Log } from '../base/log';
import type { Certificate } from '../remote/certificate';
import type { RemoteCommand, Request } from '../remote/command';
import type { SiteProfile } from '../sites/profile';
import type { Account } from '../slurm/account';
import { associations, type Association } from '../slurm/associations';
import type { Job } from '../slurm/job';
import { sinfo, type Partition } from '../slurm/sinfo';
import { readStanding, type Standing } from '../slurm/standing';
import { Authenticator, type LoginMeans } from './authenticator';
import type { ClusterChoices } from './clusterChoices';
import { Connection, type ConnectionState } from './connection';
import { Feed, type Found, type Reading } from './feed';
import { findImages } from './findImages';
import type { HostSite } from './hostSite';
import { JumpHost } from './jumpHost';
import type { LoginHistory } from './loginHistory';
import { Poller, pollInterval } from './poller';
import { Queue } from './queue';
import { Runner } from './runner';
import type { ClusterConfig } from './settings';
import { SharedReading } from './sharedReading';
import { areasOf } from './storage/areas';
import type { Image } from './storage/images';
import { surveyStorage } from './storage/survey';
import type { Usage } from './storage/usage';

const STORAGE_MAX_AGE_MS = 15 * 60_000;
/** Windows that connect together share one reading. */
const STORAGE_AT_LOGIN_MAX_AGE_MS = 30_000;
const ACCOUNTS_MAX_AGE_MS = 60 * 60_000;
const STANDING_MAX_AGE_MS = 30 * 60_000;

export type Topic = 'jobs' | 'partitions' | 'storage' | 'images';

/** All that a view needs to draw a cluster. */
export interface Snapshot {
  readonly config: ClusterConfig;
  readonly site: SiteProfile;
  readonly connection: ConnectionState;
  readonly certificate: Certificate | undefined;
  readonly jobs: Reading<Job>;
  readonly partitions: Reading<Partition>;
  readonly accounts: Reading<Association>;
  readonly standing: Reading<Standing>;
  readonly storage: Reading<Usage>;
  readonly images: Reading<Image>;
}

export interface ClusterMeans extends LoginMeans {
  /** Where every window keeps its readings of this cluster. */
  readonly sharedFolder: string;
  readonly log: Log;
  /** For a host with no views: nothing is read until someone asks for it. */
  readonly isOnDemand?: boolean;
  readonly choices: ClusterChoices;
  readonly recentJobs: () => Promise<readonly string[]>;
  readonly findJumpHost: () => Promise<LoginMeans | undefined>;
}

export class Cluster {
  readonly hostSite: HostSite;
  readonly connection: Connection;
  readonly jumpHost: JumpHost;
  readonly queue: Queue;
  readonly jobs: Feed<Job>;
  readonly partitions: Feed<Partition>;
  readonly accounts: Feed<Association>;
  readonly standing: Feed<Standing>;
  readonly storage: Feed<Usage>;
  readonly images: Feed<Image>;
  private readonly runner: Runner;
  private readonly poller = new Poller(
    (maxAgeMs) => this.poll(maxAgeMs),
    () => {
      if (this.means.isOnDemand) return undefined;
      const { state, failures } = this.connection;
      return pollInterval({ site: this.site, isVisible: this.watched.size > 0, state, failures });
    },
  );
  private watched: ReadonlySet<Topic> = new Set();
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(
    readonly config: ClusterConfig,
    private readonly means: ClusterMeans,
  ) {
    this.hostSite = means.site;
    this.hostSite.onDidChange(() => this.changes.fire());
    this.connection = new Connection(config.host, new Authenticator(means), means.site);
    this.connection.onDidChange(() => this.connectionChanged());
    this.runner = new Runner(config.name, this.connection, means.log, (account, run) =>
      means.choices.of(config.host, account, run),
    );
    this.queue = new Queue(
      (command) => this.run(command),
      () => this.runner.choices(),
      means.recentJobs,
    );
    this.jobs = this.createFeed('jobs', async (account) =>
      this.queue.read(account, await this.jobs.lastKnown()),
    );
    this.partitions = this.createFeed('partitions', () => this.run(sinfo()));
    this.accounts = this.createFeed('accounts', ({ user }) => this.run(associations(user)));
    this.standing = this.createFeed('standing', async ({ user }) => [
      await readStanding((command) => this.run(command), user),
    ]);
    this.jumpHost = new JumpHost(means.findJumpHost);
    this.storage = this.createFeed('storage', (account) =>
      surveyStorage(this.site, account, { login: this, jump: this.jumpHost }),
    );
    this.images = this.createFeed('images', async (account) =>
      findImages((look) => this.run(look), areasOf(await this.storage.latest()), account),
    );
    this.jobs.onDidChange(() => this.jobsChanged());
  }

  get site(): SiteProfile {
    return this.hostSite.current;
  }

  get loginHistory(): LoginHistory {
    return this.means.history;
  }

  get snapshot(): Snapshot {
    return {
      config: this.config,
      site: this.site,
      connection: this.connection.state,
      certificate: this.connection.authenticator.certificate,
      jobs: this.jobs.reading,
      partitions: this.partitions.reading,
      accounts: this.accounts.reading,
      standing: this.standing.reading,
      storage: this.storage.reading,
      images: this.images.reading,
    };
  }

  /** The snapshot, with the last known jobs and quotas until there are new ones. Only to be drawn. */
  get shown(): Snapshot {
    return {
      ...this.snapshot,
      jobs: this.jobs.shown(this.staleAfterMs),
      storage: this.storage.shown(STORAGE_MAX_AGE_MS),
    };
  }

  /** Every user's action starts with this. Nothing else prompts, or retries a refused login. */
  async connect(signal?: AbortSignal): Promise<Account> {
    return (await this.connection.connect(signal)).account;
  }

  run<T>(command: RemoteCommand<T>, signal?: AbortSignal): Promise<T> {
    return this.runner.run(command, signal);
  }

  /** For a call about a job that doesn't go through `run`: leads it to that job's Slurm cluster. */
  async route(request: Request): Promise<Request> {
    return (await this.runner.choices()).route(request);
  }

  /** Says which views are in sight. Those that came into sight are brought up to date. */
  watch(topics: ReadonlySet<Topic>): void {
    const hasMore = [...topics].some((topic) => !this.watched.has(topic));
    this.watched = topics;
    this.poller.reschedule();
    if (hasMore) void this.poll();
  }

  /** Reads what is older than `maxAgeMs`, unless another window is doing so. Never prompts. */
  async poll(maxAgeMs = this.site.slurm.pollSeconds * 1000): Promise<void> {
    if (this.connection.state.status === 'disconnected') return;
    try {
      await this.connection.resume();
    } catch (error) {
      // With no login of our own, another window's answer is the best to be had, even a late one.
      await Promise.all(this.feeds.map((feed) => feed.adopt()));
      for (const feed of [this.jobs, this.partitions])
        feed.markStale(toHpcError(error), this.staleAfterMs);
      this.storage.markStale(toHpcError(error), STORAGE_MAX_AGE_MS);
      this.changes.fire();
      return;
    }
    await Promise.all([this.jobs.poll(maxAgeMs), this.pollTheRest(maxAgeMs)]);
  }

  /** Reads everything anew. Failures show in the snapshot. */
  async refresh(): Promise<void> {
    // Looking for images is work for the file systems, so it waits for someone to look.
    const feeds = this.feeds.filter((feed) => feed !== this.images || this.watched.has('images'));
    await Promise.all(feeds.map((feed) => feed.tryRefresh()));
  }

  /** Shows at once what the user's action did to the queue, and what follows from it soon after. */
  async followUp(): Promise<void> {
    this.poller.hurry();
    await this.jobs.tryRefresh();
  }

  /** Resolves once its commands have their answers, and other windows have its readings. */
  async idle(): Promise<void> {
    await this.runner.underWay.ended();
    await Promise.all(this.feeds.map((feed) => feed.untilShared()));
  }

  /** For when the SSH settings or config have changed. */
  restart(): void {
    this.connection.reset();
    if (this.watched.size > 0) void this.poll(0);
  }

  /** Whatever still uses it fails with `reason`. */
  dispose(reason?: HpcError): void {
    this.poller.dispose();
    this.connection.dispose(reason);
    for (const feed of this.feeds) feed.dispose();
  }

  private async pollTheRest(maxAgeMs: number): Promise<void> {
    await Promise.all([
      this.watched.has('partitions') && this.partitions.poll(maxAgeMs),
      this.watched.has('partitions') && this.accounts.poll(ACCOUNTS_MAX_AGE_MS),
      this.watched.has('partitions') && this.standing.poll(STANDING_MAX_AGE_MS),
      this.storage.poll(STORAGE_MAX_AGE_MS),
      this.watched.has('images') && this.images.poll(STORAGE_MAX_AGE_MS),
      this.connection.authenticator.readCertificate().catch(() => undefined),
    ]);
    this.changes.fire();
  }

  /** A new reading of the queue, from any window and for any reason, stands in for a poll. */
  private jobsChanged(): void {
    if (this.means.isOnDemand) return;
    if (this.connection.state.status !== 'connected' || this.jobs.reading.error) return;
    this.poller.restart();
    void this.pollTheRest(this.site.slurm.pollSeconds * 1000);
  }

  private get staleAfterMs(): number {
    return 2 * this.site.slurm.pollSeconds * 1000;
  }

  private get feeds(): Pick<
    Feed<unknown>,
    'tryRefresh' | 'adopt' | 'markStale' | 'untilShared' | 'dispose'
  >[] {
    return [this.jobs, this.partitions, this.accounts, this.standing, this.storage, this.images];
  }

  private createFeed<T>(name: string, read: (account: Account) => Promise<Found<T>>): Feed<T> {
    const shared = new SharedReading<T>(path.join(this.means.sharedFolder, `${name}.json`));
    const feed = new Feed(
      async () => read((await this.connection.resume()).account),
      shared,
      () => this.connection.state.status === 'connected',
    );
    feed.onDidChange(() => this.changes.fire());
    return feed;
  }

  private connectionChanged(): void {
    const { state } = this.connection;
    if (state.status === 'failed') {
      this.means.log.warn(`${this.config.name}: ${state.error.message}`);
      for (const feed of this.feeds) feed.markStale(state.error);
    } else this.means.log.info(`${this.config.name}: ${state.status}`);
    this.poller.restart();
    this.changes.fire();
    // A process with no session may ask us for the queue.
    if (state.status === 'connected') this.jobs.watchOtherWindows();
    if (this.means.isOnDemand) return;
    if (state.status === 'connected') void this.storage.poll(STORAGE_AT_LOGIN_MAX_AGE_MS);
    // What went stale with the last connection need not wait for the next poll.
    if (state.status === 'connected' && this.watched.size > 0) void this.poll();
  }
}
