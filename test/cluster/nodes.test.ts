import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { gpuUsers } from '../../src/slurm/gpuUsers';
import { quoteForShell } from '../../src/ssh/quote';
import { clustersView } from '../../src/ui/views/clustersView';
import type { Row } from '../../src/ui/views/row';
import { describeStart, estimateStarts } from '../../src/workflows/submit/estimates';
import { setNodeState } from '../../src/workflows/nodes/availability';
import { shellInJob, shellOnNode } from '../../src/workflows/nodes/shell';
import type { TerminalCommand } from '../../src/workflows/terminal';
import { eventually, soon } from '../support/eventually';
import { busyboxFolder } from '../support/images';
import {
  asRoot,
  asUser,
  jobField,
  liveJobs,
  onLogin,
  sbatch,
  untilState,
  wrapProgram,
} from '../support/lab';
import { Laptop } from '../support/laptop';

describe("a cluster's nodes", () => {
  const laptop = new Laptop();
  const manage = (command: string) => asRoot('login', `sacctmgr -i ${command}`);

  /** Every row of the Clusters view, opened all the way. */
  async function shown(): Promise<Row[]> {
    await laptop.cluster.connect();
    await laptop.cluster.refresh();
    const flatten = (rows: readonly Row[] = []): Row[] =>
      rows.flatMap((row) => [row, ...flatten(row.children ?? row.expand?.())]);
    return flatten(clustersView([laptop.cluster.snapshot], []).rows);
  }
  const rowOf = (rows: Row[], label: string) => rows.find((row) => row.label === label);

  it('show their free GPUs, who has the others, and when a job would start', async () => {
    const theirs =
      'sbatch --parsable -o /dev/null -t 90 --gres=gpu:a100:1 --mem=1000 --wrap "sleep 600"';
    const id = await asUser('colleague', theirs);
    await untilState(id, 'RUNNING');
    const node = rowOf(await shown(), 'ggpu101');
    assert.equal(node?.description, 'partly used · 1/2 a100, 15/16 CPUs free');
    assert.match(node.tooltip!, /Memory: 61.5 GiB of 62.5 GiB free/);

    const [holder, ...others] = await laptop.cluster.run(gpuUsers());
    assert.deepEqual(
      [holder?.user, holder?.gpus, holder?.jobs[0]?.id, holder?.jobs[0]?.hostlist, others],
      ['colleague', 1, id, 'ggpu101', []],
    );

    const starts = async (...options: string[]) => {
      const script = Buffer.from('#!/bin/sh\n#SBATCH -p debug -t 60\n');
      const all = await estimateStarts(laptop.cluster, script, options);
      return all.map((start) => `${start.partition?.name}: ${describeStart(start)}`).join('\n');
    };
    assert.match(
      await starts('--gres=gpu:2'),
      /^cpu: would start now\ngrete:shared: would start in about 1h \d+m\ndebug: It allows 30m at most$/,
    );
    assert.match(await starts('--gres=gpu:rtx:1', '-t5'), /grete:shared: Requested node conf/);
    assert.deepEqual(await liveJobs(), []);
  });

  it("come with the user's limits and fair share, and coming maintenance", async () => {
    const limit = (jobs: number, minutes: number, gpus: number) =>
      asRoot(
        'login',
        `sacctmgr -i modify user researcher set MaxJobs=${jobs} GrpTRESMins=gres/gpu=${minutes}
         sacctmgr -i modify account science set GrpJobs=${jobs * Math.abs(jobs)}
         sacctmgr -i modify qos normal set MaxTRESPU=gres/gpu=${gpus}`,
      );
    await limit(4, 60_000, 2);
    const reserve = 'scontrol create reservation Users=root Duration=120 StartTime=now+49hours';
    await asRoot('login', `${reserve} Reservation=work Flags=MAINT Nodes=ALL`);
    await asRoot('login', `${reserve} Reservation=course Flags=OVERLAP Nodes=ggpu101`);
    try {
      const rows = await shown();
      assert.deepEqual(
        rows.filter(({ label }) => label === 'Maintenance').map(({ description }) => description),
        ['in 2d, for 2h · all nodes'],
      );
      const account = rowOf(rows, 'science');
      assert.match(account?.description ?? '', /^fair share [01]\.\d\d · QOS normal$/);
      assert.deepEqual(
        account?.children?.map(({ label, description }) => `${description}: ${label}`),
        [
          'you: 4 jobs running at once',
          'you: 1000 GPU hours in all',
          'the whole account: 16 jobs running at once',
          'QOS normal: 2 GPUs at once',
        ],
      );
    } finally {
      await asRoot('login', 'for name in work course; do scontrol delete Reservation=$name; done');
      await limit(-1, -1, -1);
    }
  });

  it('can be drained and resumed by an administrator, and by nobody else', async () => {
    const reason = '"fan" $(id) broke, State=DOWN';
    const drain = () => setNodeState(laptop.cluster, { node: 'runner-01', state: 'DRAIN', reason });
    const resume = () => setNodeState(laptop.cluster, { node: 'runner-01', state: 'RESUME' });
    await assert.rejects(drain(), /does not let you change runner-01.*administrators/);
    assert.deepEqual(rowOf(await shown(), 'runner-01')?.tags, ['node']);

    await manage('modify user researcher set AdminLevel=Admin');
    try {
      await eventually('the controller knows of it', () => drain().then(() => true));
      const node = rowOf(await shown(), 'runner-01');
      assert.deepEqual(
        [node?.description, node?.tags],
        [`drained: ${reason}`, ['node', 'resumable']],
      );
      await resume();
      await resume();
      assert.match(await onLogin('sinfo -h -p debug -o %T'), /^idle/);
    } finally {
      await asRoot('login', 'scontrol update NodeName=runner-01 State=RESUME || true');
      await manage('modify user researcher set AdminLevel=None');
    }
  });

  describe('in a terminal', () => {
    /** Types once the screen shows `cue`, and returns the screen. script(1) is the terminal. */
    async function type({ program, args }: TerminalCommand, cue: RegExp, keys: string) {
      const terminal = spawn('script', ['-qec', quoteForShell([program, ...args]), '/dev/null']);
      const closed = once(terminal, 'close');
      let screen = '';
      terminal.stdout.on('data', (data) => (screen += data));
      await soon('it asks for input', () => assert.match(screen, cue));
      terminal.stdin.write(keys);
      await closed;
      return screen;
    }

    it('run a command in a container, with its tokens, and show how it ended', async () => {
      await onLogin('mkdir "my project"');
      await laptop.workbench.tokens.set({ name: 'HF_TOKEN', value: 's3cret' });
      const command = await shellOnNode(laptop.workbench, laptop.cluster, {
        sbatchArgs: ['--partition=grete:shared', '--gres=gpu:1'],
        environment: { container: { runtime: 'apptainer', image: await busyboxFolder() } },
        tokens: ['HF_TOKEN'],
        folder: '/home/researcher/my project',
        commandLine: `echo "$(cat /etc/image-name) $(hostname) '$CUDA_VISIBLE_DEVICES' $PWD $HF_TOKEN"; exit 3`,
      });
      const screen = await type(command, /Press any key/, ' ');
      assert.match(screen, /busybox ggpu101 '0' \/home\/researcher\/my project s3cret/);
      assert.match(screen, /Ended with exit code 3/);
      assert.doesNotMatch(await onLogin('cat hpc-workbench/scripts/*/*'), /s3cret/);
    });

    it("start in the project's folder in an EDF that doesn't mount it (against a stand-in)", async () => {
      await wrapProgram('srun', readFileSync('test/lab/standIns/pyxis.sh', 'utf8'));
      await onLogin(
        `mkdir .edf code; echo mine >code/file; echo "image = \\"$1\\"" >.edf/tiny.toml`,
        await busyboxFolder(),
      );
      const command = await shellOnNode(laptop.workbench, laptop.cluster, {
        sbatchArgs: [],
        environment: { container: { runtime: 'edf', image: 'tiny' } },
        folder: '~/code',
        commandLine: 'echo $(cat /etc/image-name file; ls -A ~)',
      });
      assert.match(await type(command, /Press any key/, ' '), /busybox mine code\r/);
    });

    it('join a job whose CPUs are all in use, and leave it running', async () => {
      const id = await sbatch('--nodes=2', '--wrap=srun sleep 600');
      await untilState(id, 'RUNNING');
      await laptop.cluster.connect();
      const [job] = await laptop.cluster.jobs.refresh();
      const command = await shellInJob(laptop.workbench, laptop.cluster, job!, 'runner-01');
      const screen = await type(command, /\$ $/, 'echo "in $SLURM_JOB_ID on $(hostname)"; exit\n');
      assert.match(screen, new RegExp(`in ${id} on runner-01`));
      assert.equal(await jobField(id, 'State'), 'RUNNING');
    });

    it('let the job start its own steps meanwhile', async () => {
      const script =
        'until [ -e go ]; do sleep 0.1; done; srun -I20 echo ran >draft; mv draft said';
      await untilState(await sbatch('-c2', '-wggpu101', `--wrap=${script}; sleep 600`), 'RUNNING');
      await laptop.cluster.connect();
      const [job] = await laptop.cluster.jobs.refresh();
      const command = await shellInJob(laptop.workbench, laptop.cluster, job!, 'ggpu101');
      const wait = 'touch go; until [ -e said ]; do sleep 0.1; done';
      const keys = `${wait}; echo "[$(<said)$SLURM_EXTERNAL_LAUNCHER]"; exit\n`;
      assert.match(await type(command, /\$ $/, keys), /\[ran\]/);
    });
  });
});
