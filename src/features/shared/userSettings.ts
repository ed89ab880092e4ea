// What the user's settings mean, for every host.
import * as os from 'node:os';
import * as path from 'node:path';
import * as v from 'valibot';
import { badSetting, notAList } from '../../cluster/settings';
import { expandHome } from '../../remote/sshProgram';
import { parsePresets, type PresetSetting } from '../attach/presets';
import type { Settings } from './context';

type SshFile = 'path' | 'configFile';

/** Where an editor's Remote-SSH extension keeps each setting, newest name first. */
export type SshSections = Readonly<Record<SshFile, string[]>>;

/** How a host reads and writes them. */
export interface SettingsSource {
  readonly userValue: (key: string) => unknown;
  /** For a key of another extension's, which a cluster's settings could set too. */
  readonly laptopValue: (key: string) => unknown;
  readonly setUserValue: (key: string, value: unknown) => Promise<void>;
  readonly sshSections: () => SshSections;
}

/** Our setting, then those of Remote-SSH. */
export function sshKeys(sections: SshSections, name: SshFile): string[] {
  return ['hpc.ssh', ...sections[name]].map((section) => `${section}.${name}`);
}

export function settingsIn(source: SettingsSource): Settings {
  const { userValue, laptopValue, setUserValue, sshSections } = source;

  function fileSetting(key: string): string | undefined {
    const value = laptopValue(key) ?? '';
    if (typeof value !== 'string') throw badSetting(`${key} must be a path.`, key);
    return value.trim() === '' ? undefined : expandHome(value.trim());
  }

  function sshFile(name: SshFile): string | undefined {
    return sshKeys(sshSections(), name).reduce<string | undefined>(
      (file, key) => file ?? fileSetting(key),
      undefined,
    );
  }

  return {
    ssh() {
      const configFile = sshFile('configFile');
      const shareLogin = userValue('hpc.ssh.shareLogin') ?? true;
      if (typeof shareLogin !== 'boolean')
        throw badSetting('hpc.ssh.shareLogin must be true or false.', 'hpc.ssh.shareLogin');
      return {
        shareLogin,
        path: sshFile('path'),
        configFile: configFile === undefined ? undefined : path.resolve(os.homedir(), configFile),
      };
    },
    manageConfig() {
      const value = userValue('hpc.ssh.manageConfig') ?? 'ask';
      if (value === 'ask' || value === 'always' || value === 'never') return value;
      throw badSetting(
        'hpc.ssh.manageConfig must be "ask", "always" or "never".',
        'hpc.ssh.manageConfig',
      );
    },
    presets: () => parsePresets(userValue('hpc.presets') ?? []),
    async editPresets(edit) {
      const entries = userValue('hpc.presets') ?? [];
      if (!Array.isArray(entries)) throw badSetting('hpc.presets must be a list.', 'hpc.presets');
      const edited = edit(entries as PresetSetting[]);
      await setUserValue('hpc.presets', edited.length > 0 ? edited : undefined);
    },
    async editClusters(edit) {
      const entries = userValue('hpc.clusters') ?? [];
      if (!Array.isArray(entries)) throw notAList();
      await setUserValue('hpc.clusters', edit(entries));
    },
  };
}

export function parseExclude(setting: unknown): string[] {
  if (v.is(v.array(v.string()), setting)) return setting;
  throw badSetting('hpc.submit.exclude must be a list of patterns.', 'hpc.submit.exclude');
}
