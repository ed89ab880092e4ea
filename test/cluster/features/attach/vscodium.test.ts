import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { attachUnasked, attachWithPreset } from '../../../../src/features/attach/questions';
import { cancelJobs } from '../../../../src/features/jobs/operations';
import { attaching, ssh } from '../../../support/attaching';
import { endSharedLogins, nextOneTimeCode, PASSWORD } from '../../../support/credentials';
import { eventually } from '../../../support/eventually';
import { scratchFolder } from '../../../support/helpers';
import { attachHost } from '../../../support/hosts';
import { HOME, onLogin, sshdLogCount } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { askAsVscodium, vscodiumCommand } from '../../../support/vscodium';

const PORT = 18890;

describe("VSCodium's way into a job (against a stand-in)", () => {
  const laptop = new Laptop();
  const { attach } = attaching(laptop);

  const desktop = scratchFolder();
  const { PATH } = process.env;
  /** Stands in for the desktop's dialog. With no answer, the user cancels. */
  function answerOnDesktop(answer?: string): void {
    if (answer !== undefined) fs.writeFileSync(desktop('answer'), `${answer}\n`);
    const dialog = `#!/bin/sh\ncd '${desktop()}'; echo "$4" >>asked; cat answer && rm answer`;
    fs.writeFileSync(desktop('zenity'), dialog, { mode: 0o755 });
    process.env.PATH = `${desktop()}:${PATH}`;
  }
  afterEach(() => void (process.env.PATH = PATH));

  it("passes the user's own ProxyJump, and with no job says so, as ssh does", async () => {
    fs.appendFileSync(laptop.userConfig, 'Host hlrn-*\n  ProxyJump gateway\n');
    const { jobId } = await attach({}, { preset: 'gpu' });
    assert.equal(await askAsVscodium('hlrn-gpu', 'echo $SLURM_JOB_ID'), `${jobId}\n`);
    await cancelJobs(laptop.workbench, laptop.cluster, [jobId]);
    await assert.rejects(askAsVscodium('hlrn-gpu', 'true'), /goes to this-preset-has-no-job/);
    await assert.rejects(ssh('hlrn-gpu', 'true'), /resolve hostname this-preset-has-no-job/);
  });

  function vscodium() {
    const editor = attachHost();
    const variant = { ...editor.host.remoteSsh.variant(), isVscodium: true };
    editor.host.remoteSsh.variant = () => variant;
    editor.host.remoteSsh.product = async () => ({
      version: '1.99.3',
      release: '2846',
      commit: 'c0ffee',
      quality: 'stable',
      serverApplicationName: 'codium-server',
      serverDataFolderName: '.vscodium-server',
      serverDownloadUrlTemplate: `http://127.0.0.1:${PORT}/\${os}-\${arch}-\${version}\${release}.tgz`,
    });
    return editor;
  }

  it('finds its server unpacked by the login node, on a node that has no internet #full', async () => {
    const { host, user, settings, windows } = vscodium();
    const open = (request: object) =>
      attachUnasked(laptop.workbench, host, laptop.cluster, {
        sbatchArgs: [],
        open: true,
        ...request,
      });
    const archive = `linux-${process.arch}-1.99.32846.tgz`;
    const url = `http://127.0.0.1:${PORT}/${archive}`;
    const folder = `${HOME}/.vscodium-server/bin/c0ffee`;
    const { alias, jobId } = await open({});
    user.wasTold(`unpack ${url} in ${folder} yourself`);
    assert.deepEqual([windows.length, await onLogin('ls -A .vscodium-server/bin')], [1, '']);

    const httpd = await onLogin(
      `mkdir -p site/bin "$2"; touch "$2/vscode-server.tar.gz"; cd site
       echo 'echo "in $SLURM_JOB_ID"' >bin/codium-server; chmod +x bin/*; tar -czf "$1" ./bin
       busybox httpd -f -p 127.0.0.1:${PORT} &>/dev/null & echo $!`,
      archive,
      folder,
    );
    const start = (server: string) =>
      askAsVscodium(alias, vscodiumCommand(`curl -s ${url} || ${server}/bin/codium-server`));
    try {
      await eventually('it serves', () => onLogin('curl -sI "$1"', url));
      await open({ jobId });
      assert.equal(await start(folder), `in ${jobId}\n`);
      settings['remote.SSH.serverInstallPath'] = { '*': '/no', 'hlrn-*': '~/moved', a: '/no' };
      await open({ jobId });
      assert.equal(await start('~/moved/bin/c0ffee'), `in ${jobId}\n`);
    } finally {
      await onLogin('kill "$1"', httpd);
    }
    await open({ jobId });
    assert.equal(user.progress.filter((title) => title.startsWith('Downloading')).length, 3);
  });

  it('gets no job where the login prompts and is not shared', async () => {
    laptop.ssh = { shareLogin: false };
    laptop.answer = () => PASSWORD;
    const cluster = laptop.use({ host: 'password-user@hlrn' });
    await assert.rejects(
      attachWithPreset(laptop.workbench, vscodium().host, cluster),
      /VSCodium can't ask for your password.*Turn on the shared login/,
    );
  });

  for (const [server, lines, answer, mark] of [
    ['login', 'User otp-user', nextOneTimeCode, ''],
    ['gateway', 'User researcher\n ProxyJump password-user@gateway', () => PASSWORD, ' #full'],
  ] as const) {
    it(`rides the shared login where ${server} prompts, and without it asks on the desktop or spends no attempt${mark}`, async () => {
      laptop.configure('Host hlrn', ' HostName login', ` ${lines}`);
      laptop.answer = answer;
      await laptop.cluster.connect();
      const { alias, jobId } = await attach();
      const count = (pattern: string) => sshdLogCount(pattern, server);
      const attempts = () => count('^(Accepted|Failed|error: PAM)');
      const before = await attempts();
      assert.equal(await askAsVscodium(alias, 'echo $SLURM_JOB_ID'), `${jobId}\n`);

      laptop.workbench.dispose();
      await endSharedLogins();
      const gaveUp = () => count('^Connection (closed|reset) by authenticating');
      const earlier = await gaveUp();
      await assert.rejects(askAsVscodium(alias, 'true'), /The ProxyCommand ended/);
      await eventually('the server has seen it go', async () => (await gaveUp()) > earlier);
      answerOnDesktop();
      await assert.rejects(askAsVscodium(alias, 'true'), /The ProxyCommand ended/);
      assert.deepEqual([await attempts(), laptop.prompts.length], [before, 1]);

      answerOnDesktop(await answer());
      assert.equal(await askAsVscodium(alias, 'echo $SLURM_JOB_ID'), `${jobId}\n`);
      assert.match(
        fs.readFileSync(desktop('asked'), 'utf8'),
        /^(--text=SSH: [^]*?password.*\n){2}$/i,
      );
    });
  }

  for (const transport of ['openssh', 'builtin']) {
    it(`rides our holder's login over ${transport}, and spends no attempt without it #full`, async () => {
      laptop.configure('Host hlrn', ' HostName login', ' User otp-user');
      laptop.ssh = { canMultiplex: false };
      laptop.answer = nextOneTimeCode;
      const attempts = () => sshdLogCount('^(Accepted|Failed|error: PAM)');
      const before = await attempts();
      await laptop.use({ transport }).connect();
      const { alias, jobId } = await attach();
      const ask = () => askAsVscodium(alias, 'echo $SLURM_JOB_ID');
      assert.deepEqual(await Promise.all([ask(), ask()]), [`${jobId}\n`, `${jobId}\n`]);

      laptop.workbench.dispose();
      await endSharedLogins();
      await assert.rejects(ask(), /The ProxyCommand ended/);
      assert.deepEqual([await attempts(), laptop.prompts.length], [before + 1, 1]);
      answerOnDesktop(await nextOneTimeCode());
      assert.equal(await ask(), `${jobId}\n`);

      await laptop.use({ transport }, laptop.openWindow()).connect();
      assert.equal(await ask(), `${jobId}\n`);
    });
  }
});
