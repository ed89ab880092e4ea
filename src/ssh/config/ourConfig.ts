import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { Emitter } from '../../base/emitter';
import { ifExists, withLock, writeAtomically } from '../../base/files';
import { Store } from '../../base/store';
import { userConfigFile, type SshSettings } from '../sshProgram';
import { settingsOf } from './effective';
import { entrySchema, type Entry } from './entry';
import { knownHostsIn } from './ourFiles';
import { namedHosts, readConfig } from './read';
import { renderEntry, renderKnownHost } from './render';

/** A name that only our file knows, which shows whether the user's config includes that file. */
const PROBE_HOST = 'hpc-workbench-include-check';
const HEADER = `# HPC Workbench rewrites this file. Put your own settings in your own SSH config.

Host *${PROBE_HOST}
  HostKeyAlias ${PROBE_HOST}
`;

/** Our SSH config file and its known_hosts file, and the records that both are made from. */
export class OurConfig {
  readonly file: string;
  /** The key that opens our jobs, and nothing else. */
  readonly keyFile: string;
  readonly knownHostsFile: string;
  private readonly store: Store<Entry>;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(
    readonly folder: string,
    private readonly settings: () => SshSettings,
  ) {
    this.file = path.join(folder, 'config');
    this.keyFile = path.join(folder, 'id_ed25519');
    this.knownHostsFile = knownHostsIn(folder);
    this.store = new Store(path.join(folder, 'entries.json'), entrySchema);
  }

  async entries<Kind extends Entry['kind']>(kind: Kind): Promise<Extract<Entry, { kind: Kind }>[]> {
    const entries = await this.store.read();
    return entries.filter((entry): entry is Extract<Entry, { kind: Kind }> => entry.kind === kind);
  }

  /** The aliases in the user's own files, which ours must never shadow. */
  async usersHosts(): Promise<string[]> {
    return namedHosts(await readConfig(userConfigFile(this.settings())), this.file);
  }

  /** Judged by its effect, since an Include may be a glob, be nested, or sit where it has none. */
  async isIncluded(): Promise<boolean> {
    await withLock(this.store.file, async () => {
      if (!(await ifExists(fs.stat(this.file)))) await this.render(await this.store.read());
    });
    return (await settingsOf(this.settings(), PROBE_HOST)).get('hostkeyalias') === PROBE_HOST;
  }

  async update(change: (entries: Entry[]) => Entry[]): Promise<void> {
    await this.store.update(async (old) => {
      const entries = change(old);
      await this.render(entries);
      return entries;
    });
    this.changes.fire();
  }

  async remove(shouldGo: (entry: Entry) => boolean): Promise<void> {
    if (!(await this.store.read()).some(shouldGo)) return;
    await this.update((entries) => entries.filter((entry) => !shouldGo(entry)));
  }

  private async render(entries: readonly Entry[]): Promise<void> {
    const blocks = entries.map((entry) => renderEntry(entry, this, process.platform, entries));
    const keys = entries.flatMap((entry) => (entry.kind === 'job' ? renderKnownHost(entry) : []));
    await writeAtomically(this.knownHostsFile, keys.join(''));
    // One line that ssh can't read would break it for every host of the user's.
    await writeAtomically(this.file, [HEADER, ...blocks].join('\n'), {
      check: (draft) => settingsOf({ ...this.settings(), configFile: draft }, PROBE_HOST),
    });
  }
}
