// Turning a new job script into a job.
import { readFileSync, writeFileSync } from 'node:fs';
import { answerSaveAs, clickLens, saveAs, submittedJob } from './steps';
import type { EditorWindow } from './window';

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
  await clickLens(editor, 'Submit');
  await answerSaveAs(editor, name);
  return submittedJob(editor);
}

/** Saves the open job template with a command of our own, submits it, and opens its log. */
export async function submitTemplateWith(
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
