// Remote-SSH's settings are the user's: each change is offered, and noted so that it can be undone.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { slug } from '../../base/text';
import { namesOf, type ClusterConfig } from '../../cluster/settings';
import { matchesPatterns } from '../../remote/config/resolve';
import type { Account } from '../../slurm/account';
import { answered, type Buttons } from '../shared/dialogs';
import { remembered } from '../shared/remembered';
import { inOurFolder } from '../shared/remoteFolder';
import type { AttachHost, RemoteSsh } from './host';
import { MICROSOFT_SERVER, type SettingFix } from './requirements';

const CHANGES = 'remoteSettings/changes';
const OFFERED = 'remoteSettings/offered';
const TIMEOUT = { label: 'timeout', setting: 'connectTimeout', value: 60 } as const;
const SEPARATE_SERVERS = '~/hpc-workbench/servers';

interface Setting {
  readonly setting: string;
  readonly host?: string;
}

function valuesByHost(remoteSsh: RemoteSsh, key: string): Record<string, unknown> {
  const values = remoteSsh.userValue(key);
  return typeof values === 'object' ? { ...values } : {};
}

export function remoteSetting({ remoteSsh }: AttachHost, { setting, host }: Setting): unknown {
  const key = remoteSsh.keyOf(setting);
  return (
    key && (host === undefined ? remoteSsh.userValue(key) : valuesByHost(remoteSsh, key)[host])
  );
}

async function write(
  remoteSsh: RemoteSsh,
  { setting, host }: Setting,
  value: unknown,
): Promise<void> {
  const key = remoteSsh.keyOf(setting);
  if (key === undefined) return;
  if (host === undefined) return remoteSsh.setUserValue(key, value);
  const values = { ...valuesByHost(remoteSsh, key), [host]: value };
  await remoteSsh.setUserValue(key, Object.values(values).some(Boolean) ? values : undefined);
}

/** Completes "Set Remote-SSH to …". */
export function describeChange({ setting, host = '', value }: SettingFix): string {
  return {
    connectTimeout: `wait up to ${String(value)} seconds for a connection`,
    remotePlatform: `treat ${host} as Linux`,
    serverInstallPath: `keep its server for ${host} in ${String(value)}`,
    localServerDownload: 'download its server on this computer',
    lockfilesInTmp: 'keep its lock files in /tmp',
  }[setting];
}

export async function applyChange(editor: AttachHost, fix: SettingFix): Promise<void> {
  const { setting, host, value } = fix;
  const change = { setting, host, value, before: remoteSetting(editor, fix) };
  await write(editor.remoteSsh, fix, value);
  const changes = remembered(editor.memory, CHANGES);
  await changes.set([...(changes.get() ?? []), change]);
}

/** A value that the user has changed since stays as they have it. */
export async function undoChanges(editor: AttachHost): Promise<void> {
  const changes = remembered(editor.memory, CHANGES);
  for (const change of changes.get()?.toReversed() ?? []) {
    if (isDeepStrictEqual(remoteSetting(editor, change), change.value))
      await write(editor.remoteSsh, change, change.before);
  }
  await changes.set(undefined);
}

/** Part of the notification that ends an attach. */
export interface Offer {
  readonly question: string;
  readonly buttons: Buttons;
}

/**
 * Offers what spares a new window its platform question and a timeout, once for each alias. With
 * `mayAsk` the window waits for the answer on the timeout, which is read as it starts to connect.
 */
export async function offerHostSettings(
  editor: AttachHost,
  alias: string,
  mayAsk: boolean,
): Promise<Offer | undefined> {
  const { dialogs, memory, remoteSsh } = editor;
  const offers = remembered(memory, OFFERED);
  const offered = offers.get() ?? [];
  if (offered.includes('*')) return undefined;
  const timeoutKey = remoteSsh.keyOf(TIMEOUT.setting);
  const isShort = timeoutKey !== undefined && Number(remoteSsh.value(timeoutKey)) < TIMEOUT.value;
  const platform = {
    label: 'platform',
    setting: 'remotePlatform',
    host: alias,
    value: 'linux',
  } as const;
  // A host that has a platform gets no RemoteCommand, and a node's alias may be the user's own later.
  const mayListHost = remoteSetting(editor, { setting: 'enableRemoteCommand' }) !== true;
  const isUnlisted = remoteSsh.keyOf(platform.setting) && !remoteSetting(editor, platform);
  const changes = [
    ...(mayListHost && isUnlisted ? [platform] : []),
    ...(isShort && !offered.includes(TIMEOUT.setting) ? [TIMEOUT] : []),
  ];
  const question = `Set it to ${changes.map(describeChange).join(', and to ')}?`;
  const apply = async (): Promise<void> => {
    for (const change of changes) await applyChange(editor, change);
  };
  if (mayAsk && changes.includes(TIMEOUT)) {
    const risk = 'Remote-SSH may give up before it reaches the job.';
    const answer = await answered(dialogs.confirm(risk, question, 'Set', 'Open Anyway'));
    await offers.set([...offered, alias, TIMEOUT.setting]);
    if (answer === 'Set') await apply();
    return undefined;
  }
  if (changes.length === 0 || offered.includes(alias)) return undefined;
  await offers.set([...offered, alias]);
  return {
    question: `Remote-SSH can open this window more smoothly. ${question}`,
    buttons: { Set: apply, "Don't Ask Again": () => offers.set(['*']) },
  };
}

/** Where the user has moved an alias's server. VSCodium's keys are patterns, and the fullest counts. */
export function installPath({ remoteSsh }: AttachHost, alias: string): string | undefined {
  const key = remoteSsh.keyOf('serverInstallPath');
  const paths = key ? valuesByHost(remoteSsh, key) : {};
  const spelt = (pattern: string): number => pattern.replaceAll('*', '').length;
  const [best = alias] = Object.keys(paths)
    .filter((pattern) => remoteSsh.variant().isVscodium && matchesPatterns(alias, [pattern]))
    .sort((a, b) => spelt(b) - spelt(a));
  const path = paths[alias] ?? paths[best];
  return typeof path === 'string' && path ? path.replace(/^\$HOME(?=\/|$)/, '~') : undefined;
}

/** VSCodium installs in a moved server's path itself, and the others in a folder below it. */
export function serverFolderOf(editor: AttachHost, alias: string): string {
  const { serverFolder, isVscodium } = editor.remoteSsh.variant();
  const path = installPath(editor, alias);
  return path && isVscodium ? path : posix.join(path ?? '~', serverFolder);
}

/** Every folder that a window on this cluster may get its server in. */
export function serverFolders({ remoteSsh }: AttachHost, config: ClusterConfig): string[] {
  // An alias outlasts the name that it was made from.
  const isOurs = (alias: string): boolean =>
    namesOf(config).some((name) => alias.startsWith(`${slug(name, 'cluster')}-`));
  const key = remoteSsh.keyOf('serverInstallPath');
  const moved = Object.entries(key ? valuesByHost(remoteSsh, key) : {}).flatMap(([host, folder]) =>
    isOurs(host) && typeof folder === 'string' ? folder : [],
  );
  return [`~/${remoteSsh.variant().serverFolder}`, SEPARATE_SERVERS, ...moved];
}

/** For an attach with no editor, whose alias any of them may open. */
export const USUAL_SERVER_FOLDERS = [`~/${MICROSOFT_SERVER.folder}`, SEPARATE_SERVERS];

export function hasOwnServer(editor: AttachHost, alias: string): boolean {
  const folder = remoteSetting(editor, { setting: 'serverInstallPath', host: alias });
  return String(folder).includes(alias);
}

/**
 * Remote-SSH joins any server of its folder that runs on the node, also one inside another job.
 * On another node it starts a second, which replaces the first one's pid and token files.
 * Undefined if the alias has a folder of its own already, or can't be given one.
 */
export function separateServer(
  editor: AttachHost,
  account: Account,
  alias: string,
): SettingFix | undefined {
  const fix = {
    label: 'Give It Its Own Server',
    setting: 'serverInstallPath',
    host: alias,
  } as const;
  if (!editor.remoteSsh.keyOf(fix.setting) || hasOwnServer(editor, alias)) return undefined;
  return { ...fix, value: inOurFolder(account, 'servers', alias) };
}

/** For nodes that can't write in the home folder. Undefined if the alias's server is elsewhere. */
export function serverOffHome(
  editor: AttachHost,
  account: Account,
  alias: string,
): SettingFix | undefined {
  const fix = { label: 'Move the Server', setting: 'serverInstallPath', host: alias } as const;
  if (!account.jobFolder || !editor.remoteSsh.keyOf(fix.setting) || installPath(editor, alias))
    return undefined;
  return { ...fix, value: inOurFolder(account, 'servers') };
}
