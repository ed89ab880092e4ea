import assert from 'node:assert/strict';
import {
  offerHostSettings,
  serverFolderOf,
  serverOffHome,
  undoChanges,
} from '../../../../src/features/attach/remoteSettings';
import { attachHost } from '../../../support/hosts';
import { ESCAPE } from '../../../support/user';

describe("Remote-SSH's settings", () => {
  it('change only when the user says so, and go back unless the user has changed them since', async () => {
    const { host, settings } = attachHost({ timeout: 15 });
    const offer = await offerHostSettings(host, 'hlrn-a100', false);
    assert.match(offer!.question, /treat hlrn-a100 as Linux/);
    assert.deepEqual(settings, {});
    await offer!.buttons.Set!();
    assert.deepEqual(settings, {
      'remote.SSH.remotePlatform': { 'hlrn-a100': 'linux' },
      'remote.SSH.connectTimeout': 60,
    });
    Object.assign(settings, { 'remote.SSH.connectTimeout': 90 });
    await undoChanges(host);
    assert.deepEqual(settings, { 'remote.SSH.connectTimeout': 90 });
  });

  it('have a long timeout before the window opens, and keep the other hosts', async () => {
    const { host, user, settings } = attachHost({ timeout: 15 });
    settings['remote.SSH.remotePlatform'] = { desk: 'windows' };
    user.answers(
      'Set it to treat a as Linux, and to wait up to 60 seconds for a connection?',
      'Set',
    );
    await offerHostSettings(host, 'a', true);
    assert.deepEqual(settings, {
      'remote.SSH.remotePlatform': { desk: 'windows', a: 'linux' },
      'remote.SSH.connectTimeout': 60,
    });
  });

  it("name the server's folder as each editor reads them", () => {
    const { host, settings } = attachHost();
    settings['remote.SSH.serverInstallPath'] = { '*': '/all', 'hlrn-*': '$HOME/hlrn', a: '/own' };
    const folders = () => ['a', 'hlrn-a'].map((alias) => serverFolderOf(host, alias));
    assert.deepEqual(folders(), ['/own/.vscode-server', '~/.vscode-server']);
    const variant = { ...host.remoteSsh.variant(), isVscodium: true };
    host.remoteSsh.variant = () => variant;
    assert.deepEqual(folders(), ['/own', '~/hlrn']);
    assert.equal(serverOffHome(host, { jobFolder: '/scratch' } as never, 'b'), undefined);
  });

  it('hold up no second window for a timeout that the user has declined', async () => {
    const { host, user, settings } = attachHost({ timeout: 15 });
    user.answers('may give up', ESCAPE).answers('may give up', 'Open Anyway');
    await assert.rejects(offerHostSettings(host, 'a', true), { kind: 'cancelled' });
    for (const alias of ['a', 'a'])
      assert.equal(await offerHostSettings(host, alias, true), undefined);
    const offer = await offerHostSettings(host, 'b', true);
    user.done();
    assert.deepEqual([settings, user.told], [{}, []]);
    assert.match(offer!.question, /Set it to treat b as Linux\?$/);
  });

  it('are offered once for an alias, and for none after a refusal', async () => {
    const { host } = attachHost();
    const offerFor = (alias: string) => offerHostSettings(host, alias, true);
    assert.ok(await offerFor('a'));
    assert.equal(await offerFor('a'), undefined);
    await (await offerFor('b'))!.buttons["Don't Ask Again"]!();
    assert.equal(await offerFor('c'), undefined);
  });
});
