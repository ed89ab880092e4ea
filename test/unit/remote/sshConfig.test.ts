import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import fc from 'fast-check';
import { addInclude, includeLine, withFirstLine } from '../../../src/remote/config/include';
import { OurConfig } from '../../../src/remote/config/ourConfig';
import { namedHosts, readConfig } from '../../../src/remote/config/read';
import { renderEntry } from '../../../src/remote/config/render';
import { quoteForShell } from '../../../src/remote/quote';
import { examples, posixOnly, scratchFolder } from '../../support/helpers';
import { JOB_ENTRY } from '../../support/jobEntry';
import { proxyWords, readAsVscodium } from '../../support/vscodium';

describe('quoting', () => {
  posixOnly('gives a real shell back the same words', () => {
    const word = fc.string({ unit: fc.constantFrom(...' \n\'"\\$`!*?~#=%{}()a界') });
    const words = fc.sample(word, { seed: 1, numRuns: 500 });
    const printed = execFileSync('sh', ['-c', quoteForShell(['printf', '%s\\0', ...words])]);
    assert.deepEqual(printed.toString().split('\0').slice(0, -1), words);
  });
});

describe("the user's SSH config", () => {
  const scratch = scratchFolder();
  const settings = () => ({ configFile: scratch('config') });
  const ours = (folder = 'ours') => new OurConfig(scratch(folder), settings);

  it('lists plain hosts through Include, but not patterns or our own', async () => {
    fs.mkdirSync(scratch('conf (d)'));
    fs.writeFileSync(scratch('conf (d)/a'), `host=c\nInclude "${scratch('config')}"`);
    fs.writeFileSync(scratch('ours'), 'Host hlrn-node');
    const lines = [
      'Host a "b" *.x !n # d',
      '#Host e',
      `Include "${scratch('conf (d)/*')}" "${scratch('ours')}"`,
      'HostName f',
    ];
    fs.writeFileSync(scratch('config'), lines.join('\r\n'));
    assert.deepEqual(namedHosts(await readConfig(scratch('config')), scratch('ours')), [
      'a',
      'b',
      'c',
    ]);
  });

  it('gains a first line once, and keeps every other byte', () => {
    fc.assert(
      fc.property(fc.uint8Array(), (bytes) => {
        const edited = withFirstLine(Buffer.from(bytes), 'Include x');
        assert.deepEqual(edited.subarray(edited.indexOf('\n') + 1), Buffer.from(bytes));
        assert.deepEqual(withFirstLine(edited, 'Include x'), edited);
      }),
      { seed: 1 },
    );
  });

  examples(
    (config: string) => withFirstLine(Buffer.from(config), 'I').toString(),
    [
      ['Host a\r\n', 'I\r\nHost a\r\n'],
      ['Host a', 'I\nHost a'],
    ],
  );

  for (const folder of ['plain', 'two words', 'Zoë 100% [x] $& #1']) {
    it(`makes ssh read our file in a folder named ${folder}`, async () => {
      fs.writeFileSync(scratch('config'), 'Host *\n  User me\n');
      assert.equal(await ours(folder).isIncluded(), false);
      await addInclude(settings(), ours(folder).file);
      assert.equal(await ours(folder).isIncluded(), true);
    });
  }

  it('sees that an Include below a Host has no effect', async () => {
    fs.writeFileSync(scratch('config'), `Host a\n${includeLine(ours().file)}\n`);
    assert.equal(await ours().isIncluded(), false);
  });

  it('keeps a hard link', async () => {
    fs.writeFileSync(scratch('dotfile'), 'Host a');
    fs.linkSync(scratch('dotfile'), scratch('config'));
    await addInclude(settings(), '/ours');
    assert.equal(fs.readFileSync(scratch('dotfile'), 'utf8'), 'Include /ours\nHost a');
  });

  posixOnly('writes through a symlink, also a dangling one, and keeps the mode', async () => {
    fs.symlinkSync('dotfiles/ssh', scratch('config'));
    await addInclude(settings(), '/a');
    fs.chmodSync(scratch('dotfiles/ssh'), 0o640);
    await addInclude(settings(), '/b');
    assert.equal(fs.readlinkSync(scratch('config')), 'dotfiles/ssh');
    assert.equal(fs.readFileSync(scratch('config'), 'utf8'), 'Include /b\nInclude /a\n');
    assert.equal(fs.statSync(scratch('config')).mode & 0o777, 0o640);
  });

  for (const [fault, content, mode] of [
    ['read-only', 'Host a\n', 0o400],
    ['Bad configuration', 'Hots a\n', 0o600],
  ] as const) {
    it(`is left alone, with the line to paste, when: ${fault}`, async () => {
      fs.writeFileSync(scratch('config'), content, { mode });
      await assert.rejects(
        addInclude(settings(), '/ours'),
        new RegExp(`${fault}.*first line yourself: Include /ours$`),
      );
      assert.equal(fs.readFileSync(scratch('config'), 'utf8'), content);
    });
  }
});

describe('an entry of ours', () => {
  const job = JOB_ENTRY;
  const files = {
    keyFile: 'C:\\Users\\Ann Lee\\id',
    knownHostsFile: 'C:\\Users\\100%\\known',
    askFile: '/a "b" 5%/no',
    desktopLogin: ['C:\\Program Files\\VSCodium.exe', 'C:\\Zoë\\login.cjs'],
  };

  it("quotes Windows' paths", () => {
    const entry = renderEntry(job, files, 'win32');
    assert.ok(
      entry.includes('ProxyCommand "C:/Program Files/OpenSSH/ssh.exe" -o RemoteCommand=none'),
    );
    assert.ok(entry.includes('IdentityFile "C:/Users/Ann Lee/id"\n'));
    assert.ok(entry.includes('UserKnownHostsFile "C:/Users/100%%/known"\n'));
  });

  it("gives VSCodium's extension each path whole, and an ssh that sends no empty password", () => {
    const wordsOn = (platform: NodeJS.Platform, ssh: string, more = {}) => {
      const paths = { ...files, keyFile: '/id', knownHostsFile: '/known' };
      const config = renderEntry({ ...job, ssh, ...more }, paths, platform);
      return proxyWords(readAsVscodium(config, job.alias)).join('|');
    };
    const options = '-o|RemoteCommand=none|-W|[n1]:2222|hlrn';
    assert.equal(
      wordsOn('win32', job.ssh),
      `C:/Program Files/OpenSSH/ssh.exe|-o|BatchMode=yes|${options}`,
    );
    const holder = { configFile: 'C:\\a b\\config', usesCmd: true, needsUser: true };
    assert.deepEqual(wordsOn('win32', 'C:\\ssh.exe', { holder }).split('|::|'), [
      'C:/Program Files/VSCodium.exe|C:/Zoë/login.cjs',
      'C:/ssh.exe|-nq|-F|C:/a b/config|-l|probe|hpc-workbench-login|port',
      'C:/ssh.exe|-F|C:/a b/config|-o|BatchMode=yes|-o|RemoteCommand=none|-W|[n1]:2222|hpc-workbench-login',
      `C:/ssh.exe|${options}`,
    ]);
    assert.equal(
      wordsOn('darwin', '/$a/ssh'),
      `env|SSH_ASKPASS_REQUIRE=force|SSH_ASKPASS=/a "b" 5%/no|/$a/ssh|${options}`,
    );
  });

  for (const hostName of ['n1\nProxyCommand x', '$(x)', '-oX', '%h', '']) {
    it(`refuses the node name ${JSON.stringify(hostName)}`, () => {
      assert.throws(() => renderEntry({ ...job, address: hostName }, files, 'win32'), {
        kind: 'ssh-config',
      });
    });
  }
});
