import { writeFileSync } from 'node:fs';
import * as path from 'node:path';
import type { Locator } from 'playwright-core';
import { eventually } from './eventually';
import { Keyboard } from './keyboard';
import { FOLLOW_SYSTEM, inEachTheme } from './themes';
import { EditorWindow } from './window';

/** Answers each prompt by keyboard. Screenshots show it in light, dark and high contrast. */
export class Prompts {
  readonly keys: Keyboard;

  private constructor(readonly editor: EditorWindow) {
    this.keys = new Keyboard(editor);
  }

  /** News of jobs would come between the messages that are looked at. */
  static async open(settings: object, files: Record<string, string> = {}): Promise<Prompts> {
    const all = { ...FOLLOW_SYSTEM, 'hpc.jobs.notify': 'none', ...settings };
    const prompts = new Prompts(await EditorWindow.open(all, { hasRemoteSsh: true }));
    for (const [name, text] of Object.entries(files)) writeFileSync(prompts.local(name), text);
    return prompts;
  }

  local(name: string): string {
    return path.join(this.editor.profile.workspace, name);
  }

  /** The editor reads a file that was changed from outside only as it loads. */
  async reloadWith(changes: object): Promise<void> {
    const { settings, profile } = this.editor;
    writeFileSync(profile.settingsFile, JSON.stringify({ ...settings, ...changes }));
    await this.editor.reload();
  }

  /** Gives F7 to a command, which is how a user passes it an argument. */
  async bindF7(command: string, args?: object): Promise<void> {
    const file = path.join(path.dirname(this.editor.profile.settingsFile), 'keybindings.json');
    writeFileSync(file, JSON.stringify([{ key: 'f7', command, args }]));
    await this.editor.reload();
    await this.keys.run('HPC: Focus on Jobs View');
  }

  /** Answers `question` about a field of the only cluster, and waits until the extension goes by it. */
  async editCluster(field: string, question: string, value: string): Promise<void> {
    const { quickInput } = this.editor;
    await this.keys.run('HPC: Edit Cluster…');
    await this.keys.pick(field);
    await (field === 'Host' ? this.box(question, value) : this.list(question, value));
    await eventually(`${field} is ${value}`, async () => {
      await this.keys.run('HPC: Edit Cluster…');
      const row = quickInput.getByRole('option', { name: new RegExp(`^${field}, `) });
      const label = await row.getAttribute('aria-label', { timeout: 5000 });
      await this.keys.press('Escape');
      return label === `${field}, ${value}`;
    });
  }

  /** With no choice, it is dismissed. */
  async list(placeholder: string, choice?: string): Promise<void> {
    await this.look(placeholder, this.editor.quickInput.getByPlaceholder(placeholder));
    await (choice === undefined ? this.keys.press('Escape') : this.keys.pick(choice));
  }

  /** A box that asks, or one that says what is wrong with the last answer. */
  async box(prompt: string, answer: string): Promise<void> {
    await this.look(prompt, this.editor.quickInput.getByText(prompt).first());
    await this.type(answer);
    await this.keys.press('Enter');
  }

  /** The editor's own dialog for files. It takes no Enter while it lists a folder. */
  async file(title: string, file: string): Promise<void> {
    const { quickInput } = this.editor;
    const heading = quickInput.locator('.quick-input-title', { hasText: title });
    await quickInput.getByRole('option', { name: '..' }).waitFor();
    await this.look(title, heading);
    await eventually(`${title} takes ${file}`, async () => {
      await this.type(file);
      await quickInput.locator('.monaco-progress-container.active').waitFor({ state: 'hidden' });
      await this.keys.press('Enter');
      await heading.waitFor({ state: 'hidden', timeout: 5000 });
      return true;
    });
  }

  async dialog(text: string, button: string): Promise<void> {
    const dialog = this.editor.dialog.filter({ hasText: text });
    await this.look(text, dialog);
    await this.press(dialog, button);
    await dialog.waitFor({ state: 'hidden' });
  }

  /** With no button, it is closed. */
  async toast(text: string, button?: string): Promise<void> {
    const listed = this.editor.page.locator('.notifications-center.visible').getByText(text);
    await this.editor.notification(text).or(listed).first().waitFor();
    await this.notice(text, button);
  }

  /** In the list of notifications, where it stays for as long as its pictures take. */
  async notice(text: string, button?: string): Promise<void> {
    const list = this.editor.page.locator('.notifications-center.visible');
    const row = list.locator('.monaco-list-row', { hasText: text }).first();
    await this.goToNotice(list, row);
    await this.look(text, row);
    await this.goToNotice(list, row);
    await (button === undefined ? this.keys.press('Delete') : this.press(row, button));
    await eventually('the list closes', async () => {
      if (await list.locator(':focus').count()) await this.keys.press('Escape');
      return (await list.locator(':focus').count()) === 0;
    });
  }

  async look(text: string, prompt: Locator): Promise<void> {
    await prompt.waitFor();
    await inEachTheme(this.editor, `prompt-${text.replace(/\W+/g, '-').slice(0, 40)}`);
  }

  /** The focus can be lost to a view that is drawn again, or to a notification that changes. */
  private async goToNotice(list: Locator, row: Locator): Promise<void> {
    const focused = list.locator('.monaco-list:focus .focused');
    await eventually(`the focus is on ${String(row)}`, async () => {
      if (!(await focused.count())) await this.keys.run('Notifications: Show Notifications');
      await focused.waitFor({ timeout: 5000 });
      await this.keys.press('Home');
      const count = Number(await focused.getAttribute('aria-setsize', { timeout: 5000 }));
      for (let step = 0; step < count; step++) {
        if (await row.and(focused).count()) return true;
        await this.keys.press('ArrowDown');
      }
      return false;
    });
  }

  private async type(text: string): Promise<void> {
    await this.keys.press('Control+a');
    await (text ? this.editor.page.keyboard.insertText(text) : this.keys.press('Delete'));
  }

  private async press(within: Locator, name: string): Promise<void> {
    const button = within.getByRole('button', { name, exact: true });
    await this.keys.pressUntil('Tab', button.and(this.editor.page.locator(':focus')));
    await this.keys.press('Enter');
  }
}
