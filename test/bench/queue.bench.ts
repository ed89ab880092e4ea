import { setTimeout } from 'node:timers/promises';
import type { Request } from '../../src/remote/command';
import { squeue } from '../../src/slurm/squeue';
import { formatCount, formatTime, median, report, under } from '../support/bench';
import { endSharedLogins } from '../support/credentials';
import { eventually } from '../support/eventually';
import { emptyQueue, onLogin, resetHome, wrapProgram } from '../support/lab';
import { installProbe, longestStall, probe } from '../support/probe';
import { EditorWindow } from '../support/window';

/** Running so many tasks would take the lab hours, so sacct's answer is written out. */
const finishedTasks = (array: number, count: number) =>
  String.raw`for word; do [[ $word == --delimiter=* ]] && d=$(cut -d= -f2- <<<"$word"); done
  awk -v OFS="$d" -v t="$(date +%s)" 'BEGIN { for (i = 0; i < ${count}; i++)
    print "${array}_" i, ${array} + 1 + i, "finished", i % 10 ? "COMPLETED" : "FAILED", "cpu", "runner-01",
      1, "billing=1,cpu=1,mem=500M,node=1", 60, 120, t, t, t, "0:0", "/home/researcher", "" }'`;

/** Timed on the login host itself, with its output read from a pipe. */
async function timeOnLogin({ argv, prelude = '' }: Request): Promise<number> {
  const script = `${prelude}\nstart=$EPOCHREALTIME; : "$("$@")"; echo "$start $EPOCHREALTIME"`;
  const [start, end] = (await onLogin(script, ...argv)).split(' ').map(Number);
  return 1000 * (end! - start!);
}

/** The lab shares the editor's cores, and takes a while to record thousands of new jobs. */
async function untilClusterRests(): Promise<void> {
  const hasRecordedAll = async () => /DBD Agent queue size: 0\b/.test(await onLogin('sdiag'));
  await eventually('accounting has caught up', hasRecordedAll, 120_000);
}

async function schedulerCalls(): Promise<number> {
  const statistics = await onLogin('sdiag');
  const counts = statistics.matchAll(/REQUEST_(?:JOB_\w*INFO|NODE_INFO)\w* .*?count:(\d+)/g);
  return [...counts].reduce((total, [, count]) => total + Number(count), 0);
}

describe('a long queue, in the editor', () => {
  let editor: EditorWindow;
  let idle: number;

  async function refreshUntil(text: string): Promise<void> {
    await editor.clickAction(editor.view('Jobs'), 'Refresh');
    await editor.page.getByText(text).first().waitFor();
  }

  async function reportStall(work: string, steps: () => Promise<unknown>): Promise<void> {
    const stall = await longestStall(steps);
    report({
      work: `Longest stall: ${work}`,
      ours: `${formatTime(stall)}; ${formatTime(await probe('longestGap'))} with waits for a core`,
      baseline: `${formatTime(idle)}: with no jobs`,
      target: under(50, stall),
    });
  }

  before(async () => {
    await wrapProgram('sacct', '[[ ! -e ~/finished ]] || . ~/finished "$@"');
    // The editor's search for ports starts programs, which stalls the host by itself.
    const noSearch = { 'remote.autoForwardPortsSource': 'output' };
    const settings = { 'hpc.clusters': [{ name: 'hlrn' }], ...noSearch };
    editor = await EditorWindow.open(settings);
    await installProbe(editor);
    await editor.showSidebar('HPC');
    await editor.row('grete:shared').waitFor();
    await setTimeout(5000);
    idle = await longestStall(() => refreshUntil('No jobs'));
  });

  after(async () => {
    await editor.close();
    await endSharedLogins();
    await emptyQueue();
    await resetHome();
  });

  for (const size of [10_000, 100_000]) {
    it(`shows arrays of ${size} tasks`, async () => {
      const pending = `${formatCount(size)} pending`;
      await onLogin(`sbatch -Q -H -J waiting -a 0-${size - 1} --wrap true`);
      await reportStall(`an array of ${formatCount(size)} tasks, listed and opened`, async () => {
        await refreshUntil(pending);
        await editor.row(pending).click();
        await editor.row('_1 waiting').waitFor();
      });
      await editor.row(pending).click();
      await emptyQueue();

      const array = 9_000_000 + size;
      const completed = `${formatCount(0.9 * size)} completed`;
      await onLogin('printf %s "$1" >finished', finishedTasks(array, size));
      await reportStall(`${formatCount(size)} finished tasks, loaded and opened`, async () => {
        await editor.runCommand('HPC: Load Finished Jobs');
        await editor.pick('The last day');
        await editor.row(completed).click();
        await editor.row(`${array}_0`).waitFor();
      });
      await editor.row(completed).click();
      await onLogin('rm finished');
    });
  }

  for (const [size, more, sort, runCount] of [
    [1000, 1000, 'Name', 21],
    [10_000, 9001, 'Oldest first', 21],
  ] as const) {
    it(`lists ${size} jobs`, async () => {
      await onLogin(`seq ${more} | xargs -P4 -I{} sbatch -Q -H -J job${size}-{} --wrap true`);
      await untilClusterRests();
      await reportStall(`${formatCount(size)} jobs, listed twice and sorted`, async () => {
        await refreshUntil(`${formatCount(size)} pending`);
        await onLogin(`scancel -n job${size}-1`);
        await refreshUntil(`${formatCount(size - 1)} pending`);
        await editor.runCommand('HPC: Sort Jobs');
        await editor.pick(sort);
        await editor.row('job1000-').waitFor();
      });

      const runs: { ours: number; bare: number; wide: number; calls: number }[] = [];
      for (let run = 0; run < runCount; run++) {
        const before = await schedulerCalls();
        const ours = await probe('listJobs');
        const calls = (await schedulerCalls()) - before;
        // The editor draws the view meanwhile.
        await setTimeout(size / 20 + 200);
        const bare = await timeOnLogin({ argv: ['squeue'] });
        const wide = await timeOnLogin(squeue('researcher'));
        runs.push({ ours, calls, bare, wide });
      }
      const [ours, bare, wide, calls] = (['ours', 'bare', 'wide', 'calls'] as const).map((figure) =>
        median(runs.map((run) => run[figure])),
      ) as [number, number, number, number];
      report({
        work: `\`hpc.listJobs\`, ${formatCount(size)} jobs`,
        ours: `${formatTime(ours)}, ${calls} scheduler call`,
        baseline: `${formatTime(bare)}: \`squeue\` on the login host; ${formatTime(wide)} with our fields`,
        target: ['1 call', calls === 1],
      });
    });
  }
});
