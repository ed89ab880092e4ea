import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { formatBytes } from '../../src/base/units';
import { readLog } from '../../src/workflows/logs/jobLog';
import { formatTime, race, report, time } from '../support/bench';
import { eventually } from '../support/eventually';
import { sbatchScript } from '../support/jobs';
import { asRoot, emptyQueue, exec, onLogin, untilState, wrapProgram } from '../support/lab';
import { Laptop } from '../support/laptop';
import { EditorWindow } from '../support/window';
import { installExtension } from '../tools/codeServer';
import { run } from '../tools/processes';

/** A second extension in the same host, which notes each time that its timer came late. */
async function installProbe(editor: EditorWindow) {
  const cwd = path.join(editor.profile.folder, 'probe');
  const notes = `${cwd}.txt`;
  const manifest = { name: 'probe', publisher: 'bench', version: '0.0.0', main: 'main.js' };
  const rest = {
    engines: { vscode: '^1.96.0' },
    activationEvents: ['onStartupFinished'],
    files: ['*'],
  };
  mkdirSync(cwd);
  writeFileSync(path.join(cwd, 'package.json'), JSON.stringify({ ...manifest, ...rest }));
  writeFileSync(
    path.join(cwd, 'main.js'),
    `let last = performance.now();
     setInterval(() => {
       const late = performance.now() - last;
       if (late > 5) require('fs').appendFileSync(${JSON.stringify(notes)}, late + ' ');
       last = performance.now();
     }, 1);`,
  );
  const options = ['--no-dependencies', '--allow-missing-repository', '--skip-license'];
  const vsce = [process.execPath, require.resolve('@vscode/vsce/vsce'), 'package', ...options];
  await run([...vsce, '--out', `${cwd}.vsix`], { cwd, stdio: 'ignore' });
  await installExtension(editor.profile, `${cwd}.vsix`);
  await editor.reload();
  return async (work: () => Promise<unknown>) => {
    writeFileSync(notes, '5 ');
    await work();
    // Sharing and recording go on after the view is drawn.
    await setTimeout(2000);
    return formatTime(Math.max(...readFileSync(notes, 'utf8').trim().split(' ').map(Number)));
  };
}

/** Running so many tasks would take the lab hours, so sacct's answer is written out. */
const FINISHED_TASKS = String.raw`for word; do [[ $word == --delimiter=* ]] && d=$(cut -d= -f2- <<<"$word"); done
  awk -v OFS="$d" -v t="$(date +%s)" 'BEGIN { for (i = 0; i < 100000; i++)
    print "9000000_" i, 9000001 + i, "finished", i % 7 ? "COMPLETED" : "FAILED", "cpu", "runner-01", 1,
      "billing=1,cpu=1,mem=500M,node=1", 60, 120, t, t, t, "0:0", "/home/researcher", "" }'`;

describe('job benchmarks', () => {
  const laptop = new Laptop();

  it('keeps the extension host free', async () => {
    await wrapProgram('sacct', '[[ ! -e ~/finished ]] || . ~/finished "$@"');
    const editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn' }] });
    const longestStall = await installProbe(editor);
    const refreshUntil = async (text: RegExp) => {
      await editor.clickAction(editor.view('Jobs'), 'Refresh');
      await editor.page.getByText(text).first().waitFor();
    };
    await editor.showSidebar('HPC');
    await editor.row('grete:shared').waitFor();
    await setTimeout(5000);
    const idle = `${await longestStall(() => refreshUntil(/No jobs/))}: with no jobs; the target is 50 ms`;

    await onLogin('sbatch -Q -H -J waiting -a 0-99999 --wrap true');
    const waiting = await longestStall(async () => {
      await refreshUntil(/100,000 pending/);
      await editor.row('100,000 pending').click();
      await editor.row('_1 waiting').waitFor();
    });
    report('Longest stall: a 100,000-task array, listed and opened', waiting, idle);
    await editor.row('100,000 pending').click();
    await emptyQueue();

    await onLogin('printf %s "$1" >finished', FINISHED_TASKS);
    const finished = await longestStall(async () => {
      await editor.runCommand('HPC: Load Finished Jobs');
      await editor.pick('The last day');
      await editor.row('85,714 completed').click();
      await editor.row('9000000_0').waitFor();
    });
    report('Longest stall: 100,000 finished tasks, loaded and opened', finished, idle);
    await editor.row('85,714 completed').click();

    await onLogin('seq 10000 | xargs -P4 -I{} sbatch -Q -H -J job{} --wrap true');
    const many = await longestStall(async () => {
      await refreshUntil(/10,000 pending/);
      await onLogin('scancel -n job1');
      await refreshUntil(/9,999 pending/);
      await editor.runCommand('HPC: Sort Jobs');
      await editor.pick('Name');
      await editor.row('job100').waitFor();
    });
    report('Longest stall: 10,000 jobs, listed twice and sorted', many, idle);
    await editor.close();
  });

  it('shows the end of a 1 GB log', async () => {
    const id = await sbatchScript('big', 'true', '-o', '/home/big/log', '-H');
    await asRoot('login', 'install -d -o researcher /home/big');
    await onLogin('scontrol release "$1"', id);
    await untilState(id, 'COMPLETED');
    await onLogin(
      String.raw`{ yes "epoch 12  loss 0.4711  lr 3e-4" | head -c 1G; printf '\nthe end\n'; } >/home/big/log`,
    );
    try {
      await laptop.cluster.connect();
      let length = 0;
      const open = async () =>
        (length = (await readLog(laptop.workbench, laptop.cluster, id)).text.length);
      const byHand = () => exec(['ssh', 'hlrn', 'tail -c 512K /home/big/log']);
      const [ours, tail] = (await race([open, byHand], 5)).map(formatTime);
      report(
        'The end of a 1 GB log',
        `${ours}, ${formatBytes(length)} held`,
        `${tail}: ssh hlrn tail`,
      );

      const editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn' }] });
      await editor.showSidebar('HPC');
      await eventually('it is listed', () => editor.row(`${id} big`).isVisible());
      const button = editor.row(`${id} big`).locator('.action-label[aria-label^="Open Log"]');
      const aim = async () => {
        await editor.runCommand('View: Close All Editors');
        await editor.row(`${id} big`).hover();
        await button.hover();
      };
      const click = async () => {
        await editor.page.mouse.down();
        await editor.page.mouse.up();
        await editor.page.waitForFunction(
          '/the.end/.test(document.querySelector(".view-lines")?.textContent)',
        );
      };
      await aim();
      const shown = await time(click, 5, aim);
      report('The same, from the click to the screen', shown, '1 s: the target');
      await editor.close();
    } finally {
      await asRoot('login', 'rm -r /home/big');
    }
  });
});
