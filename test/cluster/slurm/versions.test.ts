import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { cancelJobs } from '../../../src/features/jobs/operations';
import { onNode } from '../../../src/slurm/step';
import { attaching, holdSession } from '../../support/attaching';
import { eventually } from '../../support/eventually';
import { sbatchScript } from '../../support/jobs';
import { asRoot, exec, liveJobs, onLogin, sbatch, untilState } from '../../support/lab';
import { Laptop } from '../../support/laptop';
import {
  questionsAbout,
  toAnswer,
  type Answer,
  type Answers,
  type Ids,
  type Row,
} from '../../support/slurmAnswers';
import { checkRecording } from '../../support/slurmMeanings';

const versionIn = (text: string) => /\d+\.\d+/.exec(text)![0];

/** Slurm remembers those of the tests before. */
function withoutOlderJobs({ stdout, ...rest }: Answer, { failed }: Ids): Answer {
  const isOlder = (row: Row) => parseInt(row.JobArrayID ?? row.JobID!) < Number(failed);
  return {
    ...rest,
    stdout: Array.isArray(stdout) ? stdout.filter((row) => !isOlder(row)) : stdout,
  };
}

describe("the lab's Slurm", () => {
  const laptop = new Laptop();
  const { join } = attaching(laptop);
  let version: string;
  before(async () => {
    const machines = ['dpkg-query', '-W', '-f=${Version}', 'slurmctld'];
    version = process.env.HPC_SLURM || versionIn(await exec(machines));
  });

  it('is the version that was asked for, in its commands and in every daemon', async () => {
    const found = await onLogin(`sbatch -V; scontrol show config | grep ^SLURM_VERSION
      sinfo -h -N -p cpu -o %v; sacctmgr show config | grep ^SLURMDBD_VERSION`);
    assert.deepEqual(found.split('\n').map(versionIn), Array(5).fill(version), found);
  });

  /** The jobs that support/slurmMeanings.ts expects. */
  async function fillQueue(): Promise<Ids> {
    const submit = (name: string, body: string, options = '') =>
      sbatchScript(name, body, '--time=10', ...(options.match(/\S+/g) ?? []));
    const failed = await submit('failed', 'exit 3', '-o %x-%4j.log -e %j.err -w runner-01');
    await untilState(failed, 'FAILED');
    await untilState(await submit('killed', 'kill -9 $$'), 'FAILED');
    await untilState(`${await submit('task', 'true', '--array=3')}_3`, 'COMPLETED');
    const cancelled = await submit('cancelled', 'sleep 600');
    await untilState(cancelled, 'RUNNING');
    await onLogin('scancel "$1"', cancelled);
    await untilState(cancelled, 'CANCELLED');
    const running = await submit('running', 'sleep 600', '--gres=gpu:a100:2 --mem=1536M');
    await untilState(running, 'RUNNING');
    await submit('per-job', 'true', '--hold --gpus=3');
    await submit('per-node', 'true', '--hold --gpus-per-node=2 --nodes=2');
    await submit('per-task', 'true', '--hold --gpus-per-task=rtx:1 --ntasks=2');
    await submit('range', 'true', '--hold --array=1-9:2%2');
    await submit('parts', '#SBATCH --hold\n#SBATCH hetjob\n#SBATCH -J parts -t 10 --hold');
    const waiting = await submit('waiting', 'true', `--dependency=afterok:${running}`);
    await eventually('the scheduler and accounting have caught up', async () => {
      const reason = await onLogin('squeue -h -j "$1" -o %r', waiting);
      const ended = await onLogin('sacct -nXP -S now-600 -o JobID,State,WorkDir');
      const ours = ended.split('\n').filter((row) => parseInt(row) >= Number(failed));
      return reason === 'Dependency' && ours.filter((row) => /\|[CF].*\|\//.test(row)).length === 4;
    });
    return { running, failed };
  }

  it('is understood (HPC_UPDATE=1 records its answers for the unit tests)', async () => {
    const ids = await fillQueue();
    await asRoot('login', 'scontrol update NodeName=runner-01 State=DRAIN Reason="bad fan"');
    const answers: Record<string, unknown> = {};
    try {
      await laptop.cluster.connect();
      for (const [name, command] of Object.entries(questionsAbout(ids))) {
        const parse = toAnswer.bind(undefined, command);
        answers[name] = withoutOlderJobs(await laptop.cluster.run({ ...command, parse }), ids);
      }
    } finally {
      await asRoot('login', 'scontrol update NodeName=runner-01 State=RESUME');
    }
    const recording = { ids, answers: answers as Answers };
    if (process.env.HPC_UPDATE) {
      mkdirSync('test/fixtures/slurm', { recursive: true });
      writeFileSync(`test/fixtures/slurm/${version}.json`, JSON.stringify(recording, undefined, 2));
    }
    await checkRecording(version, recording);
  });

  it("starts a job's own step beside ours, though the job gives no task count", async () => {
    const script = 'until [ -e go ]; do sleep 0.1; done; srun --immediate=20 true';
    const jobId = await sbatch('-c2', '-w', 'ggpu101', '--wrap', script);
    await untilState(jobId, 'RUNNING');
    laptop.use({ route: 'relay' });
    const session = await holdSession((await join({ jobId })).alias);
    const argv = ['sh', '-c', 'touch ~/go; sleep 600'];
    const helper = onNode({ rawId: jobId, node: 'ggpu101' }, { argv, parse: () => undefined });
    await Promise.all([laptop.cluster.run(helper), untilState(jobId, 'COMPLETED')]).finally(() =>
      session.kill(),
    );
  });

  it('cancels a heterogeneous job that waits, but no later part of it alone', async () => {
    const id = await sbatchScript('parts', '#SBATCH --hold\n#SBATCH hetjob\n#SBATCH --hold');
    const cancel = (...parts: number[]) =>
      cancelJobs(
        laptop.workbench,
        laptop.cluster,
        parts.map((part) => `${id}+${part}`),
      );
    await assert.rejects(cancel(1), /Cancel its part \+0/);
    await cancel(1, 0);
    assert.deepEqual(await liveJobs(), []);
  });
});
