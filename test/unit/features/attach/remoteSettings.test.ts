import assert from 'node:assert/strict';
import { offerHostSettings, undoChanges } from '../../../../src/features/attach/remoteSettings';
import { attachHost } from '../../../support/hosts';

describe("Remote-SSH's settings", () => {
  it('change only when the user says so, and go back unless the user has changed them since', async () => {
    const { host, user, settings } = attachHost();
    await offerHostSettings(host, 'hlrn-a100');
    assert.deepEqual(settings, {});
    await user.wasTold('remotePlatform for hlrn-a100').buttons.Set!();
    assert.deepEqual(settings, {
      'remote.SSH.remotePlatform': { 'hlrn-a100': 'linux' },
      'remote.SSH.connectTimeout': 60,
    });
    Object.assign(settings, { 'remote.SSH.connectTimeout': 90 });
    await undoChanges(host);
    assert.deepEqual(settings, { 'remote.SSH.connectTimeout': 90 });
  });

  it('are offered once for an alias, and for none after a refusal', async () => {
    const { host, user } = attachHost();
    for (const alias of ['a', 'a', 'b']) await offerHostSettings(host, alias);
    await user.wasTold('for b').buttons["Don't Ask Again"]!();
    await offerHostSettings(host, 'c');
    assert.equal(user.told.length, 2);
  });
});
