import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { createPreset } from '../../../src/features/attach/presetQuestions';
import {
  cancelJobs,
  controlJobs,
  listJobs,
  loadFinishedJobs,
  reportOn,
} from '../../../src/features/jobs/operations';
import { submit } from '../../../src/features/submit/submit';
import { testOnly } from '../../../src/slurm/sbatch';
import { attaching, ssh } from '../../support/attaching';
import { eventually } from '../../support/eventually';
import { forgetEndedJobs, releasedOutput, untilAccounted } from '../../support/jobs';
import {
  asRoot,
  jobField,
  liveJobs,
  onLogin,
  sbatch,
  untilState,
  wrapProgram,
} from '../../support/lab';
import { Laptop, workspaceFile } from '../../support/laptop';
import { backdate, limitQueries } from '../../support/strictSite';
import { ENTER, ScriptedUser } from '../../support/user';

describe('a site that is stricter than the lab', () => {
  const laptop = new Laptop();
  const { attach, join } = attaching(laptop);
  const send = (body: string, options = '') =>
    submit(
      laptop.workbench,
      laptop.cluster,
      workspaceFile('a.sh', `#!/bin/sh\n#SBATCH -H -o out/%j ${options}\n${body}\n`),
    );

  describe('and hides all that it can', () => {
    const configure = (edit: string) =>
      asRoot('login', 'sed -i "$1" /etc/slurm/slurm.conf; scontrol reconfigure', edit);
    before(() =>
      configure('$a PrivateData=accounts,events,jobs,nodes,partitions,reservations,usage,users'),
    );
    after(() => configure('/^PrivateData/d'));

    it('costs only the view of its nodes #full', async () => {
      const user = new ScriptedUser().answers('What should it run on?', ENTER);
      const make = () => createPreset(laptop.workbench, user, laptop.cluster, { environment: {} });
      const { sbatchArgs } = await make();
      assert.equal(user.asked[0]!.choices[0], '1 × GPU, 4 CPUs, 16 GiB, 1h would start now');
      user.answers('What should it run on?', 'Customise');
      user.answers(/hides its nodes.*\n.*--gres=gpu:1/, '-p debug -t 20').answers('A name', ENTER);
      assert.deepEqual((await make()).sbatchArgs, ['-p', 'debug', '-t', '20']);

      const { alias, jobId } = await attach({ sbatchArgs });
      assert.equal(await ssh(alias, 'echo $SLURM_JOB_ID'), jobId);
      const job = await send('echo done');
      assert.equal(await releasedOutput(job.jobId), 'done');
      assert.equal((await reportOn(laptop.workbench, laptop.cluster, job.jobId)).job.name, 'a.sh');
      await assert.rejects(laptop.cluster.partitions.refresh(), /This site hides that/);
    });
  });

  describe("and sets Slurm's variables in the profile", () => {
    const VARIABLES = `SRUN_CPUS_PER_TASK=4 SLURM_TRES_PER_TASK=cpu=4 SLURM_LABELIO=1 SLURM_GPUS=9 SRUN_EXPORT_ENV=NONE
      SLURM_STDOUTMODE=/dev/null SLURM_EXACT=1 SLURM_THREADS=4 SQUEUE_PARTITION=debug SCANCEL_PARTITION=debug SCANCEL_INTERACTIVE=1`;
    beforeEach(() => onLogin('echo export $1 >.bash_profile; cp .bash_profile .bashrc', VARIABLES));

    it('gives them to jobs, and not to our own calls', async () => {
      const { workbench, cluster } = laptop;
      const [job, other] = [
        await send('echo $SRUN_CPUS_PER_TASK $SQUEUE_PARTITION'),
        await send(''),
      ];
      assert.equal((await listJobs(workbench, cluster)).length, 2);
      await controlJobs(workbench, cluster, [other.jobId], { kind: 'time', minutes: 5 });
      await cancelJobs(workbench, cluster, [other.jobId]);
      assert.equal(await jobField(other.jobId, 'State'), 'CANCELLED');
      assert.equal(await releasedOutput(job.jobId), '4 debug');
    });

    for (const route of ['forward', 'relay']) {
      it(`attaches by ${route}, to a new job and to a running one #full`, async () => {
        laptop.use({ route });
        const { alias } = await attach({ sbatchArgs: ['-w', 'ggpu101'] });
        assert.equal(await ssh(alias, 'echo $SRUN_CPUS_PER_TASK'), '4');
        const jobId = await sbatch('-w', 'runner-01');
        await untilState(jobId, 'RUNNING');
        assert.equal(await ssh((await join({ jobId })).alias, 'echo $SLURM_JOB_ID'), jobId);
      });
    }
  });

  it("takes a number among its sbatch's words for the id only if that job is new #full", async () => {
    const old = await sbatch('--hold');
    await wrapProgram(
      'sbatch',
      `[[ ! -e ~/open ]] || { echo Welcome; exec /usr/bin/sbatch --parsable "$@"; }
       printf '\\e[31mCancel one of:\\e[0m\\n%s\\n' ${old}`,
    );
    // Not the job that was submitted a moment ago, by the margin that two clocks are given.
    await setTimeout(6000);
    await assert.rejects(send('-o %j/log'), { message: new RegExp(`“Cancel one of: ${old}”`) });
    assert.equal(await jobField(old, 'Reason'), 'JobHeldUser');
    await onLogin('touch open');
    assert.equal((await send('')).jobId, String(Number(old) + 1));
  });

  for (const status of [0, 1]) {
    it(`shows all that its sbatch said in a refusal with the status ${status}`, async () => {
      await wrapProgram(
        'sbatch',
        `echo Project ab12 has no hours left; seq 300 | xargs; echo Not submitted >&2; exit ${status}`,
      );
      const refusal = {
        kind: 'submit-rejected',
        message: /Project ab12 has no hours left 1 2 .* 300 Not submitted/,
      };
      await assert.rejects(send(''), refusal);
      assert.deepEqual(
        [await liveJobs(), await laptop.workbench.submitter.attempts.all()],
        [[], []],
      );
      await assert.rejects(laptop.cluster.run(testOnly(Buffer.from('#!/bin/sh\n'))), refusal);
    });
  }

  it('takes silence from its sbatch for no job', async () => {
    await wrapProgram('sbatch', 'exit 0');
    await assert.rejects(send(''), { kind: 'submit-rejected', summary: 'sbatch queued no job.' });
  });

  describe('and limits the time that accounting may be asked about', () => {
    afterEach(() => limitQueries());

    it('loads the finished jobs of a longer one #full', async () => {
      await forgetEndedJobs();
      const ids = [];
      for (const days of [0, 7, 20, 40]) {
        ids.push(await sbatch('--wrap', 'true'));
        await untilAccounted(ids.slice(-1));
        await backdate(ids.at(-1)!, days);
      }
      await limitQueries(7);
      await eventually('accounting has its limit', () => onLogin('! sacct -S now-8days'));
      assert.equal(await loadFinishedJobs(laptop.workbench, laptop.cluster, 30), true);
      const loaded = laptop.workbench.history.of(laptop.cluster).jobs.map(({ id }) => id);
      assert.deepEqual(
        ids.map((id) => loaded.includes(id)),
        [true, true, true, false],
      );
    });
  });
});
