import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import * as v from 'valibot';
import { Emitter } from '../base/emitter';
import { ifExists, withLock, writeAtomically } from '../base/files';
import { Store } from '../base/store';
import { slug } from '../base/text';
import { effectiveConfig } from '../ssh/config/effective';
import { renderEntry } from '../ssh/config/entry';
import { listHosts } from '../ssh/config/hosts';
import { userConfigFile, type SshSettings } from '../ssh/sshProgram';

const aliasRecord = v.object({
  alias: v.string(),
  /** The cluster's host, which outlasts a change of its name. */
  host: v.string(),
  jobId: v.string(),
  node: v.string(),
  address: v.string(),
  port: v.number(),
  user: v.string(),
  hostKey: v.string(),
  ssh: v.string(),
  configFile: v.optional(v.string()),
  createdAt: v.number(),
});

/** An SSH alias that leads into a job. */
export type Alias = v.InferOutput<typeof aliasRecord>;

/** A name that only our file knows, which shows whether the user's config includes that file. */
const PROBE_HOST = 'hpc-workbench-include-check';
const HEADER = `# HPC Workbench rewrites this file. Put your own settings in your own SSH config.

Host *${PROBE_HOST}
  HostKeyAlias ${PROBE_HOST}
`;

/** Our SSH config file, with the known_hosts file and the records that both are made from. */
export class Aliases {
  readonly configFile: string;
  readonly keyFile: string;
  private readonly knownHostsFile: string;
  private readonly store: Store<Alias>;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(
    folder: string,
    private readonly settings: () => SshSettings,
  ) {
    this.configFile = path.join(folder, 'config');
    this.keyFile = path.join(folder, 'id_ed25519');
    this.knownHostsFile = path.join(folder, 'known_hosts');
    this.store = new Store(path.join(folder, 'aliases.json'), aliasRecord);
  }

  list(): Promise<Alias[]> {
    return this.store.read();
  }

  /** Asks ssh, since an Include may be a glob, be nested, or sit where it has no effect. */
  async isIncluded(): Promise<boolean> {
    await withLock(this.store.file, async () => {
      if (!(await ifExists(fs.stat(this.configFile)))) await this.render(await this.list());
    });
    return (await effectiveConfig(this.settings(), PROBE_HOST)).get('hostkeyalias') === PROBE_HOST;
  }

  /** Names the job `<cluster>-<node>`, and adds its id if the user or another job has that name. */
  async add(cluster: string, target: Omit<Alias, 'alias' | 'createdAt'>): Promise<string> {
    const usersHosts = await listHosts(userConfigFile(this.settings()), this.configFile);
    const plain = `${slug(cluster, 'cluster')}-${slug(target.node, 'node')}`;
    const isSameJob = (old: Alias): boolean =>
      old.host === target.host && old.jobId === target.jobId;
    let alias = plain;
    await this.update((records) => {
      const others = records.filter((old) => !isSameJob(old));
      const taken = new Set([...usersHosts, target.host, ...others.map((old) => old.alias)]);
      alias = records.find(isSameJob)?.alias ?? plain;
      while (taken.has(alias)) alias += `-${slug(target.jobId, 'job')}`;
      return [...others, { ...target, alias, createdAt: Date.now() }];
    });
    return alias;
  }

  async remove(shouldGo: (alias: Alias) => boolean): Promise<void> {
    if (!(await this.list()).some(shouldGo)) return;
    await this.update((records) => records.filter((record) => !shouldGo(record)));
  }

  private async update(change: (records: Alias[]) => Alias[]): Promise<void> {
    await this.store.update(async (old) => {
      const records = change(old);
      await this.render(records);
      return records;
    });
    this.changes.fire();
  }

  private async render(records: readonly Alias[]): Promise<void> {
    const entries = records.map((record) => this.entryFor(record));
    const keys = records.map((record) => `${hostKeyAlias(record)} ${record.hostKey}\n`);
    await writeAtomically(this.knownHostsFile, keys.join(''));
    // One line that ssh can't read would break it for every host of the user's.
    await writeAtomically(this.configFile, [HEADER, ...entries].join('\n'), (draft) =>
      effectiveConfig({ ...this.settings(), configFile: draft }, PROBE_HOST),
    );
  }

  private entryFor(record: Alias): string {
    const { alias, address, port, user, ssh, configFile, host } = record;
    const entry = {
      alias,
      hostName: address,
      port,
      user,
      hostKeyAlias: hostKeyAlias(record),
      identityFile: this.keyFile,
      knownHostsFile: this.knownHostsFile,
      proxy: { ssh, configFile, host },
    };
    return renderEntry(entry, process.platform);
  }
}

function hostKeyAlias({ alias, jobId }: Alias): string {
  return `${alias}.job-${slug(jobId, 'job')}`;
}
