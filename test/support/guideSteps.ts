// Clicks that the guides of several sites share.
import { readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import type { Locator } from 'playwright-core';
import type { EditorWindow } from './window';

/** Answers for a site's web page in the browser's place, so that nothing looks for the real one. */
export async function standInForPage(editor: EditorWindow, address: string): Promise<void> {
  const context = editor.page.context();
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await context.route(`${address}/**`, (route) => route.fulfill({ body: 'Paste your key here.' }));
}

/** What the user would paste into the page that `action` opens, and that page's address. */
export async function pastedInto(
  editor: EditorWindow,
  action: () => Promise<void>,
): Promise<{ address: string; text: string }> {
  const opening = editor.page.context().waitForEvent('page');
  await action();
  await editor.clickButton('Open', editor.dialog.filter({ hasText: 'external website' }));
  const tab = await opening;
  await tab.getByText('Paste your key here.').waitFor();
  const address = tab.url();
  await tab.close();
  return { address, text: await editor.page.evaluate('navigator.clipboard.readText()') };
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
  await editor.page
    .locator('.codelens-decoration a', { hasText: title })
    .filter({ visible: true })
    .click();
}

/** Saves the open, untitled file in the workspace, and returns its path. */
export async function saveAs(editor: EditorWindow, name: string): Promise<string> {
  const file = path.join(editor.profile.workspace, name);
  await editor.page.keyboard.press('Control+s');
  // The box is filled anew when the folder's list arrives.
  await editor.quickInput.locator('.monaco-list-row', { hasText: '.sbatch' }).first().waitFor();
  await editor.quickInput.locator('.quick-input-box input').fill(file);
  await editor.clickButton('OK', editor.quickInput);
  await editor.page.locator('.tab.active', { hasText: name }).waitFor();
  return file;
}

/** Saves the open job template with a command of our own, submits it, and opens its log. */
export async function submitTemplate(
  editor: EditorWindow,
  name: string,
  command: string,
): Promise<void> {
  const file = await saveAs(editor, name);
  writeFileSync(file, readFileSync(file, 'utf8').replace('python train.py', command));
  await editor.line(command).waitFor();
  await clickLens(editor, 'Submit');
  await editor.clickButton('Open Log', editor.notification(`Submitted ${name}`));
  await editor.page.locator('.tab.active', { hasText: /train-\d+/ }).waitFor();
}

/** Clicks a row's button until `outcome` shows, as a poll may draw the row again just then. */
export async function clickOnRow(
  editor: EditorWindow,
  row: RegExp,
  label: string,
  outcome: Locator,
): Promise<void> {
  const missed = editor.notification('The list changed as you clicked');
  for (;;) {
    await editor.clickAction(editor.row(row), label);
    await outcome.or(missed).first().waitFor();
    if (await missed.isHidden()) return;
    await editor.clearNotifications();
  }
}
