import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { reportOn } from '../../../../src/features/jobs/diagnosis/report';
import { warningAtEnd } from '../../../../src/features/runs/endNotices';
import { eventually } from '../../../support/eventually';
import { onLogin } from '../../../support/lab';
import { answers, finish, jobScript, projectOnLaptop, REMOTE } from '../../../support/runs';

const UNTIL_OFF = 'until [ -e ~/off ]; do sleep 0.1; done';

describe('what is told of a job that nothing could keep to its code or its folder #full', () => {
  const { laptop, write, there, send, run, prune } = projectOnLaptop();

  async function toldOf(id: string) {
    const { workbench, cluster } = laptop;
    await cluster.jobs.refresh();
    const { job, notices = [] } = await reportOn(workbench, cluster, id);
    const warning = await warningAtEnd(workbench, cluster, [[job]]);
    return { page: notices.map(({ kind, paths }) => `${kind} ${paths.join()}`), warning };
  }
  const untilLogged = ({ jobId, folder }: { jobId: string; folder: string }, text: string) =>
    eventually(`the log has ${text}`, () =>
      onLogin('grep -sF "$3" "$2/out/$1" || true', jobId, folder, text),
    );

  it('is an edit by hand while it ran, even one that is undone, and none of its own work', async () => {
    write({
      'job.sbatch': jobScript(
        `echo 2 >best.yaml; echo 2 >scores.json; echo on; wait; ${UNTIL_OFF}`,
      ),
      'best.yaml': '1',
      'scores.json': '1',
      'a.py': '',
      'touched.py': '',
    });
    const job = await send();
    const ended = finish(job);
    await untilLogged(job, 'on');
    await there('touch touched.py; echo >>job.sbatch; echo new >a.py');
    await untilLogged(job, 'a.py');
    await there(': >a.py; touch ~/off');
    assert.match(await ended, /^on\nHPC Workbench: a\.py was changed or deleted while[^\n]*$/);
    await prune();
    const { page, warning } = await toldOf(job.jobId);
    assert.equal(page[0], 'edited a.py');
    assert.match(warning!, /^Its code was edited while it ran: a\.py /);
  });

  it('is kept once the laptop has seen it, if the job could not note it', async () => {
    write({
      'job.sbatch': jobScript(`echo on; ${UNTIL_OFF}`),
      ...Object.fromEntries(
        ['a', 'b', 'c', 'd', 'lib/deep/e', 'late/f', 'g'].map((name) => [`${name}.py`, '']),
      ),
      'sim.c': '',
      'doses.csv': '',
    });
    const job = await send();
    const ended = finish(job);
    await untilLogged(job, 'on');
    await there('echo new | tee a.py b.py sim.c doses.csv; : >b.py; chmod +x g.py; rm -r d.py lib');
    // Slurm tells a job's end to the second.
    await setTimeout(1100);
    await there('touch ~/off');
    await ended;
    await setTimeout(1100);
    await there('rm -rf hpc-runs/.noticed-*; echo later >c.py; rm late/f.py');
    const edited = ['edited a.py,d.py,lib/deep/e.py,sim.c', 'changed doses.csv', 'saved b.py'];
    assert.deepEqual((await toldOf(job.jobId)).page, edited);
    await there('echo again >a.py; touch d.py');
    assert.deepEqual((await toldOf(job.jobId)).page, edited);
  });

  it("is a program, a script or a working folder of the project's, reached from outside it", async () => {
    const steps = ['~/bin/sim', 'srun ~/bin/fit', '~/bin/enter', '~/bin/same'];
    write({
      'job.sbatch': jobScript(`exec 3<big/1; ${steps.join(' & ')} & wait`),
      'fit.pl': 'select(undef, undef, undef, 0.1) until -e "$ENV{HOME}/off";',
      'sim.sh': UNTIL_OFF,
      'same.sh': UNTIL_OFF,
    });
    await send();
    await there(`mkdir -p big ~/bin; touch big/{1..1100}; ln -s "$PWD/fit.pl" ~/fit.pl
      wrap() { printf '#!/bin/sh\\n%s\\n' "$2" >~/bin/$1; chmod +x ~/bin/$1; }
      wrap sim "sh '$PWD/sim.sh'"; wrap same "sh '$PWD/same.sh'"; wrap fit 'perl ~/fit.pl'
      wrap enter "cd '$PWD'; ${UNTIL_OFF}"`);
    write({ 'fit.pl': '# two', 'sim.sh': '# two' });
    const job = await send();
    const ended = finish(job);
    for (const path of ['/fit.pl', '/sim.sh', '']) await untilLogged(job, `uses ${REMOTE}${path},`);
    await there('touch ~/off');
    assert.equal((await ended).split('\n').length, 3);
    assert.deepEqual((await toldOf(job.jobId)).page, ['used .,fit.pl,sim.sh']);
  });

  it('is not needed for a command that is a link into the project, which leads to its own code', async () => {
    write({ 'job.sbatch': jobScript('fit; srun fit'), 'fit.sh': '#!/bin/sh\necho one' });
    await send();
    await there('mkdir -p ~/bin; ln -s "$PWD/fit.sh" ~/bin/fit');
    write({ 'fit.sh': '#!/bin/sh\necho two' });
    const sbatchArgs = ['--export=ALL,PATH=/home/researcher/bin:/usr/bin:/bin'];
    assert.equal((await run({ sbatchArgs })).log, 'two\ntwo');
  });

  describe('for a large folder that it has as a link', () => {
    const own = { wantsOwnFolder: true };
    beforeEach(() => onLogin('mkdir -p "$1/big"; touch "$1"/big/{1..1100}', REMOTE));

    it('is asked first if its script writes there, unless that is shared', async () => {
      write({ 'job.sbatch': jobScript('D=big; cat code.txt >$D/score') });
      await assert.rejects(send(own), /job\.sbatch writes to big, which is too large/);
      const { questions, checkAllAsked } = answers({ goOnDespite: undefined });
      const { jobId } = await run({ ...own, questions });
      checkAllAsked();
      assert.match((await toldOf(jobId)).warning!, /big/);

      write({ 'hpc.toml': 'shared = ["big"]' });
      const meant = await run(own);
      assert.deepEqual([meant.log, (await toldOf(meant.jobId)).page], ['', []]);
    });

    it('is a write that its script does not show, and no read', async () => {
      const told = async (body: string) => {
        write({ 'job.sbatch': jobScript(body) });
        const { jobId, log } = await run(own);
        await prune();
        return [log.replace(/.*(writes [^,]*).*/, '$1'), ...(await toldOf(jobId)).page];
      };
      assert.deepEqual(await told(`python3 -c 'open("big/1"); open("mine", "w")'`), ['']);
      assert.deepEqual(await told('touch big/new'), ['', 'input big']);
      assert.deepEqual(await told(`python3 -c 'open("big/" + "2", "w")'`), [
        'writes big/2',
        'wrote big/2',
      ]);
      const holding = 'exec 3>>big/3; until grep -q writes out/$SLURM_JOB_ID; do sleep 0.1; done';
      write({ 'hold.txt': holding });
      assert.deepEqual(await told('sh hold.txt'), [`writes ${REMOTE}/big/3`, 'wrote big/3']);
    });
  });
});
