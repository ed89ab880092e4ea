import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import * as path from 'node:path';
import { median, report, time } from '../support/bench';
import { endSharedLogins } from '../support/credentials';
import { eventually } from '../support/eventually';
import { asRoot, exec, onLogin, sshdLogCount, wrapProgram } from '../support/lab';
import { Laptop } from '../support/laptop';
import { EditorWindow } from '../support/window';

describe('benchmarks', () => {
  const laptop = new Laptop();

  it('refreshes the queue', async () => {
    await wrapProgram('squeue', 'echo >>~/calls; exec /usr/bin/squeue "$@"');
    await laptop.cluster.connect();
    let queued = 0;
    for (const size of [10, 1000, 10_000]) {
      await onLogin(`seq ${size - queued} | xargs -P4 -I{} sbatch -Q -H --wrap true; : >calls`);
      queued = size;
      const ours = await time(() => laptop.cluster.jobs.refresh(), 9);
      const calls = Number(await onLogin('wc -l <calls')) / 9;
      const byHand = await time(() => exec(['ssh', 'hlrn', 'squeue --me']), 9);
      report(
        `Refresh, ${size} jobs`,
        `${ours}, ${calls} squeue`,
        `${byHand}: ssh hlrn squeue --me`,
      );
    }
  });

  it('notices a dead link', async () => {
    await laptop.cluster.connect();
    await asRoot('login', 'ip link set eth0 down');
    const isLost = () => laptop.cluster.snapshot.connection.status !== 'connected';
    const ours = await time(() => eventually('it notices', isLost, 120_000));
    await asRoot('login', 'ip link set eth0 up');
    report('Notice a dead link', ours, '45 s: the target');
  });

  it('activates', async () => {
    const editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn', site: 'gwdg' }] });
    const connections = await sshdLogCount('');
    const times = { 'HPC Workbench': [] as number[], Git: [] as number[] };
    for (let run = 0; run < 7; run++) {
      await editor.runCommand('Developer: Show Running Extensions');
      for (const [name, values] of Object.entries(times)) {
        const row = editor.page.locator(
          `.runtime-extensions-editor .extension:has(.name:text-is("${name}"))`,
        );
        values.push(Number(/(\d+)ms/.exec(await row.locator('.activation-time').innerText())![1]));
      }
      await editor.reload();
    }
    const seen = (await sshdLogCount('')) - connections;
    await editor.runCommand('View: Close All Editors');
    const firstUse = await time(async () => {
      await editor.showSidebar('HPC');
      await editor.row('grete:shared').waitFor();
    });
    await editor.close();
    report(
      'First click on the sidebar, to its partitions',
      firstUse,
      `${await time(() => exec(['ssh', 'hlrn', 'sinfo']))}: ssh hlrn sinfo`,
    );
    report(
      'Activation',
      `${median(times['HPC Workbench'])} ms, ${seen} connections`,
      `${median(times.Git)} ms: the built-in Git extension`,
    );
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
    report(
      "Install to a first job's log, clicked by a script",
      ours,
      '120 s: the target, for a person',
    );
  });
});
