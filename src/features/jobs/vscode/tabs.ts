// Brings back the tabs of logs, scripts and details. The editor restores only those of files.
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { remembered, type Memory } from '../../shared/remembered';
import { TABS_KEY } from './entry';

const SCHEMES = ['hpc-log', 'hpc-job'];

export function keepTabs(
  memory: Memory,
  quietly: (work: Promise<unknown>) => Promise<void>,
): vscode.Disposable {
  const kept = remembered(memory, TABS_KEY);
  let isRestored = false;

  async function restore(): Promise<void> {
    const shown = new Set(openTabs().map(({ uri }) => uri));
    const tabs = (kept.get() ?? []).filter(({ uri }) => !shown.has(uri));
    // All at once, as each waits for its text. One in the background is read when it is first shown.
    await Promise.allSettled(
      tabs.map(({ uri, column, isActive }) =>
        vscode.commands.executeCommand('vscode.open', vscode.Uri.parse(uri), {
          viewColumn: column,
          background: !isActive,
          preserveFocus: true,
          preview: false,
        }),
      ),
    );
    isRestored = true;
    await note();
  }

  async function note(): Promise<void> {
    const tabs = openTabs();
    const value = tabs.length > 0 ? tabs : undefined;
    if (isRestored && !isDeepStrictEqual(value, kept.get())) await kept.set(value);
  }

  void quietly(restore());
  return vscode.window.tabGroups.onDidChangeTabs(() => void quietly(note()));
}

function openTabs(): { uri: string; column: number; isActive: boolean }[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs, viewColumn }) =>
    tabs.flatMap(({ input, isActive }) =>
      input instanceof vscode.TabInputText && SCHEMES.includes(input.uri.scheme)
        ? { uri: input.uri.toString(), column: viewColumn, isActive }
        : [],
    ),
  );
}
