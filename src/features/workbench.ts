import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import * as path from 'node:path';
import * as v from 'valibot';
import { UnderWay } from '../base/async';
import { messageOf } from '../base/errors';
import type { Log } from '../base/log';
import { Store } from '../base/store';
import { fingerprint } from '../base/text';
import type { LoginMeans } from '../cluster/authenticator';
import { Cluster } from '../cluster/cluster';
import { ClusterChoices } from '../cluster/clusterChoices';
import { Clusters } from '../cluster/clusters';
import { HostSite } from '../cluster/hostSite';
import { firstJump } from '../cluster/jumpHost';
import { LoginHistory } from '../cluster/loginHistory';
import type { ClusterConfig } from '../cluster/settings';
import { chooseTransport } from '../cluster/transports';
import { findCertificate } from '../remote/certificate';
import { routeTo } from '../remote/config/effective';
import { OurConfig } from '../remote/config/ourConfig';
import type { Prompter } from '../remote/login';
import { Sites } from '../sites/sites';
import { AgentLedger } from './agents/ledger';
import { AppRecords } from './apps/records';
import { ServedApps } from './apps/served';
import { Allocations } from './attach/allocations';
import { Attachments } from './attach/attachments';
import { Forwards } from './attach/forwards';
import { Replaced } from './edits/replaced';
import { Workplaces } from './edits/workplaces';
import { Chains } from './experiments/chains';
import { AwaitedBuilds } from './images/awaitedBuilds';
import { JobEvents } from './jobs/history/events';
import { History } from './jobs/history/history';
import { JobRecords } from './jobs/records';
import { OwnFolders } from './runs/ownFolders';
import { Projects } from './runs/project/projects';
import type { Settings } from './shared/context';
import { QuotaWarnings } from './storage/warnings';
import { AgreedTokens } from './submit/agreedTokens';
import { Submitter } from './submit/submitter';
import { Tokens, type Secrets } from './submit/tokens';

/** What a host supplies. */
export interface Surroundings {
  readonly settings: Settings;
  readonly log: Log;
  readonly secrets: Secrets;
  /** Undefined where nobody can be asked. */
  readonly prompterFor: (cluster: string) => Prompter | undefined;
  /** For a host with no views, which never polls by itself. */
  readonly isOnDemand?: boolean;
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
  readonly clusterChoices: ClusterChoices;
  readonly jobRecords: JobRecords;
  readonly quotaWarnings: QuotaWarnings;
  readonly history: History;
  readonly jobEvents: JobEvents;
  readonly submitter: Submitter;
  readonly projects: Projects;
  readonly ownFolders: OwnFolders;
  readonly workplaces: Workplaces;
  readonly replaced: Replaced;
  readonly tokens: Tokens;
  readonly allocations: Allocations;
  readonly attachments: Attachments;
  readonly forwards: Forwards;
  readonly apps: AppRecords;
  readonly portKeeper: string;
  readonly servedApps = new ServedApps(this);
  readonly builds: AwaitedBuilds;
  readonly agreedTokens: AgreedTokens;
  readonly chains: Chains;
  readonly agentLedger: AgentLedger;
  private readonly laptop: Store<string>;
  private readonly chores = new UnderWay();

  constructor(private readonly surroundings: Surroundings) {
    const { settings, log, storageFolder, sshFolder } = surroundings;
    this.settings = settings;
    this.log = log;
    this.storageFolder = storageFolder;
    this.sites = new Sites(path.join(storageFolder, 'sites'));
    const bundles = path.dirname(surroundings.askpassClient);
    this.sshConfig = new OurConfig(sshFolder, () => settings.ssh(), bundles);
    this.allocations = new Allocations(sshFolder);
    this.attachments = new Attachments(this);
    this.forwards = new Forwards(sshFolder);
    this.apps = new AppRecords(sshFolder);
    this.portKeeper = path.resolve(bundles, 'port-keeper.js');
    this.loginHistory = new LoginHistory(storageFolder);
    this.clusterChoices = new ClusterChoices(storageFolder);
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
    this.workplaces = new Workplaces(storageFolder);
    this.replaced = new Replaced(storageFolder);
    this.tokens = new Tokens(surroundings.secrets, () => this.laptopId());
    this.builds = new AwaitedBuilds(storageFolder);
    this.agreedTokens = new AgreedTokens(storageFolder);
    this.chains = new Chains(storageFolder);
    this.agentLedger = new AgentLedger(sshFolder);
    this.submitter.onDidSettle((one) => void this.quietly(this.agentLedger.noteOutcome(one)));
    this.laptop = new Store(path.join(storageFolder, 'laptop.json'), v.string());
  }

  /** Random, since two laptops may have the same name and some editors have no machine id. */
  async laptopId(): Promise<string> {
    const [known] = await this.laptop.read();
    return known ?? (await this.laptop.update(([id = randomUUID()]) => [id])).join();
  }

  async quietly(work: Promise<unknown>): Promise<void> {
    await this.chores.add(work).catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  /** For a host that exits: resolves once the work that no user waited for is done. */
  async idle(): Promise<void> {
    await this.chores.ended();
    await Promise.all(this.clusters.all.map((cluster) => cluster.idle()));
  }

  dispose(): void {
    this.servedApps.dispose();
    this.clusters.dispose();
  }

  private createCluster(config: ClusterConfig): Cluster {
    const { settings, log, storageFolder, sshFolder, askpassClient } = this.surroundings;
    const { host, name, transport } = config;
    const isLocal = transport === 'local';
    const askpass = { folder: sshFolder, client: askpassClient };
    const site = new HostSite(this.sites.get(config.site), config, async () =>
      isLocal ? hostname() : (await routeTo(settings.ssh(), host)).at(-1)?.get('hostname'),
    );
    // Files are checked against the host's rules with no login, too.
    void this.quietly(site.refresh());
    const loginTo = (target: string): LoginMeans => ({
      host: target,
      site,
      history: this.loginHistory,
      prompter: this.surroundings.prompterFor(name),
      async createTransport() {
        await site.refresh();
        return chooseTransport({ ...config, host: target }, settings.ssh(), askpass);
      },
      findCertificate: async () =>
        findCertificate(isLocal ? [] : await routeTo(settings.ssh(), target)),
    });
    return new Cluster(config, {
      ...loginTo(host),
      log,
      isOnDemand: this.surroundings.isOnDemand,
      choices: this.clusterChoices,
      // A damaged file must not hide the queue.
      recentJobs: () => this.jobRecords.recentOn(host).catch(() => []),
      findJumpHost: async () => {
        const jump = isLocal ? undefined : firstJump(await routeTo(settings.ssh(), host));
        return jump === undefined ? undefined : loginTo(jump);
      },
      sharedFolder: path.join(storageFolder, 'readings', fingerprint(host, isLocal)),
    });
  }
}
