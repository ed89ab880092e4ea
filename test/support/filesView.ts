import type { Locator } from 'playwright-core';
import { eventually } from './eventually';
import { onLogin } from './lab';
import type { EditorWindow } from './window';

export function untilPrints(script: string, expected: string): Promise<boolean> {
  return eventually(
    `${script} prints ${expected}`,
    async () => (await onLogin(script)) === expected,
  );
}

/** The Files view, and the file that was opened from it. */
export class FilesView {
  constructor(private readonly editor: EditorWindow) {}

  /** Only the rows in sight exist, so the other views make room. */
  async showAlone(): Promise<void> {
    await this.editor.showSidebar('HPC');
    await this.editor.view('Files').waitFor();
    for (const pane of await this.editor.page.locator('.sidebar .pane-header').all()) {
      const isWanted = /Files/i.test(await pane.innerText());
      if (isWanted !== ((await pane.getAttribute('aria-expanded')) === 'true'))
        await pane.locator('h3').click();
    }
  }

  row(name: string): Locator {
    const label = `.label-name:text-is("${name}"), .label-name :text-is("${name}")`;
    return this.editor.view('Files').locator(`.monaco-list-row:has(${label})`).first();
  }

  async expand(name: string, child: string): Promise<void> {
    const row = this.row(name);
    if ((await row.getAttribute('aria-expanded')) === 'false') await row.click();
    await this.row(child).waitFor();
  }

  async drag(from: string, to: string): Promise<void> {
    await this.row(from).hover();
    await this.editor.page.mouse.down();
    // A drag starts with the first move, and finds its target with the next.
    for (const x of [80, 90]) await this.row(to).hover({ position: { x, y: 10 } });
    await this.editor.page.mouse.up();
  }

  /** Types at the end of the line that sets the rate. */
  async type(text: string): Promise<void> {
    const { page } = this.editor;
    await this.editor.line(/rate/).click();
    await page.keyboard.press('End');
    await page.keyboard.type(text);
    await page.locator('.tab.active.dirty').waitFor();
  }

  async append(text: string): Promise<void> {
    await this.type(text);
    await this.editor.page.keyboard.press('Control+s');
  }
}
