import { randomUUID } from 'node:crypto';
import * as path from 'node:path';
import * as v from 'valibot';
import { removeDeadDrafts } from '../base/drafts';
import { messageOf } from '../base/errors';
import type { Log } from '../base/log';
import { Store } from '../base/store';
import { fingerprint } from '../base/text';
import type { LoginMeans } from '../cluster/authenticator';
import { Cluster } from '../cluster/cluster';
import { Clusters } from '../cluster/clusters';
import { firstJump } from '../cluster/jumpHost';
import { LoginHistory } from '../cluster/loginHistory';
import type { ClusterConfig } from '../cluster/settings';
import { chooseTransport } from '../cluster/transports';
import { findCertificate } from '../remote/certificate';
import { routeTo } from '../remote/config/effective';
import { OurConfig } from '../remote/config/ourConfig';
import type { Prompter } from '../remote/login';
import { Sites } from '../sites/sites';
import { Allocations } from './attach/allocations';
import { Attachments } from './attach/attachments';
import { AwaitedBuilds } from './images/awaitedBuilds';
import { JobEvents } from './jobs/history/events';
import { History } from './jobs/history/history';
import { removeEndedAliases } from './jobs/operations';
import { JobRecords, KEPT_RECORDS } from './jobs/records';
import { OwnFolders } from './runs/ownFolders';
import { Projects } from './runs/project/projects';
import type { Settings } from './shared/context';
import { QuotaWarnings } from './storage/warnings';
import { Submitter } from './submit/submitter';
import { Tokens, type Secrets } from './submit/tokens';

/** What the editor supplies. */
export interface Surroundings {
  readonly settings: Settings;
  readonly log: Log;
  readonly secrets: Secrets;
  readonly prompterFor: (cluster: string) => Prompter;
  /** For our records. */
  readonly storageFolder: string;
  /** For our SSH config file, key and sockets. */
  readonly sshFolder: string;
  /** The bundle that ssh runs for a prompt. */
  readonly askpassClient: string;
}

/** The parts of all features' contexts. It knows no editor, and creating it touches no file or host. */
export class Workbench {
  readonly clusters = new Clusters(
    (config) => this.createCluster(config),
    ({ site }) => this.sites.get(site),
  );
  readonly settings: Settings;
  readonly log: Log;
  readonly storageFolder: string;
  readonly sites: Sites;
  readonly sshConfig: OurConfig;
  readonly loginHistory: LoginHistory;
  readonly jobRecords: JobRecords;
  readonly quotaWarnings: QuotaWarnings;
  readonly history: History;
  readonly jobEvents: JobEvents;
  readonly submitter: Submitter;
  readonly projects: Projects;
  readonly ownFolders: OwnFolders;
  readonly tokens: Tokens;
  readonly allocations: Allocations;
  readonly attachments: Attachments;
  readonly builds: AwaitedBuilds;
  private readonly laptop: Store<string>;

  constructor(private readonly surroundings: Surroundings) {
    const { settings, log, storageFolder, sshFolder } = surroundings;
    this.settings = settings;
    this.log = log;
    this.storageFolder = storageFolder;
    this.sites = new Sites(path.join(storageFolder, 'sites'));
    this.sshConfig = new OurConfig(sshFolder, () => settings.ssh());
    this.allocations = new Allocations(sshFolder);
    this.attachments = new Attachments(this);
    this.loginHistory = new LoginHistory(storageFolder);
    this.jobRecords = new JobRecords(storageFolder);
    this.quotaWarnings = new QuotaWarnings(storageFolder);
    this.history = new History(path.join(storageFolder, 'history'), log);
    this.jobEvents = new JobEvents(storageFolder, this.history);
    this.submitter = new Submitter(storageFolder, this.jobRecords, this.allocations, log);
    this.projects = new Projects(storageFolder, () => this.laptopId());
    this.ownFolders = new OwnFolders(
      storageFolder,
      this.projects,
      this.jobRecords,
      this.submitter.attempts,
    );
    this.tokens = new Tokens(surroundings.secrets, () => this.laptopId());
    this.builds = new AwaitedBuilds(storageFolder);
    this.laptop = new Store(path.join(storageFolder, 'laptop.json'), v.string());
  }

  /** Random, since two laptops may have the same name and some editors have no machine id. */
  async laptopId(): Promise<string> {
    const [known] = await this.laptop.read();
    return known ?? (await this.laptop.update(([id = randomUUID()]) => [id])).join();
  }

  /** Takes up what the editor was doing when it closed or died. */
  async resume(): Promise<void> {
    // The stored versions are many, and have their drafts at the top.
    const enters = (folder: string): boolean =>
      path.dirname(folder) !== this.projects.versions.folder;
    await this.quietly(removeDeadDrafts(this.storageFolder, enters));
    await this.quietly(this.sshConfig.recover());
    const jobs = [
      await this.sshConfig.entries('job'),
      await this.allocations.all(),
      await this.submitter.attempts.all(),
      await this.builds.all(),
    ];
    const hosts = new Set(jobs.flat().map(({ host }) => host));
    const clusters = this.clusters.all.filter(({ config }) => hosts.has(config.host));
    await Promise.all(clusters.map((cluster) => cluster.poll(0)));
    await this.quietly(this.forgetOldVersions());
  }

  async quietly(work: Promise<unknown>): Promise<void> {
    await work.catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  dispose(): void {
    this.clusters.dispose();
  }

  /** A version goes with the last record of a job that ran it. */
  private async forgetOldVersions(): Promise<void> {
    const records = await this.jobRecords.all();
    if (records.length < KEPT_RECORDS) return;
    const origins = [...records, ...(await this.submitter.attempts.all())];
    await this.projects.versions.keepOnly(
      origins.flatMap(({ origin }) => origin?.run?.version ?? []),
    );
  }

  private createCluster(config: ClusterConfig): Cluster {
    const { settings, log, storageFolder, sshFolder, askpassClient } = this.surroundings;
    const { host, name, transport } = config;
    const isLocal = transport === 'local';
    const askpass = { folder: sshFolder, client: askpassClient };
    const loginTo = (target: string): LoginMeans => ({
      host: target,
      site: this.sites.get(config.site),
      history: this.loginHistory,
      prompter: this.surroundings.prompterFor(name),
      createTransport: () => chooseTransport({ ...config, host: target }, settings.ssh(), askpass),
      findCertificate: async () =>
        findCertificate(isLocal ? [] : await routeTo(settings.ssh(), target)),
    });
    const cluster = new Cluster(config, {
      ...loginTo(host),
      log,
      findJumpHost: async () => {
        const jump = isLocal ? undefined : firstJump(await routeTo(settings.ssh(), host));
        return jump === undefined ? undefined : loginTo(jump);
      },
      sharedFolder: path.join(storageFolder, 'readings', fingerprint(host, isLocal)),
    });
    cluster.jobs.onDidChange(() => {
      if (cluster.jobs.reading.error) return;
      void removeEndedAliases(this, cluster);
      void this.quietly(this.history.of(cluster).update());
      void this.quietly(this.attachments.follow(cluster));
      void this.quietly(this.submitter.settleAbandoned(cluster));
      // The reading may be another window's.
      if (cluster.connection.state.status !== 'connected') return;
      void this.quietly(this.builds.adopt(cluster));
      void this.quietly(this.ownFolders.pruneForgotten(cluster));
    });
    return cluster;
  }
}
