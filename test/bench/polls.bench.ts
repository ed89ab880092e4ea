import { spawn } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { formatCount, formatTime, race, report } from '../support/bench';
import { Shell } from '../support/command';
import { useDelayedLink } from '../support/delayedLink';
import { exec, onLogin, wrapProgram } from '../support/lab';
import { Laptop } from '../support/laptop';
import { EditorWindow } from '../support/window';

const ROUND_TRIP_MS = 100;
const WATCHED_MINUTES = 2;

describe('polls', () => {
  const laptop = new Laptop();
  const shell = new Shell(laptop);

  async function reportPolls(windows: number): Promise<void> {
    const inTerminal = spawn('ssh', [
      '-tt',
      'hlrn',
      'TERM=vt100 watch "echo watch >>calls; squeue"',
    ]);
    inTerminal.stdout.resume();
    await setTimeout(5000);
    await onLogin(': >calls');
    await setTimeout(WATCHED_MINUTES * 60_000);
    inTerminal.kill();
    const calls = (await onLogin('cat calls')).split('\n');
    const rate = (name: string) => calls.filter((call) => call === name).length / WATCHED_MINUTES;
    report({
      work: `Polls at rest, ${windows} windows showing the sidebar`,
      ours: `${rate('squeue')} a minute, and ${rate('sinfo')} \`sinfo\``,
      baseline: `${rate('watch')} a minute: one \`watch squeue\``,
      target: ['2 a minute', rate('squeue') <= 2],
    });
  }

  async function countCalls(): Promise<void> {
    for (const name of ['squeue', 'sinfo']) {
      await wrapProgram(name, `(($#)) && echo ${name} >>~/calls; exec /usr/bin/${name} "$@"`);
    }
  }

  it('are shared by three editor windows', async () => {
    await countCalls();
    const editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn' }] });
    for (const window of [editor, await editor.openAnother(), await editor.openAnother()]) {
      await window.showSidebar('HPC');
      await window.row('grete:shared').waitFor();
    }
    await reportPolls(3);
    await editor.close();
  });

  // So many editors don't fit on the machine, so these are what runs below one.
  it('are shared by thirty windows', async () => {
    await countCalls();
    for (let count = 0; count < 30; count++) {
      const cluster = laptop.openWindow().clusters.get('hlrn');
      await cluster.connect();
      cluster.watch(new Set(['jobs', 'partitions', 'storage', 'images'] as const));
    }
    await reportPolls(30);
  });

  it('are quick for the hpc command', async () => {
    const link = await useDelayedLink(laptop, ROUND_TRIP_MS);
    await onLogin('seq 100 | xargs -P4 -I{} sbatch -Q -H --wrap true');
    async function compare(work: string, ...args: string[]): Promise<void> {
      const [ours, byHand] = await race(
        [() => shell.text('jobs', ...args), () => exec(['ssh', 'hlrn', 'squeue --me'])],
        5,
      );
      report({
        work: `\`hpc jobs\` with ${ROUND_TRIP_MS} ms of delay, ${work}`,
        ours: formatTime(ours!),
        baseline: `${formatTime(byHand!)}: \`ssh hlrn squeue --me\``,
        target: ['Half the time', ours! <= byHand! / 2],
      });
    }
    await laptop.cluster.connect();
    await compare('a window connected', '--fresh');
    laptop.workbench.dispose();
    await shell.text('login');
    await setTimeout(2000);
    await compare('the login up and no window', '--fresh');
    await compare('a reading under 10 s old');
    link.close();
  });

  it('take one round trip', async () => {
    const link = await useDelayedLink(laptop, ROUND_TRIP_MS);
    await laptop.cluster.connect();
    for (const [size, more] of [
      [100, 100],
      [1000, 900],
    ] as const) {
      await onLogin(`seq ${more} | xargs -P4 -I{} sbatch -Q -H --wrap true`);
      const [ours, byHand] = await race(
        [() => laptop.cluster.jobs.refresh(), () => exec(['ssh', 'hlrn', 'squeue --me'])],
        7,
      );
      const trips = Math.floor(ours! / ROUND_TRIP_MS);
      report({
        work: `Refresh with ${ROUND_TRIP_MS} ms of delay, ${formatCount(size)} jobs`,
        ours: formatTime(ours!),
        baseline: `${formatTime(byHand!)}: \`ssh hlrn squeue --me\``,
        target: ['One round trip', trips === 1],
      });
    }
    link.close();
  });
});
