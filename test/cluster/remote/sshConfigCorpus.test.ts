// In the lab, which has no route out, although nothing here connects: `ssh -G` only prints.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { effectiveConfig } from '../../../src/remote/config/effective';
import { addInclude } from '../../../src/remote/config/include';
import { OurConfig } from '../../../src/remote/config/ourConfig';
import { readConfig } from '../../../src/remote/config/read';
import { resolveHost } from '../../../src/remote/config/resolve';
import { casesOf } from '../../support/fullRun';
import { scratchFolder } from '../../support/helpers';
import { exec } from '../../support/lab';

const CORPUS = '../shared/corpus/sshconfig';

const TRICKY = `Host a
  HostName %h.Example
  IdentityFile "~/my key"
Host !b *.example a
  Port=2200
  ProxyCommand none
  ProxyJump never
Match originalhost b !user root
  User bee
Match final host *.example
  User late
  IdentityFile second
Host a.example
  HostKeyAlias canonical
`;

describe('SSH configs', () => {
  const scratch = scratchFolder();

  async function check(original: Buffer): Promise<void> {
    const settings = { configFile: scratch('config') };
    fs.writeFileSync(settings.configFile, original, { mode: 0o600 });
    const file = await readConfig(settings.configFile);
    const patterns = file.lines.flatMap(({ keyword, values }) =>
      keyword === 'host' ? values : [],
    );
    const hosts = [
      ...new Set(patterns.map((pattern) => pattern.replace(/[*?]/g, 'x').replace(/^!/, ''))),
    ];
    hosts.push('unlisted');
    const meanings = () =>
      Promise.all(
        hosts.map((host) =>
          exec(['ssh', '-G', '-F', settings.configFile, host]).catch(() => 'refused'),
        ),
      );
    const before = await meanings();

    for (const host of hosts.filter((_host, index) => before[index] !== 'refused')) {
      const [theirs, ours] = [await effectiveConfig(settings, host), resolveHost(file, host)];
      for (const keyword of ['hostname', 'user', 'port', 'hostkeyalias']) {
        assert.equal(ours.get(keyword), theirs.get(keyword), `${keyword} of ${host}`);
      }
      for (const keyword of ['proxyjump', 'proxycommand']) {
        assert.equal(
          (ours.get(keyword) ?? 'none') !== 'none',
          theirs.has(keyword),
          `${keyword} of ${host}`,
        );
      }
      assert.equal(ours.get('identityfile'), theirs.get('identityfile'), `the key of ${host}`);
    }

    const ourConfig = new OurConfig(scratch('ours'), () => settings);
    await ourConfig.update(() => [{ kind: 'login', alias: 'ours', hostName: 'x', user: 'y' }]);
    if (before.every((meaning) => meaning === 'refused')) {
      await assert.rejects(addInclude(settings, ourConfig.file), { kind: 'ssh-config' });
      assert.deepEqual(fs.readFileSync(settings.configFile), original);
      return;
    }
    await addInclude(settings, ourConfig.file);
    assert.ok(await ourConfig.isIncluded());
    assert.deepEqual(await meanings(), before);
    assert.deepEqual(fs.readFileSync(settings.configFile).subarray(-original.length), original);
  }

  it('reads a tricky one as ssh does, and edits it with no change of meaning', async () => {
    await check(Buffer.from(TRICKY));
    await check(Buffer.from(TRICKY.replaceAll('\n', '\r\n').trim()));
  });

  const names = fs.existsSync(CORPUS) ? fs.readdirSync(CORPUS) : [];
  if (names.length === 0) it.skip('does the same for real ones from the corpus');
  for (const name of names.slice(0, casesOf(names.length)))
    it(`does the same for ${name}`, () => check(fs.readFileSync(path.join(CORPUS, name))));
});
