import * as path from 'node:path';
import * as v from 'valibot';
import { Emitter } from '../../base/emitter';
import { messageOf } from '../../base/errors';
import type { Log } from '../../base/log';
import { Store } from '../../base/store';
import type { Cluster } from '../../cluster/cluster';
import { namesOf } from '../../cluster/settings';
import type { RemoteCommand } from '../../remote/command';
import type { Account } from '../../slurm/account';
import {
  edfNames,
  factsSchema,
  nodeGroups,
  qosLimits,
  sbatchOptions,
  type ClusterFacts,
} from '../../slurm/facts';
import {
  defaultAccount,
  licenses,
  partitionRules,
  reservationNames,
  settings,
} from '../../slurm/rules';

const record = v.object({ cluster: v.string(), facts: factsSchema });

/** An entry that is pointed at another host is another cluster. */
function keyOf({ config }: Cluster, name = config.name): string {
  return `${name} ${config.host}`;
}

/** The sidebar's reading, if it has one. */
async function accountsOf({ accounts }: Cluster): Promise<ClusterFacts['accounts']> {
  const associations = await accounts.latest();
  return associations.map(({ account, qos }) => ({ account, qos }));
}

/** Each cluster's facts: read once per login, and kept on the laptop for when it is offline. */
export class KnownFacts {
  private readonly store: Store<v.InferOutput<typeof record>>;
  private readonly facts = new Map<string, ClusterFacts>();
  private readonly reads = new WeakMap<Account, Promise<void>>();
  private loading: Promise<void> | undefined;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(
    storageFolder: string,
    private readonly log: Log,
  ) {
    this.store = new Store(path.join(storageFolder, 'cluster-facts.json'), record);
  }

  /** What is known now. Anything newer is announced by `onDidChange`. It never logs in. */
  peek(cluster: Cluster): ClusterFacts | undefined {
    void this.get(cluster);
    return this.known(cluster);
  }

  /** Waits for what this login has to tell, if there is one. It never logs in either. */
  async get(cluster: Cluster): Promise<ClusterFacts | undefined> {
    await (this.loading ??= this.orLog(this.load()));
    const { connection } = cluster.snapshot;
    if (connection.status === 'connected') {
      const { account } = connection;
      if (!this.reads.has(account))
        this.reads.set(account, this.orLog(this.read(cluster, account)));
      await this.reads.get(account);
    }
    return this.known(cluster);
  }

  /** For a user's action. Logs in if need be, and reads the facts anew. */
  async refresh(cluster: Cluster): Promise<ClusterFacts | undefined> {
    const account = await cluster.connect();
    await cluster.accounts.tryRefresh();
    this.reads.delete(account);
    return this.get(cluster);
  }

  private known(cluster: Cluster): ClusterFacts | undefined {
    return namesOf(cluster.config)
      .map((name) => this.facts.get(keyOf(cluster, name)))
      .find(Boolean);
  }

  private async load(): Promise<void> {
    for (const { cluster, facts } of await this.store.read()) this.facts.set(cluster, facts);
    if (this.facts.size > 0) this.changes.fire();
  }

  private async read(cluster: Cluster, { user }: Account): Promise<void> {
    const key = keyOf(cluster);
    const before = this.known(cluster);
    // A slow accounting database should cost only the facts that come from it.
    const orKnown = async <T>(answer: Promise<T>, known: T): Promise<T> =>
      (await this.orLog(answer)) ?? known;
    const ask = <T>(command: RemoteCommand<T>, known: T): Promise<T> =>
      orKnown(cluster.run(command), known);
    // All are sent before any is awaited, so together they take one round trip.
    const answers = {
      nodeGroups: ask(nodeGroups(), before?.nodeGroups ?? []),
      accounts: orKnown(accountsOf(cluster), before?.accounts ?? []),
      qosLimits: ask(qosLimits(), before?.qosLimits ?? []),
      edfNames: ask(edfNames(), before?.edfNames ?? []),
      options: ask(sbatchOptions(), before?.options ?? []),
      settings: ask(settings(), before?.settings),
      partitions: ask(partitionRules(), before?.partitions),
      reservations: ask(reservationNames(), before?.reservations),
      licenses: ask(licenses(), before?.licenses),
      defaultAccount: ask(defaultAccount(user), before?.defaultAccount),
    };
    const entries = Object.entries(answers).map(async ([name, answer]) => [name, await answer]);
    const facts = v.parse(factsSchema, Object.fromEntries(await Promise.all(entries)));
    this.facts.set(key, facts);
    this.changes.fire();
    await this.store.update((records) => [
      ...records.filter((other) => other.cluster !== key),
      { cluster: key, facts },
    ]);
  }

  private async orLog<T>(work: Promise<T>): Promise<T | undefined> {
    return work.catch((error: unknown) => {
      this.log.warn(messageOf(error));
      return undefined;
    });
  }
}
