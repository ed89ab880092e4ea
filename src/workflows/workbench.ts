import { randomUUID } from 'node:crypto';
import * as path from 'node:path';
import * as v from 'valibot';
import { Aliases } from '../attach/aliases';
import { messageOf } from '../base/errors';
import type { Log } from '../base/log';
import { Store } from '../base/store';
import { Cluster } from '../cluster/cluster';
import { Clusters } from '../cluster/clusters';
import type { ClusterConfig } from '../cluster/settings';
import { transportFor } from '../cluster/transports';
import { Sites } from '../sites/sites';
import type { SshSettings } from '../ssh/sshProgram';
import { JobRecords } from './jobRecords';
import { removeEndedAliases } from './jobs';
import { Submitter } from './submitter';

/** Each is read when it is needed, and throws if the user's value is malformed. */
export interface Settings {
  ssh(): SshSettings;
  manageConfig(): 'ask' | 'always' | 'never';
}

export interface Folders {
  /** For our records. */
  readonly storage: string;
  /** For our SSH config file and key. */
  readonly ssh: string;
}

/** All that the workflows share. It knows no editor, and creating it touches no file or host. */
export class Workbench {
  readonly clusters = new Clusters((config) => this.createCluster(config));
  readonly sites: Sites;
  readonly aliases: Aliases;
  readonly jobRecords: JobRecords;
  readonly submitter: Submitter;
  private readonly laptop: Store<string>;

  constructor(
    readonly settings: Settings,
    folders: Folders,
    readonly log: Log,
  ) {
    this.sites = new Sites(path.join(folders.storage, 'sites'));
    this.aliases = new Aliases(folders.ssh, () => settings.ssh());
    this.jobRecords = new JobRecords(folders.storage);
    this.submitter = new Submitter(folders.storage, this.jobRecords, log);
    this.laptop = new Store(path.join(folders.storage, 'laptop.json'), v.string());
  }

  /** Random, since two laptops may have the same name and some editors have no machine id. */
  async laptopId(): Promise<string> {
    const [known] = await this.laptop.read();
    return known ?? (await this.laptop.update(([id = randomUUID()]) => [id])).join();
  }

  /** Looks in on jobs that had an alias when the editor closed, since they may have ended. */
  async resume(): Promise<void> {
    const hosts = new Set((await this.aliases.list()).map(({ host }) => host));
    const clusters = this.clusters.all.filter(({ config }) => hosts.has(config.host));
    await Promise.all(clusters.map((cluster) => cluster.jobs.refreshIfOlderThan(60_000)));
  }

  /** For background work, whose failure is worth a line in the log and no more. */
  async quietly(work: Promise<unknown>): Promise<void> {
    await work.catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  dispose(): void {
    this.clusters.dispose();
  }

  private createCluster(config: ClusterConfig): Cluster {
    const site = this.sites.get(config.site);
    const cluster = new Cluster(
      config,
      site,
      () => transportFor(config, this.settings.ssh()),
      this.log,
    );
    cluster.jobs.onDidChange(() => {
      if (cluster.jobs.reading.error) return;
      void removeEndedAliases(this, cluster);
      void this.quietly(this.submitter.settleAbandoned(cluster));
    });
    return cluster;
  }
}
