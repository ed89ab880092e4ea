import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { makeOwnFolder } from '../../base/accessLists';
import { removeDeadDrafts } from '../../base/drafts';
import { Emitter } from '../../base/emitter';
import { localError } from '../../base/errors';
import { followLinks, ifExists, writeAtomically, writeProgram } from '../../base/files';
import { withLock } from '../../base/locks';
import { Store } from '../../base/store';
import { userConfigFile, type SshSettings } from '../sshProgram';
import { settingsOf } from './effective';
import { entrySchema, type Entry } from './entry';
import askOnDesktop from './askOnDesktop.sh';
import { entriesIn } from './ourFiles';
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
  readonly askFile: string;
  readonly desktopLogin: readonly [string, string];
  private readonly store: Store<Entry>;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(
    readonly folder: string,
    private readonly settings: () => SshSettings,
    /** The folder of our bundles. */
    private readonly bundles = __dirname,
  ) {
    this.file = path.join(folder, 'config');
    this.keyFile = path.join(folder, 'id_ed25519');
    this.knownHostsFile = path.join(folder, 'known_hosts');
    this.askFile = path.join(folder, 'ask-on-desktop.sh');
    this.desktopLogin = [process.execPath, path.join(folder, 'desktop-login.cjs')];
    this.store = new Store(entriesIn(folder), entrySchema);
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
    await this.catchUp();
    return (await settingsOf(this.settings(), PROBE_HOST)).get('hostkeyalias') === PROBE_HOST;
  }

  async update(change: (entries: Entry[]) => Entry[]): Promise<void> {
    await this.locked(async () => {
      const entries = change(await this.store.read());
      const { config, keys } = this.render(entries);
      await writeAtomically(this.file, config, {
        check: async (draft) => {
          // One line that ssh can't read would break it for every host of the user's.
          await settingsOf({ ...this.settings(), configFile: draft }, PROBE_HOST);
          await writeAtomically(this.knownHostsFile, keys);
          if (config.includes(path.basename(this.askFile)))
            await writeProgram(this.askFile, askOnDesktop);
          if (config.includes(path.basename(this.desktopLogin[1]))) await this.copyBundles();
          // The records go first: an alias that they lacked would vanish at the next change.
          await this.store.update(() => entries);
        },
      });
    });
    this.changes.fire();
  }

  async remove(shouldGo: (entry: Entry) => boolean): Promise<void> {
    if (!(await this.store.read()).some(shouldGo)) return;
    await this.update((entries) => entries.filter((entry) => !shouldGo(entry)));
  }

  /** Clears up after a window that was killed in the middle of a change. */
  async recover(): Promise<void> {
    await removeDeadDrafts(this.folder);
    await removeDeadDrafts(path.dirname(await followLinks(userConfigFile(this.settings()))));
    if (await ifExists(fs.stat(this.store.file))) await this.catchUp();
  }

  /** Runs a change to our files, or to the user's config, while no other window makes one. */
  async locked(work: () => Promise<void>): Promise<void> {
    try {
      await makeOwnFolder(this.folder);
      await withLock(this.file, work);
    } catch (cause) {
      throw localError(`write ${this.file}`, cause);
    }
  }

  /** An alias outlasts the version of the extension that wrote it. */
  private async copyBundles(): Promise<void> {
    for (const name of ['desktop-login', 'askpass']) {
      const text = await fs.readFile(path.join(this.bundles, `${name}.js`), 'utf8');
      await writeProgram(path.join(this.folder, `${name}.cjs`), text);
    }
  }

  /** Makes the files say what the records say. */
  private async catchUp(): Promise<void> {
    const { config, keys } = this.render(await this.store.read());
    const read = (file: string): Promise<unknown> =>
      fs.readFile(file, 'utf8').catch(() => undefined);
    if ((await read(this.file)) === config && (await read(this.knownHostsFile)) === keys) return;
    await this.update((entries) => entries);
  }

  private render(entries: readonly Entry[]): { config: string; keys: string } {
    const blocks = entries.map((entry) => renderEntry(entry, this, process.platform, entries));
    const keys = entries.flatMap((entry) => (entry.kind === 'job' ? renderKnownHost(entry) : []));
    return { config: [HEADER, ...blocks].join('\n'), keys: keys.join('') };
  }
}
