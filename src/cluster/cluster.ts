import { Emitter } from '../base/emitter';
import { hasKind, messageOf } from '../base/errors';
import type { Log } from '../base/log';
import { oneLine } from '../base/text';
import type { SiteProfile } from '../sites/profile';
import type { Account } from '../slurm/account';
import type { Job } from '../slurm/job';
import { sinfo, type Partition } from '../slurm/sinfo';
import { squeue } from '../slurm/squeue';
import { labelOf, type RemoteCommand, type Runner } from '../ssh/command';
import type { Transport } from '../ssh/transport';
import { df } from '../storage/df';
import type { Usage } from '../storage/usage';
import { Connection, type ConnectionState } from './connection';
import { Feed, type Reading } from './feed';
import { Poller } from './poller';
import type { ClusterConfig } from './settings';

const VISIBLE_POLL_MS = 30_000;
const HIDDEN_POLL_MS = 120_000;
const STORAGE_POLL_MS = 15 * 60_000;
/** A poll skips what something else has just read. */
const JUST_READ_MS = 2000;

export type Topic = 'jobs' | 'partitions' | 'storage';

/** All that a view needs to draw a cluster. */
export interface Snapshot {
  readonly config: ClusterConfig;
  readonly connection: ConnectionState;
  readonly jobs: Reading<Job[]>;
  readonly partitions: Reading<Partition[]>;
  readonly storage: Reading<Usage[]>;
}

export class Cluster implements Runner {
  readonly connection: Connection;
  readonly jobs = new Feed(async () => this.run(squeue((await this.account()).user)));
  readonly partitions = new Feed(() => this.run(sinfo()));
  readonly storage = new Feed(async () => [await this.run(df((await this.account()).home))]);
  private readonly poller = new Poller(
    () => this.poll(JUST_READ_MS),
    () => this.pollInterval(),
  );
  private watched: ReadonlySet<Topic> = new Set();
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(
    readonly config: ClusterConfig,
    readonly site: SiteProfile,
    transport: () => Transport,
    private readonly log: Log,
  ) {
    this.connection = new Connection(config.host, transport);
    this.connection.onDidChange(() => {
      const { state } = this.connection;
      if (state.status === 'failed') log.warn(`${config.name}: ${state.error.message}`);
      this.poller.reschedule();
    });
    for (const part of [this.connection, this.jobs, this.partitions, this.storage]) {
      part.onDidChange(() => this.changes.fire());
    }
  }

  get snapshot(): Snapshot {
    return {
      config: this.config,
      connection: this.connection.state,
      jobs: this.jobs.reading,
      partitions: this.partitions.reading,
      storage: this.storage.reading,
    };
  }

  /** Every user's action starts with this. Nothing else retries a refused login. */
  async connect(signal?: AbortSignal): Promise<Account> {
    return (await this.connection.connect(signal)).account;
  }

  async run<T>(command: RemoteCommand<T>, signal?: AbortSignal): Promise<T> {
    try {
      return await this.send(command, signal);
    } catch (error) {
      // A link that died while the laptop slept shows only when it is used.
      if (!hasKind(error, 'connection-lost')) throw error;
      return this.send(command, signal);
    }
  }

  /** Says which views are in sight. Those that came into sight are brought up to date. */
  watch(topics: ReadonlySet<Topic>): void {
    const hasMore = [...topics].some((topic) => !this.watched.has(topic));
    this.watched = topics;
    this.poller.reschedule();
    if (hasMore) void this.poll(VISIBLE_POLL_MS);
  }

  /** Reads everything anew. Failures show in the snapshot. */
  async refresh(): Promise<void> {
    const feeds = [this.jobs, this.partitions, this.storage];
    await Promise.all(feeds.map((feed) => feed.refreshIfOlderThan(0)));
  }

  /** Shows at once what the user's action did to the queue, and what follows from it soon after. */
  async followUp(): Promise<void> {
    this.poller.hurry();
    await this.jobs.refreshIfOlderThan(0);
  }

  /** For when the SSH settings have changed. */
  restart(): void {
    this.connection.reset();
    if (this.watched.size > 0) void this.poll(0);
  }

  dispose(): void {
    this.poller.dispose();
    this.connection.disconnect();
  }

  private async account(): Promise<Account> {
    return (await this.connection.resume()).account;
  }

  private async send<T>(command: RemoteCommand<T>, signal?: AbortSignal): Promise<T> {
    const { shell } = await this.connection.resume(signal);
    const startedAt = Date.now();
    const describe = (result: string): string =>
      oneLine(`${this.config.name}: ${labelOf(command)}: ${result} (${Date.now() - startedAt} ms)`);
    const output = await shell.request(command, signal).catch((error: unknown) => {
      this.log.warn(describe(messageOf(error)));
      throw error;
    });
    this.log.info(describe(`exit ${output.exitCode}`));
    return command.parse(output);
  }

  private async poll(maxAgeMs: number): Promise<void> {
    if (this.connection.state.status === 'disconnected') return;
    await Promise.all([
      this.jobs.refreshIfOlderThan(maxAgeMs),
      this.watched.has('partitions') && this.partitions.refreshIfOlderThan(maxAgeMs),
      this.watched.has('storage') && this.storage.refreshIfOlderThan(STORAGE_POLL_MS),
    ]);
  }

  private pollInterval(): number | undefined {
    const { status } = this.connection.state;
    if (status === 'disconnected') return undefined;
    if (this.watched.size > 0) return VISIBLE_POLL_MS;
    return status === 'idle' ? undefined : HIDDEN_POLL_MS;
  }
}
