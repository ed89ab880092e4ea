// Part of activation, so it holds nothing but the way to the rest.
import * as vscode from 'vscode';

export const JOB_PAGE = 'hpc.job';
export const TABS_KEY = 'jobs.tabs';

export type RestoreJobPage = (panel: vscode.WebviewPanel, state: unknown) => void;

/** Starts the rest if the window had a job's page or log open when it was closed. */
export function restoreJobTabs(
  state: vscode.Memento,
  start: () => Promise<{ restoreJobPage: RestoreJobPage }>,
): vscode.Disposable {
  if (state.keys().includes(TABS_KEY)) void start();
  return vscode.window.registerWebviewPanelSerializer(JOB_PAGE, {
    deserializeWebviewPanel: async (panel, saved) => (await start()).restoreJobPage(panel, saved),
  });
}
