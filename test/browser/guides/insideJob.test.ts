import assert from 'node:assert/strict';
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import type { Browser, Page } from 'playwright-core';
import { attaching, ssh } from '../../support/attaching';
import { eventually, soon } from '../../support/eventually';
import { bashImage, glibcImage } from '../../support/images';
import { asRoot, HOME, killSessions, onLogin } from '../../support/lab';
import { Laptop } from '../../support/laptop';
import { screenshotAfter } from '../../support/screenshots';
import { launchBrowser } from '../../tools/browser';
import { condaPath } from '../../tools/install';

const PORT = 18443;

describe("an editor's server inside the job", () => {
  const laptop = new Laptop();
  const { attach } = attaching(laptop);
  const prefix = realpathSync(condaPath('code-server'));
  let browser: Browser;
  let page: Page;
  let link: ChildProcess;

  before(async () => (browser = await launchBrowser()));
  afterEach(async function () {
    const name = /container|image/.exec(this.currentTest!.title)?.[0] ?? 'job';
    await screenshotAfter(this.currentTest!, page, `inside-the-${name}`);
    await page.close();
    link.kill();
  });
  after(() => browser.close());

  /** As Remote-SSH connects: it pipes a script to bash, which starts the server unless one runs. */
  async function connect(alias: string, shell = 'bash'): Promise<string> {
    link = spawn('ssh', ['-T', '-L', `${PORT}:127.0.0.1:${PORT}`, alias, shell]);
    link.stdin!.write(`mkdir -p ~/.vscode-server && cd ~/.vscode-server
      if ! grep -qs 'HTTP server listening' log; then
        ${prefix}/bin/node ${prefix}/share/code-server/out/node/entry.js --auth=none \\
          --bind-addr=127.0.0.1:${PORT} --user-data-dir=. --disable-workspace-trust \\
          --disable-telemetry --disable-update-check </dev/null >log 2>&1 &
        echo $! >pid
      fi
      until grep -q 'HTTP server listening' log || ! kill -0 $(cat pid); do sleep 0.1; done
      kill -0 $(cat pid) && cat pid || cat log\n`);
    const answer = String(await once(link.stdout!, 'data'));
    assert.match(answer, /^\d+\n$/);
    return answer;
  }

  async function openTerminal(alias: string, shell?: string, more = {}): Promise<string> {
    const settings = {
      'chat.disableAIFeatures': true,
      'terminal.integrated.gpuAcceleration': 'off',
      'workbench.startupEditor': 'terminal',
      'workbench.secondarySideBar.defaultVisibility': 'hidden',
      ...more,
    };
    await onLogin(
      'mkdir -p .vscode-server/User project; echo "$1" >.vscode-server/User/settings.json',
      JSON.stringify(settings),
    );
    const server = await connect(alias, shell);
    page = await browser.newPage({ viewport: { width: 1200, height: 700 } });
    page.setDefaultTimeout(60_000);
    await page.goto(`http://127.0.0.1:${PORT}/?folder=${HOME}/project`);
    await page.locator('.xterm-rows', { hasText: /[$>]/ }).waitFor();
    return server;
  }

  /** A terminal that is starting or reconnecting may lose keys, so `line` must bear repeating. */
  async function terminalSays(line: string, expected: string): Promise<void> {
    const rows = page.locator('.xterm-rows', { hasText: expected });
    let tries = 0;
    const ask = async () => {
      await page.locator('.xterm-screen').click();
      // Half a line may have left a quote open.
      if (tries++ > 0) await page.keyboard.press('Control+c');
      await page.keyboard.type(`${line}\n`);
      await rows.waitFor({ timeout: 15_000 });
    };
    await soon(`the terminal says ${expected}`, ask, 60_000);
  }

  /** The debugger and notebook kernels start from the extension host, and inherit what it has. */
  function extensionHostVariables(): Promise<string> {
    const script =
      'tr "\\0" "\\n" <"/proc/$(pgrep -u researcher -f "type=extension[H]ost")/environ"';
    return eventually('the extension host runs', () => asRoot('login', script));
  }

  async function outlivesTheLink(alias: string, server: string): Promise<void> {
    await terminalSays('kept=before; echo "set $kept"', 'set before');
    await Promise.all([once(link, 'exit'), killSessions('researcher')]);
    await assert.rejects(fetch(`http://127.0.0.1:${PORT}/healthz`));
    assert.equal(await connect(alias), server);
    await terminalSays('echo "still $kept"', 'still before');
  }

  it("gives its terminal and its extensions the job's environment, and outlives the link", async () => {
    await onLogin(`mkdir -p venv/bin; echo 'export PATH=~/venv/bin:$PATH' >venv/bin/activate`);
    const { alias, jobId } = await attach({
      sbatchArgs: ['--gpus=1'],
      environment: { venv: '~/venv' },
    });
    const server = await openTerminal(alias);
    await terminalSays(
      'echo "job $SLURM_JOB_ID, GPU $CUDA_VISIBLE_DEVICES"',
      `job ${jobId}, GPU 0`,
    );
    const variables = await extensionHostVariables();
    assert.match(variables, new RegExp(`^SLURM_JOB_ID=${jobId}$`, 'm'));
    assert.match(variables, /^PATH=.*venv\/bin/m);
    await outlivesTheLink(alias, server);
  });

  for (const [shell, file, line] of [
    ['/bin/bash', '.bashrc', 'PATH=/usr/bin:$PATH; PROMPT_COMMAND=true'],
    ['/bin/tcsh', '.cshrc', 'set path = (/usr/bin /bin); set prompt = "> "'],
    ['/bin/sh', '.profile', 'PATH=/usr/bin:/bin'],
  ] as const) {
    it(`has the job's python in the terminal of a user whose shell is ${shell}`, async () => {
      const setShell = (path: string) =>
        asRoot('login', `sed -i "/^researcher:/s|[^:]*$|${path}|" /etc/passwd`);
      await onLogin(`mkdir -p venv/bin; install /dev/null venv/bin/python3; echo '${line}' >${file}
        echo 'export PATH=~/venv/bin:$PATH' >venv/bin/activate
        printf '#!/bin/sh\necho "[$(command -v python3) \${SHELL##*/}]"' >ask; chmod +x ask`);
      await setShell(shell);
      try {
        await openTerminal((await attach({ environment: { venv: '~/venv' } })).alias);
        await terminalSays('~/ask', `[${HOME}/venv/bin/python3 ${shell.slice('/bin/'.length)}]`);
      } finally {
        await setShell('/bin/bash');
      }
    });
  }

  it("starts as Cursor's does, and its login terminal has the GPUs, and the image's files and PATH", async () => {
    const container = { runtime: 'apptainer' as const, image: await bashImage(), binds: [prefix] };
    const { alias, jobId } = await attach({ sbatchArgs: ['--gpus=2'], environment: { container } });
    await onLogin('echo "export PROFILE=read" >.bash_profile');
    await openTerminal(alias, 'bash --login -c bash', {
      'terminal.integrated.profiles.linux': { login: { path: '/bin/bash', args: ['-l'] } },
      'terminal.integrated.defaultProfile.linux': 'login',
    });
    await terminalSays(
      'echo "job $SLURM_JOB_ID, GPUs $CUDA_VISIBLE_DEVICES, in $(cat /etc/image-name)"',
      `job ${jobId}, GPUs 0,1, in busybox`,
    );
    await terminalSays(
      'echo "profile $PROFILE, $(command -v python3)"',
      'profile read, /opt/env/bin/python3',
    );
    assert.match(
      await extensionHostVariables(),
      /^PATH=(\S*remote-cli:)?[^:]*hooks\/bin:\/opt\/env\/bin:/m,
    );
  });

  it('does the same inside a container that has no bash', async () => {
    const container = { runtime: 'apptainer' as const, image: await glibcImage(), binds: [prefix] };
    const { alias, jobId } = await attach({ environment: { container } });
    await assert.rejects(ssh(alias, 'command -v bash'));
    const server = await openTerminal(alias);
    await terminalSays(
      'echo "job $SLURM_JOB_ID in $(cat /etc/image-name)"',
      `job ${jobId} in busybox`,
    );
    assert.match(await extensionHostVariables(), /^IN_IMAGE=yes$/m);
    await outlivesTheLink(alias, server);
  });
});
