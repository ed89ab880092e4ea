import * as path from 'node:path';
import * as v from 'valibot';
import { oneAtATime, type TakeTurn } from '../../base/async';
import { Store } from '../../base/store';
import { fingerprint, slug } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import type { Account } from '../../slurm/account';
import { inOurFolder } from '../remoteFolder';

const mapping = v.object({ host: v.string(), uri: v.string(), folder: v.string() });

/** A folder in the editor's world. */
export interface LocalFolder {
  readonly name: string;
  readonly uri: string;
}

/** Which folder on a cluster each local folder is sent to. No workspace can choose it. */
export class Projects {
  private readonly chosen: Store<v.InferOutput<typeof mapping>>;
  private readonly turns = new Map<string, TakeTurn>();

  constructor(
    private readonly storageFolder: string,
    private readonly laptopId: () => Promise<string>,
  ) {
    this.chosen = new Store(path.join(storageFolder, 'projects.json'), mapping);
  }

  async folderOf(cluster: Cluster, account: Account, local: LocalFolder): Promise<string> {
    const chosen = (await this.chosen.read()).find(
      ({ host, uri }) => host === cluster.config.host && uri === local.uri,
    );
    return chosen?.folder ?? inOurFolder(account, 'projects', await this.nameOf(local));
  }

  /** It differs for each laptop and each local folder. */
  async nameOf({ name, uri }: LocalFolder): Promise<string> {
    return `${slug(name, 'project')}-${fingerprint(await this.laptopId(), uri)}`;
  }

  /** With no `folder`, it goes back to the default. */
  async map(cluster: Cluster, { uri }: LocalFolder, folder: string | undefined): Promise<void> {
    const { host } = cluster.config;
    await this.chosen.update((mappings) => [
      ...mappings.filter((other) => other.host !== host || other.uri !== uri),
      ...(folder === undefined ? [] : [{ host, uri, folder }]),
    ]);
  }

  /** Where we note what was sent from a local folder to a folder on the cluster. */
  ledgerFile(cluster: Cluster, { uri }: LocalFolder, folder: string): string {
    const name = fingerprint(cluster.config.host, uri, folder);
    return path.join(this.storageFolder, 'sent', `${name}.json`);
  }

  /** One at a time, so that each submit sees the job whose files it may be about to change. */
  inTurn<T>(cluster: Cluster, { uri }: LocalFolder, work: () => Promise<T>): Promise<T> {
    const key = fingerprint(cluster.config.host, uri);
    const takeTurn = this.turns.get(key) ?? oneAtATime();
    this.turns.set(key, takeTurn);
    return takeTurn(work);
  }
}
