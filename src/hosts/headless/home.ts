// Whose settings and records a host with no editor uses.
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import * as v from 'valibot';
import { URI } from 'vscode-uri';
import type { Editor } from '../../features/shared/editors';
import {
  editorlessFolder,
  globalStorageIn,
  EXTENSION_ID,
  hasRecords,
  namesIn,
  settingsFileIn,
  storageFolderFor,
} from '../../features/shared/homes';
import { SettingsFile } from '../../features/shared/settingsFile';

/** The name of each one's folder of data, and of the one in the home folder that has its extensions. */
const DESKTOP_EDITORS = {
  Code: '.vscode',
  'Code - Insiders': '.vscode-insiders',
  'Code - OSS': '.vscode-oss',
  VSCodium: '.vscode-oss',
  Cursor: '.cursor',
};

const USUAL_SECTIONS = { path: ['remote.SSH'], configFile: ['remote.SSH'] };

const profileChoices = v.object({ workspaces: v.record(v.string(), v.string()) });

export interface Home {
  readonly settings: SettingsFile;
  readonly storageFolder: string;
  /** Undefined where no editor has the extension. */
  readonly editor?: Editor;
}

/** `noted` are the editors that have said where they are, last used first. */
export function findHome(
  noted: readonly Editor[],
  env: NodeJS.ProcessEnv,
  platform = process.platform,
): Home {
  const editorIn = (userFolder: string): Editor =>
    noted.find((one) => one.userFolder === userFolder) ?? {
      userFolder,
      sshSections: USUAL_SECTIONS,
    };
  const folder = editorlessFolder();
  const alone = { settings: new SettingsFile(settingsFileIn(folder)), storageFolder: folder };
  const named = env.HPC_USER_FOLDER && homeOf(editorIn(path.resolve(env.HPC_USER_FOLDER)));
  // Until an editor has taken these settings over, they go with the records.
  const isAlone = existsSync(alone.settings.file) && (!named || named.storageFolder === folder);
  if (isAlone) return alone;
  if (named) return named;

  const usual = usualPlaces(env, platform);
  const folders = [...usual.keys()].sort((a, b) => lastUse(b) - lastUse(a));
  const editors = [...noted, ...folders.map(editorIn)].filter((one) => existsSync(one.userFolder));
  const homes = editors.map(homeOf);
  const hasUs = ({ editor }: Required<Home>): boolean =>
    noted.includes(editor) ||
    hasRecords(globalStorageIn(editor.userFolder)) ||
    namesIn(usual.get(editor.userFolder) ?? '').some((name) => name.startsWith(`${EXTENSION_ID}-`));
  return homes.find(hasClusters) ?? homes.find(hasUs) ?? alone;
}

/** Those of the editor's profile with which a folder or a workspace file opens. */
export function profileSettings({ editor }: Home, opened: string): Record<string, unknown> {
  if (!editor) return {};
  const state = new SettingsFile(path.join(editor.userFolder, 'globalStorage', 'storage.json'));
  const { success, output } = v.safeParse(profileChoices, state.values().profileAssociations);
  const profile = success ? output.workspaces[URI.file(opened).toString()] : undefined;
  if (profile === undefined) return {};
  return new SettingsFile(
    settingsFileIn(path.join(editor.userFolder, 'profiles', profile)),
  ).values();
}

function homeOf(editor: Editor): Required<Home> {
  return {
    editor,
    settings: new SettingsFile(settingsFileIn(editor.userFolder)),
    storageFolder: storageFolderFor(globalStorageIn(editor.userFolder)),
  };
}

function hasClusters({ settings }: Home): boolean {
  const clusters = settings.values()['hpc.clusters'];
  return Array.isArray(clusters) ? clusters.length > 0 : clusters !== undefined;
}

function lastUse(userFolder: string): number {
  return statSync(globalStorageIn(userFolder), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Each `User` folder with its extensions' folder, for an editor that has not said where it is. */
function usualPlaces(env: NodeJS.ProcessEnv, platform: NodeJS.Platform): Map<string, string> {
  const folder = (variable: string, ...fallback: string[]): string =>
    env[variable] ? env[variable] : path.join(homedir(), ...fallback);
  const isWindows = platform === 'win32';
  const desktop = isWindows
    ? folder('APPDATA', 'AppData', 'Roaming')
    : platform === 'darwin'
      ? path.join(homedir(), 'Library', 'Application Support')
      : folder('XDG_CONFIG_HOME', '.config');
  const codeServer = isWindows
    ? path.join(folder('LOCALAPPDATA', 'AppData', 'Local'), 'code-server', 'Data')
    : path.join(folder('XDG_DATA_HOME', '.local', 'share'), 'code-server');
  const places = Object.entries(DESKTOP_EDITORS)
    .map(([data, own]): [string, string] => [path.join(desktop, data), path.join(homedir(), own)])
    .concat([[codeServer, codeServer]]);
  return new Map(
    places.map(([data, own]) => [path.join(data, 'User'), path.join(own, 'extensions')]),
  );
}
