// Remote-SSH's settings are the user's: each change is offered, and noted so that it can be undone.
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { slug } from '../../../base/text';
import { namesOf, type ClusterConfig } from '../../../cluster/settings';
import type { Account } from '../../../slurm/account';
import { remembered } from '../../shared/remembered';
import { underHome } from '../../shared/remoteFolder';
import { notify } from '../../shared/vscode/messages';
import { setUserValue, userValue } from '../../shared/vscode/settings';
import type { SettingFix } from '../requirements';
import { remoteSsh } from './remoteSsh';

const CHANGES = 'remoteSettings/changes';
const OFFERED = 'remoteSettings/offered';
const PATIENT_SECONDS = 60;
const SEPARATE_SERVERS = '~/hpc-workbench/servers';

type Setting = Pick<SettingFix, 'setting' | 'host'>;

interface Change extends Setting {
  readonly before?: unknown;
  readonly value: unknown;
}

/** Undefined if the Remote-SSH extension in use has no such setting. */
export function keyOf(setting: string): string | undefined {
  const settings = vscode.workspace.getConfiguration();
  return remoteSsh()
    .sections.map((section) => `${section}.${setting}`)
    .find((key) => settings.inspect(key)?.defaultValue !== undefined);
}

function valuesByHost(key: string): Record<string, unknown> {
  const values = userValue(key);
  return typeof values === 'object' ? { ...values } : {};
}

export function remoteSetting({ setting, host }: Setting): unknown {
  const key = keyOf(setting);
  return key && (host === undefined ? userValue(key) : valuesByHost(key)[host]);
}

async function write({ setting, host }: Setting, value: unknown): Promise<void> {
  const key = keyOf(setting);
  if (key === undefined) return;
  if (host === undefined) return setUserValue(key, value);
  const values = { ...valuesByHost(key), [host]: value };
  await setUserValue(key, Object.values(values).some(Boolean) ? values : undefined);
}

export function describeChange({ setting, host, value }: SettingFix): string {
  return `${keyOf(setting) ?? setting}${host ? ` for ${host}` : ''} to ${JSON.stringify(value)}`;
}

export async function applyChange(memory: vscode.Memento, fix: SettingFix): Promise<void> {
  const { setting, host, value } = fix;
  const change: Change = { setting, host, value, before: remoteSetting(fix) };
  await write(fix, value);
  const changes = remembered(memory, CHANGES);
  await changes.set([...(changes.get() ?? []), change]);
}

/** A value that the user has changed since stays as they have it. */
export async function undoChanges(memory: vscode.Memento): Promise<void> {
  const changes = remembered(memory, CHANGES);
  for (const change of changes.get()?.toReversed() ?? []) {
    if (isDeepStrictEqual(remoteSetting(change), change.value)) await write(change, change.before);
  }
  await changes.set(undefined);
}

/** Offers what spares a new window its platform question and a timeout, once for each alias. */
export async function offerHostSettings(memory: vscode.Memento, alias: string): Promise<void> {
  const offered = remembered(memory, OFFERED).get() ?? [];
  const timeoutKey = keyOf('connectTimeout');
  const timeout = timeoutKey && vscode.workspace.getConfiguration().get<number>(timeoutKey);
  const wanted: SettingFix[] = [
    { label: 'platform', setting: 'remotePlatform', host: alias, value: 'linux' },
    { label: 'timeout', setting: 'connectTimeout', value: PATIENT_SECONDS },
  ];
  // A host that has a platform gets no RemoteCommand, and a node's alias may be the user's own later.
  const mayListHost = remoteSetting({ setting: 'enableRemoteCommand' }) !== true;
  const changes = wanted.filter((fix) =>
    fix.host
      ? mayListHost && keyOf(fix.setting) && !remoteSetting(fix)
      : timeout && timeout < PATIENT_SECONDS,
  );
  if (changes.length === 0 || offered.includes(alias) || offered.includes('*')) return;
  await remembered(memory, OFFERED).set([...offered, alias]);
  const question = `Set ${changes.map(describeChange).join(', and ')}?`;
  notify('Information', `Remote-SSH can open this window more smoothly. ${question}`, {
    async Set() {
      for (const change of changes) await applyChange(memory, change);
    },
    "Don't Ask Again": () => remembered(memory, OFFERED).set(['*']),
  });
}

/** Every folder that a window on this cluster may get its server in. */
export function serverFolders(config: ClusterConfig): string[] {
  // An alias outlasts the name that it was made from.
  const isOurs = (alias: string): boolean =>
    namesOf(config).some((name) => alias.startsWith(`${slug(name, 'cluster')}-`));
  const key = keyOf('serverInstallPath');
  const moved = Object.entries(key ? valuesByHost(key) : {}).flatMap(([host, folder]) =>
    isOurs(host) && typeof folder === 'string' ? folder : [],
  );
  return [`~/${remoteSsh().serverFolder}`, SEPARATE_SERVERS, ...moved];
}

/**
 * Remote-SSH joins any server of its folder that runs on the node, also one inside another job.
 * Undefined if the alias has a folder of its own already, or can't be given one.
 */
export function separateServer(account: Account, alias: string): SettingFix | undefined {
  const fix = { label: 'Give It Its Own Server', setting: 'serverInstallPath', host: alias };
  if (!keyOf(fix.setting) || String(remoteSetting(fix)).includes(alias)) return undefined;
  return { ...fix, value: `${underHome(account, SEPARATE_SERVERS)}/${alias}` };
}
