import assert from 'node:assert/strict';
import { rmSync, truncateSync } from 'node:fs';
import { confirmIfLiveCode } from '../../../../src/features/runs/liveCode';
import { codeOfTarget, listResults, resubmitJobs } from '../../../../src/features/runs/operations';
import {
  confirmIfOverwritten,
  pickOtherJob,
  resubmitQuestions,
  sendWithUser,
} from '../../../../src/features/runs/questions';
import type { Purpose } from '../../../../src/features/runs/sendQuestions';
import { unattended } from '../../../../src/features/submit/questions';
import { finish, jobScript, REMOTE } from '../../../support/runs';
import { userWithProject } from '../../../support/submitting';
import { ENTER, ESCAPE } from '../../../support/user';

describe('what a user is asked about runs', () => {
  const { laptop, at, write, there, send, user, views, fileAt, asking, fromMenu } =
    userWithProject();

  it('before a project is sent with no job', async () => {
    const sendFor = (purpose: Purpose) =>
      sendWithUser(laptop.workbench, user, views, {
        cluster: laptop.cluster,
        project: fileAt('code.txt').folder,
        purpose,
      });
    write({ 'set.csv': '' });
    await sendFor('send');
    write({ 'data/huge.bin': '', 'new.txt': '' });
    truncateSync(at('data/huge.bin'), 300 * 1024 * 1024);
    for (const file of ['job.sbatch', 'set.csv']) rmSync(at(file));
    user.answers('Upload 300 MiB in 2 files', 'Skip Large Files');
    user.answers('Delete 2 files on hlrn too?', ENTER);
    await sendFor('send');
    user.wasTold(/^Sent 1 file .* Too much to send: data.huge.bin/);
    assert.equal(await there('echo job* data/* ne* se*'), 'job* data/* new.txt set.csv');

    // Before a shell, and with nobody there, the cluster's edit stays with no question.
    rmSync(at('data/huge.bin'));
    write({ 'job.sbatch': jobScript('true') });
    await there('printf theirs >code.txt');
    await sendFor('work');
    user.wasTold('Not all was sent to hlrn');
    assert.match((await send()).notes.join(), /Changed on the cluster, and left so/);
    assert.equal(await there('cat code.txt'), 'theirs');
  });

  it("before a job's code is changed, and once a later job has written over its results", async () => {
    const { workbench, cluster } = laptop;
    write({ 'job.sbatch': jobScript('mkdir -p models; cat code.txt >models/best') });
    const first = await fromMenu();
    await cluster.jobs.refresh();
    user.answers(`This would change the code of job ${first.jobId}.`, ESCAPE);
    const saving = confirmIfLiveCode(workbench, cluster, [`${REMOTE}/code.txt`], user);
    await assert.rejects(saving, { kind: 'cancelled' });
    await finish(first);
    write({ 'code.txt': 'two' });
    const second = await fromMenu();
    await finish(second);

    const code = await codeOfTarget(workbench, { cluster, id: second.jobId, rows: [] });
    user.answers('Which of 1 job?', `${first.jobId} job.sbatch`);
    assert.equal((await pickOtherJob(workbench, user, code)).id, first.jobId);

    const results = await listResults(workbench, cluster, first.jobId);
    user.answers(`models/best: by job ${second.jobId}`, 'Download the Rest');
    await confirmIfOverwritten(user, first.jobId, results);

    const questions = {
      ...resubmitQuestions(user, () => views),
      aboutFile: () => asking('job.sbatch'),
      showFailure: assert.fail,
    };
    const request = { jobs: [{ cluster, id: first.jobId }], tasks: 'all' } as const;
    user.answers('uncommitted edits included', 'Same Code');
    user.answers('has written over models/best', 'Submit Anyway');
    const [again] = await resubmitJobs(workbench, request, () => assert.fail(), questions);
    user.wasTold(`Resubmitted ${first.jobId} as job ${again!.jobId}.`);
    await finish(again!);
    assert.equal(await there('cat "$1/models/best"', again!.folder), 'one');

    const both = [first, second].map(({ jobId }) => ({ cluster, id: jobId }));
    const notices: string[] = [];
    const counting = {
      ...questions,
      whichCode: () => Promise.resolve('current' as const),
      aboutFile: () => ({ ...unattended(cluster), announce: () => notices.push('one') }),
      announce: ({ length }: readonly unknown[]) => notices.push(`${length} together`),
    };
    const open = () => Promise.resolve(fileAt('job.sbatch'));
    await resubmitJobs(workbench, { jobs: both, tasks: 'all' }, open, counting);
    assert.deepEqual(notices, ['2 together']);
  });
});
