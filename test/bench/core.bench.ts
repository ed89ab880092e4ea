import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import * as path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { formatTime, median, report, time, under } from '../support/bench';
import { endSharedLogins } from '../support/credentials';
import { eventually } from '../support/eventually';
import { asRoot, exec, onLogin, sbatch, sshdLogCount } from '../support/lab';
import { Laptop } from '../support/laptop';
import { installProbe, probe } from '../support/probe';
import { EditorWindow } from '../support/window';

/** By the page's own clock: from the next click until a job and a quota show, and until they are new. */
const TIME_THE_VIEWS = `window.times = new Promise((resolve) => addEventListener('pointerdown', (click) => {
  let painted;
  new MutationObserver(() => {
    const text = document.querySelector('.part.sidebar').textContent;
    if (!/\\d train/.test(text) || !/Home/.test(text)) return;
    painted ??= performance.now() - click.timeStamp;
    if (!/Stale/.test(text)) resolve([painted, performance.now() - click.timeStamp]);
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
}, { once: true, capture: true })); undefined`;

describe('connecting', () => {
  const laptop = new Laptop();

  it('notices a dead link', async () => {
    await laptop.cluster.connect();
    const plain = spawn('ssh', ['-o', 'ServerAliveInterval=15', 'hlrn', 'echo; exec cat']);
    await once(plain.stdout, 'data');
    await asRoot('login', 'ip link set eth0 down');
    const isLost = () => laptop.cluster.snapshot.connection.status !== 'connected';
    const [ours, ssh] = await Promise.all([
      time(() => eventually('it notices', isLost, 120_000)),
      time(() => once(plain, 'exit')),
    ]);
    await asRoot('login', 'ip link set eth0 up');
    report({
      work: 'Notice a dead link (one run)',
      ours: formatTime(ours),
      baseline: `${formatTime(ssh)}: \`ssh\` with \`ServerAliveInterval 15\``,
      target: under(45_000, ours),
    });
  });

  it('activates', async () => {
    const editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn', site: 'gwdg' }] });
    await installProbe(editor);
    const connections = await sshdLogCount('');
    const times = { 'HPC Workbench': [] as number[], probe: [] as number[] };
    const ownTimes: number[] = [];
    const timeOf = (name: string) =>
      editor.page
        .locator(`.runtime-extensions-editor .extension:has(.name:text-is("${name}"))`)
        .locator('.activation-time', { hasText: /\dms/ });
    for (let run = 0; run < 7; run++) {
      // A page that is opened during an activation never shows its time.
      await eventually('both are active', async () => {
        await editor.runCommand('View: Close All Editors');
        await editor.runCommand('Developer: Show Running Extensions');
        for (const name of Object.keys(times)) await timeOf(name).waitFor({ timeout: 3000 });
        return true;
      });
      for (const [name, values] of Object.entries(times)) {
        values.push(Number(/(\d+)ms/.exec(await timeOf(name).innerText())![1]));
      }
      ownTimes.push(await probe('activation'));
      await editor.reload();
    }
    const seen = (await sshdLogCount('')) - connections;
    await editor.runCommand('View: Close All Editors');
    const firstUse = await time(async () => {
      await editor.showSidebar('HPC');
      await editor.row('grete:shared').waitFor();
    });
    await editor.close();
    report({
      work: 'First click on the sidebar, to its partitions (one run)',
      ours: formatTime(firstUse),
      baseline: `${formatTime(await time(() => exec(['ssh', 'hlrn', 'sinfo'])))}: \`ssh hlrn sinfo\``,
    });
    const ours = median(ownTimes);
    const shown = formatTime(median(times['HPC Workbench']));
    report({
      work: 'Activation',
      ours: `${formatTime(ours)}, shown as ${shown}, ${seen} connections`,
      baseline: `Shown as ${formatTime(median(times.probe))}: an all but empty extension`,
      target: ['Under 50 ms, no network', ours < 50 && seen === 0],
    });
  });

  it('paints what it last knew', async () => {
    await sbatch('--hold', '-J', 'train');
    const editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn' }] });
    await editor.showSidebar('HPC');
    for (const row of ['train', /^Home/]) await editor.row(row).waitFor();
    const runs: number[][] = [];
    for (let run = 0; run < 5; run++) {
      await editor.showSidebar('Explorer');
      await editor.reload();
      await endSharedLogins();
      // The editor's own start-up is over by then.
      await setTimeout(10_000);
      await editor.page.evaluate(TIME_THE_VIEWS);
      await editor.showSidebar('HPC');
      runs.push(await editor.page.evaluate<number[]>('window.times'));
    }
    await editor.close();
    const [painted = 0, fresh = 0] = [0, 1].map((index) => median(runs.map((run) => run[index]!)));
    report({
      work: 'First click on the sidebar, to the last known jobs and quotas',
      ours: formatTime(painted),
      baseline: `${formatTime(fresh)}: to new ones, with the login`,
      target: under(300, painted),
    });
  });

  it('goes from install to a first job', async () => {
    rmSync(path.join(laptop.sshFolder, 'config'));
    let editor!: EditorWindow;
    const ours = await time(async () => {
      editor = await EditorWindow.open();
      await editor.runCommand('HPC: Add Cluster');
      await editor.pick('Another Slurm cluster');
      await editor.answer('host name', 'login');
      await editor.answer('Your user name', 'researcher');
      await editor.dialog.getByRole('button', { name: 'Add Line' }).click();
      await editor
        .notification('Connected')
        .getByRole('button', { name: 'Submit a Test Job' })
        .click();
      await editor.page.locator('.view-line', { hasText: /is.ready/ }).waitFor();
    });
    await editor.close();
    await endSharedLogins();
    assert.ok(await onLogin('cat hpc-workbench/projects/*/*.out'));
    const script = 'sbatch -W -o first.out --wrap hostname; cat first.out';
    const byHand = await time(() => exec(['ssh', 'researcher@login', script]));
    report({
      work: "Install to a first job's log, clicked by a script (one run)",
      ours: formatTime(ours),
      baseline: `${formatTime(byHand)}: \`sbatch --wait\` and \`cat\`, all set up`,
      target: under(120_000, ours),
    });
  });
});
