// What a user does in many a guide.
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

/** Goes through the tab stops of a new job script, and submits it. Null keeps a stop's value. */
export async function submitTemplate(
  editor: EditorWindow,
  name: string,
  values: readonly (string | null | { readonly choice: string })[],
): Promise<string> {
  const { page } = editor;
  const choices = page.locator('.suggest-widget.visible');
  await page.locator('.tab.active', { hasText: 'Untitled' }).waitFor();
  await editor.status(/Ln 2,.*selected/).waitFor();
  for (const value of values) {
    if (typeof value === 'string') await page.keyboard.insertText(value);
    else if (value) await choices.getByText(value.choice, { exact: true }).click();
    // Picking a choice goes on to the next stop by itself.
    if (typeof value === 'string' || !value) await page.keyboard.press('Tab');
  }
  await page.keyboard.press('Control+Home');
  await editor.clickButton('Submit', page.locator('.codelens-decoration'));
  const input = editor.quickInput.locator('.quick-input-box input');
  // The dialog lists its folder, and then replaces whatever was typed with its own name.
  await editor.quickInput.locator('.monaco-list-row', { hasText: 'hello.sbatch' }).waitFor();
  await eventually('it has a name', async () => (await input.inputValue()).includes('/Untitled'));
  await input.fill(path.join(editor.profile.workspace, name));
  await editor.clickButton('OK', editor.quickInput);
  return submittedJob(editor);
}

export async function onFile(editor: EditorWindow, name: string, command: string): Promise<void> {
  await editor.showSidebar('Explorer');
  await editor.chooseFromContextMenu(editor.row(name), command);
}

/**
 * Chooses from a row's menu, until `outcome` shows. A view that is being drawn again at that
 * moment gives the command no row, and then it asks for one.
 */
export async function onRow(
  editor: EditorWindow,
  row: string | RegExp,
  command: string,
  outcome: Locator,
): Promise<void> {
  await editor.row(row).waitFor();
  await eventually(`${command} has its outcome`, async () => {
    if (await outcome.isVisible()) return true;
    if (await editor.quickInput.isVisible()) await editor.page.keyboard.press('Escape');
    await editor.chooseFromContextMenu(editor.row(row), command);
    await outcome.waitFor({ timeout: 20_000 });
    return true;
  });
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
