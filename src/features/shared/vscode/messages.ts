import * as vscode from 'vscode';
import { NotedCancel, toHpcError, type ErrorKind } from '../../../base/errors';
import type { Clusters } from '../../../cluster/clusters';
import { KEEP, withSafeDefault, type Buttons, type Severity } from '../dialogs';
import { ACTION_TITLES } from './nextStep';
import { loginFix } from './notices';
import { plainText } from './plainText';

export { answered } from '../dialogs';

/** What showing an error takes. */
export interface Reporter {
  readonly output: vscode.LogOutputChannel;
  readonly workbench: { readonly clusters: Clusters };
}

const channels = new Map<string, vscode.OutputChannel>();

export function runCommand(command: string, ...args: unknown[]): () => unknown {
  return () => vscode.commands.executeCommand(command, ...args);
}

/** The editor's form can't edit these lists of objects. */
const IN_JSON = ['hpc.clusters', 'hpc.presets'];

function settingButton(key: string): Buttons {
  const open = IN_JSON.includes(key)
    ? runCommand('workbench.action.openSettingsJson', { revealSetting: { key } })
    : runCommand('workbench.action.openSettings', key);
  return { 'Open Settings': open };
}

const EDIT_SETTINGS: Buttons = settingButton('hpc.clusters');

const REMEDIES: Partial<Record<ErrorKind, Buttons>> = {
  'bad-setting': EDIT_SETTINGS,
  'no-ssh': EDIT_SETTINGS,
  'no-slurm': EDIT_SETTINGS,
  'unknown-host': EDIT_SETTINGS,
  'no-remote-ssh': { 'Show Extensions': runCommand('workbench.extensions.search', 'remote ssh') },
};

/** The editor cuts a notification off after about this much, unless it has a button. */
const ONE_LINE = 50;

/** Shows a notification and returns at once: nothing ever waits for one to be dismissed. */
export function notify(severity: Severity, message: string, actions: Buttons = {}): void {
  const show = vscode.window[`show${severity}Message`];
  const buttons = Object.keys(actions);
  if (buttons.length === 0 && message.length > ONE_LINE) buttons.push('OK');
  void show(plainText(message), ...buttons).then((choice) => actions[choice ?? '']?.());
}

/** The one place where an error is shown. Cancelling is not an error. */
export function showError(
  cause: unknown,
  { output, workbench }: Reporter,
  actions?: Buttons,
): void {
  const error = toHpcError(cause);
  if (error instanceof NotedCancel) notify('Warning', error.message);
  if (error.kind === 'cancelled') return;
  const stack = error.kind === 'unexpected' && cause instanceof Error ? cause.stack : undefined;
  const details = [error.summary, error.command, error.stderr, error.nextStep, stack];
  output.error(details.filter(Boolean).join('\n'));
  const cluster = workbench.clusters.all.find(
    ({ connection: { state } }) => 'error' in state && state.error.message === error.message,
  );
  const fix = cluster && loginFix(error, cluster.site);
  const { keyPortal, methods } = cluster?.site.login ?? {};
  const mayLackKey = error.kind === 'login-refused' && keyPortal && methods?.includes('key');
  const row = cluster && { cluster: cluster.config.name };
  const { action, setting } = error;
  notify('Error', error.message, {
    ...(mayLackKey && { 'Register Your Key': runCommand('hpc.setUpKey', row) }),
    ...(action && { [ACTION_TITLES[action]]: runCommand(`hpc.${action}`) }),
    ...(fix && { [fix.label]: runCommand(fix.command, row) }),
    ...REMEDIES[error.kind],
    ...(setting && settingButton(setting)),
    ...actions,
    'Show Details': () => output.show(),
  });
}

/** For work that no command waits for, such as a button's, whose error would be lost. */
export async function showingErrors(reporter: Reporter, work: Promise<unknown>): Promise<void> {
  await work.catch((error: unknown) => showError(error, reporter));
}

/** A modal question. Undefined if it was dismissed. */
export async function confirm<Choice extends string>(
  question: string,
  detail: string,
  ...choices: Choice[]
): Promise<Choice | undefined> {
  const items = withSafeDefault(choices).map((title) => ({
    title,
    isCloseAffordance: title === KEEP,
  }));
  const options = { modal: true, detail };
  const chosen = await vscode.window.showWarningMessage(plainText(question), options, ...items);
  return choices.find((choice) => choice === chosen?.title);
}

/** Empties and shows a channel for another program's words. It is made on first use. */
export function freshOutput(name: string): vscode.OutputChannel {
  const channel = channels.get(name) ?? vscode.window.createOutputChannel(name);
  channels.set(name, channel);
  channel.clear();
  channel.show(true);
  return channel;
}
