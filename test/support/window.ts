import { EventEmitter } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import type { Browser, FrameLocator, Locator, Page } from 'playwright-core';
import { launchBrowser } from '../tools/browser';
import {
  editorLink,
  installExtension,
  startCodeServer,
  type CodeServer,
} from '../tools/codeServer';
import { openGate, type Gate } from '../tools/gate';
import { VSIX } from '../tools/packages';
import { root, run } from '../tools/processes';
import { Profile } from '../tools/profile';
import { eventually } from './eventually';
import { screenshot } from './screenshots';

/** Microsoft's extension can't be had here. */
const REMOTE_SSH_STAND_IN = 'test/support/remoteSshStandIn';

/** Installs one of the tests' own extensions. */
async function installFolder(profile: Profile, folder: string): Promise<void> {
  const out = path.join(profile.folder, `${path.basename(folder)}.vsix`);
  const options = ['--no-dependencies', '--allow-missing-repository', '--skip-license'];
  const vsce = [process.execPath, require.resolve('@vscode/vsce/vsce'), 'package', ...options];
  const cwd = path.join(root, folder);
  await run([...vsce, '--out', out], { cwd, stdio: 'ignore' });
  await installExtension(profile, out);
}

/** An editor in a real browser, with the packaged extension installed as a user would have it. */
export class EditorWindow {
  page!: Page;
  /** All that the editor's server sends to the window. */
  readonly messages = new EventEmitter<{ message: [Buffer | string] }>();
  private lastFolderRequest = '';

  private constructor(
    readonly profile: Profile,
    private readonly server: CodeServer,
    private readonly gate: Gate,
    private readonly browser: Browser,
  ) {}

  static async open(settings: object = {}, { hasRemoteSsh = false } = {}): Promise<EditorWindow> {
    const profile = Profile.create({
      'workbench.colorTheme': 'Default Dark Modern',
      // The first attach would ask about a shorter one.
      ...(hasRemoteSsh && { 'remote.SSH.connectTimeout': 60 }),
      ...settings,
    });
    await installExtension(profile, VSIX);
    if (hasRemoteSsh) await installFolder(profile, REMOTE_SSH_STAND_IN);
    const [server, gate, browser] = await Promise.all([
      startCodeServer(profile),
      openGate(profile.socket),
      launchBrowser(),
    ]);
    const window = new EditorWindow(profile, server, gate, browser);
    window.page = await browser.newPage({ viewport: { width: 1200, height: 700 } });
    window.page.setDefaultTimeout(40_000);
    window.page.on('websocket', (socket) =>
      socket.on('framereceived', ({ payload }) => {
        window.messages.emit('message', payload);
        if (payload.includes('ssh-remote+')) window.lastFolderRequest = payload.toString();
      }),
    );
    await window.load();
    return window;
  }

  async load(): Promise<void> {
    await this.page.goto(editorLink(this.gate, this.profile));
    await this.activity('HPC').waitFor();
  }

  async reload(): Promise<void> {
    await Promise.all([
      this.page.waitForEvent('load'),
      this.runCommand('Developer: Reload Window'),
    ]);
    await this.activity('HPC').waitFor();
  }

  async close(): Promise<void> {
    await this.browser.close();
    await this.server.stop();
    this.gate.close();
    this.profile.remove();
  }

  async install(folder: string): Promise<void> {
    await installFolder(this.profile, folder);
    await this.reload();
  }

  /** Another window of the same editor, with an extension host of its own. */
  async openAnother(): Promise<EditorWindow> {
    const other = new EditorWindow(this.profile, this.server, this.gate, this.browser);
    other.page = await this.browser.newPage({ viewport: this.page.viewportSize() });
    await other.load();
    return other;
  }

  /** Leaves the workspace for one whose only folder is this URI. */
  async openFolder(uri: string): Promise<void> {
    const file = path.join(this.profile.folder, 'remote.code-workspace');
    writeFileSync(file, JSON.stringify({ folders: [{ uri }] }));
    await this.page.goto(this.gate.link(`/?workspace=${encodeURIComponent(file)}`));
    await this.activity('HPC').waitFor();
  }

  /**
   * The folder that `action` opens in a new window. code-server drops the authority from that
   * window's address, so it is read from the extension host's request to the workbench.
   */
  async folderOpenedBy(action: () => Promise<void>): Promise<string> {
    const [popup] = await Promise.all([this.page.waitForEvent('popup'), action()]);
    await popup.close();
    const uri = JSON.parse(/\{"\$mid":1,[^}]*\}/.exec(this.lastFolderRequest)![0]);
    return `${uri.scheme}://${uri.authority}${uri.path}`;
  }

  activity(name: string): Locator {
    return this.page.locator(`.activitybar .action-item:has(a[aria-label^="${name}"])`);
  }

  async showSidebar(name: string): Promise<void> {
    const item = this.activity(name);
    if ((await item.getAttribute('aria-selected')) !== 'true') await item.click();
  }

  async widenSidebar(x: number): Promise<void> {
    const box = (await this.page.locator('.part.sidebar').boundingBox())!;
    await this.page.mouse.move(box.x + box.width, 300);
    await this.page.mouse.down();
    await this.page.mouse.move(x, 300, { steps: 3 });
    await this.page.mouse.up();
  }

  view(title: string): Locator {
    return this.page.locator(`.sidebar .pane:has(.pane-header h3:text-is("${title}"))`);
  }

  row(text: string | RegExp): Locator {
    return this.page.locator('.sidebar .monaco-list-row').filter({ hasText: text }).first();
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator('.notification-toast').filter({ hasText: text }).first();
  }

  status(text: string | RegExp): Locator {
    return this.page.locator('.statusbar-item').filter({ hasText: text }).first();
  }

  get dialog(): Locator {
    return this.page.locator('.monaco-dialog-box');
  }

  get quickInput(): Locator {
    return this.page.locator('.quick-input-widget');
  }

  /** A line of the open file. Its spaces don't break, so a pattern needs `.` for them. */
  line(text: string | RegExp): Locator {
    return this.page.locator('.view-line').filter({ hasText: text }).first();
  }

  /** The page that was opened last. */
  get webview(): FrameLocator {
    return this.page.frameLocator('iframe.webview.ready').last().frameLocator('#active-frame');
  }

  /** The user's settings, as they have been saved. */
  get settings(): Record<string, unknown> {
    return JSON.parse(readFileSync(this.profile.settingsFile, 'utf8'));
  }

  /** Clicks a button of the dialog, or of a notification. */
  async clickButton(name: string, within = this.dialog): Promise<void> {
    await within.getByRole('button', { name, exact: true }).click();
  }

  async clearNotifications(): Promise<void> {
    await this.runCommand('Notifications: Clear All Notifications');
  }

  async toggleView(title: string): Promise<void> {
    await this.view(title).locator('.pane-header h3').click();
  }

  /** A pointer at rest leaves a tooltip over whatever is near. */
  async movePointerAway(): Promise<void> {
    await this.page.mouse.move(0, 0);
  }

  /** Clicks a button that shows while the pointer is over a row or a view. */
  async clickAction(within: Locator, label: string): Promise<void> {
    await this.movePointerAway();
    await within.hover();
    await within.locator(`.action-label[aria-label^="${label}"]`).first().click();
  }

  async chooseFromContextMenu(target: Locator, label: string): Promise<void> {
    await this.openContextMenu(target);
    await this.chooseFromOpenMenu(label);
  }

  async openContextMenu(target: Locator): Promise<void> {
    await this.movePointerAway();
    await target.waitFor();
    // The last known jobs have no menu.
    const lastKnown = this.page
      .locator('.pane')
      .filter({ hasText: /Stale.*(Connecting|Loading)…/ });
    await lastKnown.first().waitFor({ state: 'hidden' });
    await target.click({ button: 'right' });
    await this.page.getByRole('menu').first().waitFor();
    // A menu ignores clicks for 100 ms. This timer ends after its own, however busy the page is.
    await this.page.evaluate('new Promise((resolve) => setTimeout(resolve, 100))');
  }

  /** Where a job's open menu has the rest of its entries. */
  async openSubmenu(): Promise<void> {
    await this.page.getByRole('menuitem', { name: /^More\b/ }).click();
    await this.page.locator('.monaco-submenu').getByRole('menu').waitFor();
    await this.page.evaluate('new Promise((resolve) => setTimeout(resolve, 100))');
  }

  async closeMenu(): Promise<void> {
    while (await this.page.getByRole('menu').count()) await this.page.keyboard.press('Escape');
  }

  async chooseFromOpenMenu(label: string): Promise<void> {
    const item = this.page.getByRole('menuitem', { name: label });
    if (!(await item.count())) await this.openSubmenu();
    await item.click();
    await item.waitFor({ state: 'hidden' });
  }

  async pick(text: string | RegExp): Promise<void> {
    // A row that is used again keeps hidden text from an earlier list.
    const has = this.page.getByText(text).filter({ visible: true });
    await this.quickInput.locator('.monaco-list-row').filter({ has }).first().click();
  }

  /** Waits for the input box that shows `prompt`, and answers it. */
  async answer(prompt: string | RegExp, text?: string): Promise<void> {
    await this.quickInput.getByText(prompt).first().waitFor();
    if (text !== undefined) await this.quickInput.locator('.quick-input-box input').fill(text);
    await this.page.keyboard.press('Enter');
  }

  /** Just after a load, the editor may drop the key, take the focus, or lack the command. */
  async runCommand(title: string): Promise<void> {
    const entry = this.quickInput.locator('.monaco-list-row').filter({ hasText: title }).first();
    const briefly = { timeout: 3000 };
    await eventually(`the palette runs ${title}`, async () => {
      // An open palette keeps the commands that it started with.
      if (await this.quickInput.isVisible()) await this.page.keyboard.press('Escape');
      await this.page.keyboard.press('F1');
      await this.quickInput.locator('.quick-input-box input').fill(`>${title}`, briefly);
      await entry.waitFor(briefly);
      await entry.click({ ...briefly, noWaitAfter: true });
      return true;
    });
  }

  screenshot(name: string): Promise<void> {
    return screenshot(this.page, name);
  }
}
