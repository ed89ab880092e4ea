import type { Server } from 'node:net';
import * as path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { JobWatch } from '../../src/features/jobs/diagnosis/jobWatch';
import { readLog } from '../../src/features/jobs/operations';
import { attaching, obstacles, ssh } from '../support/attaching';
import { formatTime, race, report, type Work } from '../support/bench';
import { useDelayedLink } from '../support/delayedLink';
import { eventually } from '../support/eventually';
import { emptyQueue, exec, untilState } from '../support/lab';
import { finish, jobScript } from '../support/runs';
import { userWithProject } from '../support/submitting';

const ROUND_TRIP_MS = 400;
const RUNS = 3;

describe('round trips', () => {
  const { laptop, at, write, fromMenu } = userWithProject();
  const { attach } = attaching(laptop);
  const block = obstacles();
  const master = () => ['-o', `ControlPath=${path.join(laptop.storage, 'master')}`];
  const byHand = (command: string) => ssh(...master(), 'hlrn', command);
  let link: Server;

  beforeEach(async () => {
    link = await useDelayedLink(laptop, ROUND_TRIP_MS);
    await Promise.all([laptop.cluster.connect(), ssh(...master(), '-MNf', 'hlrn')]);
    const modules = Array.from({ length: 100 }, (_, n) => [`src/m${n}.py`, `# ${n}\n`]);
    write({ ...Object.fromEntries(modules), 'train.py': 'one' });
    write({ 'job.sbatch': jobScript('cat train.py "$HOME/data" 2>/dev/null') });
  });
  afterEach(() => link.close());

  /** Lets what a work has left to the background end, and its reading of the queue grow old. */
  const rest = () => laptop.workbench.idle().then(() => setTimeout(2000));

  /** The target is met by fewer round trips than `limit`. The cluster's own work counts too. */
  async function compare(
    work: string,
    [target, limit]: [string, number],
    ours: Work,
    [baseline, theirs]: [string, Work],
    between: Work = rest,
  ): Promise<void> {
    await between();
    const [ms, otherMs] = (await race([ours, theirs], RUNS, between)) as [number, number];
    const inTrips = (time: number) =>
      `${formatTime(time)}, ${(time / ROUND_TRIP_MS).toFixed(1)} round trips`;
    report({
      work: `${work}, ${ROUND_TRIP_MS} ms away`,
      ours: inTrips(ms),
      baseline: `${inTrips(otherMs)}: ${baseline}`,
      target: [target, ms < limit * ROUND_TRIP_MS],
    });
  }

  it('of a refresh', async () => {
    const refresh = () => laptop.cluster.jobs.refresh();
    await refresh();
    await compare('Refresh the jobs', ['One', 2], refresh, [
      '`ssh squeue`',
      () => byHand('squeue --me'),
    ]);
  });

  it('of a submit', async () => {
    const rsync = ['rsync', '-a', '-e', `ssh ${master().join(' ')}`, `${at()}/`, 'hlrn:by-hand'];
    const copyAndSubmit = () => exec(rsync).then(() => byHand('cd by-hand && sbatch job.sbatch'));
    const baseline: [string, Work] = ['`rsync` and `ssh sbatch`', copyAndSubmit];
    let edits = 0;
    const edit = () => rest().then(() => write({ 'train.py': `edit ${++edits}` }));
    await Promise.all([fromMenu(), copyAndSubmit()]);
    const alone = () => emptyQueue().then(edit);
    await compare('Submit after one edit', ['Under 4', 4], fromMenu, baseline, alone);
    await fromMenu();
    await compare(
      'Submit after one edit while a job waits',
      ['Under 4', 4],
      fromMenu,
      baseline,
      edit,
    );
  });

  it("of a job's log and page", async () => {
    const { workbench, cluster } = laptop;
    write({ 'job.sbatch': jobScript('echo begun; until [ -e end ]; do sleep 0.2; done; exit 1') });
    const job = await fromMenu();
    const log = () => readLog(workbench, cluster, job.jobId);
    const page = async () => (await JobWatch.start(workbench, cluster, job.jobId)).dispose();
    async function compareBoth(state: string, query: string): Promise<void> {
      await cluster.jobs.refresh();
      const tail = () => byHand(`tail "${job.folder}/out/${job.jobId}"`);
      await compare(`Open a ${state} job's log`, ['Two', 3], log, ['`ssh tail`', tail]);
      const ask = () => byHand(`${query} ${job.jobId}`);
      await compare(`Open a ${state} job's page`, ['Two', 3], page, [`\`ssh ${query}\``, ask]);
    }
    await byHand(`scontrol release ${job.jobId}`);
    await untilState(job.jobId, 'RUNNING');
    await compareBoth('running', 'scontrol show job');
    await byHand(`touch "${job.folder}/end"`);
    await finish(job);
    await compareBoth('failed', 'sacct -j');
  });

  it('of an attach', async () => {
    await block.nodeSshd('runner-01');
    await laptop.cluster.refresh();
    async function enterByHand(): Promise<void> {
      const id = await byHand('sbatch --parsable -w runner-01 --wrap "sleep 600"');
      const node = await eventually('it runs', () => byHand(`squeue -h -t R -o %N -j ${id}`));
      const jump = `ProxyCommand=ssh ${master().join(' ')} -W %h:%p hlrn`;
      await ssh('-o', jump, '-o', 'HostKeyAlias=login', `researcher@${node}`, 'true');
    }
    await compare(
      'Attach to a free node',
      ['Under 15', 15],
      () => attach({ sbatchArgs: ['-w', 'runner-01'] }, { preset: 'bench' }),
      ['`sbatch`, `squeue` and `ssh`', enterByHand],
      () => emptyQueue().then(rest),
    );
  });
});
