// What a user does in many a test.
import { readFileSync } from 'node:fs';
import * as path from 'node:path';
import type { Locator } from 'playwright-core';
import { eventually } from './eventually';
import type { EditorWindow } from './window';

export function readLocal(editor: EditorWindow, name: string): string {
  return readFileSync(path.join(editor.profile.workspace, name), 'utf8');
}

/** Makes a file in the Explorer, and pastes its text. */
export async function createFile(editor: EditorWindow, name: string, text: string): Promise<void> {
  await editor.showSidebar('Explorer');
  await editor.clickAction(editor.page.locator('.sidebar .pane').first(), 'New File');
  await editor.page.locator('.sidebar .monaco-inputbox input').fill(name);
  await editor.page.keyboard.press('Enter');
  await editor.page.locator(`.monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  await replaceText(editor, name, text);
}

/** Pastes over all of the file that has the focus, and saves it. */
export async function replaceText(editor: EditorWindow, name: string, text: string): Promise<void> {
  const { page } = editor;
  await page.context().grantPermissions(['clipboard-write']);
  await page.evaluate(`navigator.clipboard.writeText(${JSON.stringify(text)})`);
  for (const key of ['Control+a', 'Control+v']) await page.keyboard.press(key);
  await eventually(`${name} is saved`, async () => {
    await page.keyboard.press('Control+s');
    return readLocal(editor, name) === text;
  });
}

export async function onFile(editor: EditorWindow, name: string, command: string): Promise<void> {
  await editor.showSidebar('Explorer');
  await editor.chooseFromContextMenu(editor.row(name), command);
}

export async function chooseOnRow(
  editor: EditorWindow,
  row: string | RegExp,
  entry: string,
  outcome: Locator,
): Promise<void> {
  await editor.chooseFromContextMenu(editor.row(row), entry);
  await outcome.filter({ visible: true }).first().waitFor();
}

export async function clickOnRow(
  editor: EditorWindow,
  row: string | RegExp,
  label: string,
  outcome: Locator,
): Promise<void> {
  await editor.clickAction(editor.row(row), label);
  await outcome.filter({ visible: true }).first().waitFor();
}

/** The id of the job that was just submitted. Its notification is closed. */
export async function submittedJob(editor: EditorWindow): Promise<string> {
  const toast = editor.notification(/Submitted .* as job/);
  const jobId = /as job (\d+)/.exec(await toast.innerText())![1]!;
  await editor.clickAction(toast, 'Clear Notification');
  await toast.waitFor({ state: 'hidden' });
  return jobId;
}

/** Reads the queue now, as the next poll may be a minute away. */
export async function refreshJobs(editor: EditorWindow): Promise<void> {
  await editor.showSidebar('HPC');
  await editor.clickAction(editor.view('Jobs'), 'Refresh');
}

/** Waits until the Problems view has all of these, and no others. */
export async function expectProblems(
  editor: EditorWindow,
  screenshot: string,
  expected: RegExp[],
): Promise<void> {
  await editor.runCommand('Problems: Focus on Problems View');
  const rows = editor.page.locator('.markers-panel .marker-message-details-container');
  await eventually('the problems are as expected', async () => {
    const shown = await rows.allInnerTexts();
    const hasAll = expected.every((problem) => shown.some((text) => problem.test(text)));
    if (hasAll && shown.length === expected.length) return true;
    throw new Error(`They are:\n${shown.join('\n')}`);
  });
  await editor.screenshot(screenshot);
  await editor.page.keyboard.press('Control+j');
}

/** The SSH alias and the folder of the window that `action` opens. */
export async function windowOpenedBy(
  editor: EditorWindow,
  action: () => Promise<void>,
): Promise<{ alias: string; folder: string }> {
  const uri = await editor.folderOpenedBy(action);
  const [, alias = '', folder = ''] = /^vscode-remote:\/\/ssh-remote\+([^/]+)(.*)/.exec(uri) ?? [];
  return { alias, folder };
}

/** Clicks a link above the open file's first line. */
export async function clickLens(editor: EditorWindow, title: string): Promise<void> {
  await editor.movePointerAway();
  await editor.page
    .locator('.codelens-decoration a', { hasText: title })
    .filter({ visible: true })
    .click();
}

/** Saves the open, untitled file in the workspace, and returns its path. */
export async function saveAs(editor: EditorWindow, name: string): Promise<string> {
  await editor.page.keyboard.press('Control+s');
  const file = await answerSaveAs(editor, name);
  await editor.page.locator('.tab.active', { hasText: name }).waitFor();
  return file;
}

export async function answerSaveAs(editor: EditorWindow, name: string): Promise<string> {
  const file = path.join(editor.profile.workspace, name);
  const input = editor.quickInput.locator('.quick-input-box input');
  // The dialog lists its folder, and then replaces whatever was typed with a name of its own.
  await editor.quickInput.locator('.monaco-list-row', { hasText: '.sbatch' }).first().waitFor();
  await eventually('it has a name', async () => /[^/]$/.test(await input.inputValue()));
  await input.fill(file);
  await editor.clickButton('OK', editor.quickInput);
  return file;
}
