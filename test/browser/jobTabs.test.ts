import assert from 'node:assert/strict';
import { endSharedLogins } from '../support/credentials';
import { sbatchScript } from '../support/jobs';
import { onLogin, untilState } from '../support/lab';
import { FOLLOW_SYSTEM, inEachTheme } from '../support/themes';
import { walk } from '../support/walk';
import { EditorWindow } from '../support/window';

describe("a job's tabs after a reload #full", function () {
  let editor: EditorWindow;
  let id: string;
  walk(this, 'job-tabs', () => editor);
  const tab = (name: string) => editor.page.locator('.tab', { hasText: name });
  const [log, page] = [() => tab(`kept-${id}.log`), () => tab(`${id} kept`)];
  const heading = () => editor.webview.getByRole('heading', { name: `Job ${id}: kept` });

  before(async () => {
    id = await sbatchScript('kept', 'seq 300; echo first-end; touch ~/said; tail -f ~/said');
    await untilState(id, 'RUNNING');
    // The site has a second factor, so no window logs in by itself.
    const clusters = [{ name: 'hlrn', site: 'alliance' }];
    editor = await EditorWindow.open({ 'hpc.clusters': clusters, ...FOLLOW_SYSTEM });
  });

  it('come back on the login that is there, and the log goes on', async () => {
    await editor.runCommand('HPC: Open Job Page');
    await editor.pick(`${id} kept`);
    await heading().waitFor();
    await editor.runCommand('HPC: Open Job Log');
    await editor.pick(`${id} kept`);
    await editor.line(/first-end/).waitFor();
    await editor.reload();
    await editor.line(/first-end/).waitFor();
    await onLogin('echo second-end >>said');
    await editor.line(/second-end/).waitFor();
    await page().click();
    await heading().waitFor();
  });

  it('wait for the user where there is no login', async () => {
    await endSharedLogins();
    await editor.reload();
    const connect = editor.webview.getByRole('button', { name: 'Connect to hlrn' });
    await connect.waitFor();
    await inEachTheme(editor, 'job-tabs-page');
    await log().click();
    await editor.line(/You.need.to.log.in/).waitFor();
    const lens = editor.page.locator('.codelens-decoration a', { hasText: /Connect.to.hlrn/ });
    await lens.waitFor();
    await inEachTheme(editor, 'job-tabs-log');
    assert.equal(await editor.quickInput.isVisible(), false);
    await lens.click();
    await editor.line(/second-end/).waitFor();
    await lens.waitFor({ state: 'hidden' });
    await page().click();
    await heading().waitFor();
  });

  it('stay closed once they are closed', async () => {
    await log().click({ button: 'middle' });
    await log().waitFor({ state: 'detached' });
    await editor.reload();
    await heading().waitFor();
    assert.equal(await log().count(), 0);
  });
});
