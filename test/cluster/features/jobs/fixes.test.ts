import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { applyFix, type FixHost } from '../../../../src/features/jobs/diagnosis/applyFix';
import { reportOn } from '../../../../src/features/jobs/operations';
import { resubmitQuestions } from '../../../../src/features/runs/questions';
import {
  resubmitJobs,
  submitSameCode,
  submitTodaysCode,
  type ResubmitQuestions,
} from '../../../../src/features/runs/resubmit';
import type { ProjectViews } from '../../../../src/features/runs/sendQuestions';
import { submit } from '../../../../src/features/submit/submit';
import { eventually } from '../../../support/eventually';
import { scratchFolder } from '../../../support/helpers';
import { sbatchScript } from '../../../support/jobs';
import { HOME, jobField, jobsNamed, onLogin, sbatch, untilState } from '../../../support/lab';
import { applyEdits } from '../../../support/languages';
import { Laptop } from '../../../support/laptop';
import { projectFile, writeFiles } from '../../../support/project';
import { ScriptedUser } from '../../../support/user';

describe('fixing a failed job, and running it again', () => {
  const laptop = new Laptop();
  const at = scratchFolder();
  let user: ScriptedUser;
  /** The script as it is in the user's editor. */
  let text: string;
  beforeEach(() => (user = new ScriptedUser()));

  const questions = (): ResubmitQuestions => ({
    ...resubmitQuestions(user, () => ({}) as ProjectViews),
    aboutFile: () => undefined,
    showFailure: assert.ifError,
  });

  const host: FixHost = {
    async open(originUri, remotePath) {
      const path = originUri === undefined ? remotePath! : fileURLToPath(originUri);
      text = originUri ? readFileSync(path, 'utf8') : await onLogin('cat "$1"; echo', path);
      return {
        path,
        isOrigin: originUri !== undefined,
        isShell: false,
        text: () => text,
        show: async () => undefined,
        edit: async (edits) => void (text = applyEdits(text, [...edits])),
      };
    },
    openUntitled: assert.fail,
    submitSameCode: (plan, sbatchArgs) => submitSameCode([plan], questions(), sbatchArgs),
    submitTodaysCode(plan, sbatchArgs) {
      const name = posix.basename(plan.origin!.uri);
      writeFiles(at(), { [name]: text });
      const open = async () => projectFile(at(), name);
      return submitTodaysCode(laptop.workbench, plan, open, questions(), sbatchArgs);
    },
    showingErrors: (work) => work,
  };

  async function fix(id: string, title: string): Promise<void> {
    const { workbench, cluster } = laptop;
    await cluster.connect();
    await cluster.jobs.refresh();
    await workbench.history.of(cluster).update();
    const { job, diagnosis } = await reportOn(workbench, cluster, id);
    const found = diagnosis?.fixes.find((one) => one.title.startsWith(title));
    assert.ok(found, JSON.stringify(diagnosis));
    await applyFix(workbench, { cluster, job, fix: found }, host, user);
    user.done();
  }

  const resubmittedAs = (id: string) => {
    const pattern = new RegExp(`Resubmitted ${id} as job (\\d+)`);
    return pattern.exec(user.wasTold(pattern).message)![1]!;
  };

  it("works for a terminal's jobs", async () => {
    const typo = await sbatchScript('typo', 'sleeep 1');
    const noRoom = 'echo "cp: a: Disk quota exceeded"; exit 1';
    const full = await sbatchScript('full', noRoom, `--chdir=${HOME}`);
    const grid = await sbatchScript('grid', 'exit $((SLURM_ARRAY_TASK_ID / 3))', '-a1-3');
    const held = await sbatch('-H', '-J', 'tonight');
    const next = await sbatch('-J', 'afterwards', `--dependency=afterok:${held}`);
    for (const id of [typo, full, `${grid}_3`]) {
      await eventually(`accounting has the line of ${id}`, () =>
        onLogin('sacct -nX -j "$1" -s F -S now-300 -E now -o SubmitLine | grep sbatch', id),
      );
    }

    user.answers("The command's name or path", 'sleep');
    await fix(typo, 'Correct the command');
    assert.match(text, /^sleep 1$/m);
    assert.deepEqual(user.wasTold('Edited typo. It is not saved yet').buttons, {});

    user
      .answers('A folder with room', '/tmp')
      .answers(
        /^Resubmit with this change\?\nRun it in another folder \(--chdir=\/tmp\)/,
        'Resubmit',
      );
    await fix(full, 'Run it in another folder');
    assert.equal(await jobField(resubmittedAs(full), 'WorkDir'), '/tmp');

    const again = (tasks: 'all' | 'failed', ...ids: string[]) => {
      const jobs = ids.map((id) => ({ cluster: laptop.cluster, id }));
      return resubmitJobs(laptop.workbench, { jobs, tasks }, assert.fail, questions());
    };
    user.answers(/^Rerun the failed tasks[^]*array 3/, 'Submit');
    await again('failed', grid);
    assert.equal(await jobField(resubmittedAs(grid), 'ArrayTaskID'), '3');

    user.answers('Resubmit 2 jobs?', 'Submit');
    await again('all', next, held);
    assert.ok((await jobsNamed('afterwards')).includes(resubmittedAs(next)));
    assert.ok((await jobsNamed('tonight')).includes(resubmittedAs(held)));
  });

  it("works for a project's jobs", async () => {
    writeFiles(at(), {
      'shares.sbatch': '#!/bin/bash\n#SBATCH -J shares --array=1-2\nsleeep 0\n',
      // It says what Slurm would, which takes over a minute to.
      'slow.py': 'raise SystemExit("CANCELLED DUE TO TIME LIMIT")\n',
    });
    const send = async (name: string, options = {}) =>
      (await submit(laptop.workbench, laptop.cluster, projectFile(at(), name), options)).jobId;
    const slow = await send('slow.py', { sbatchArgs: ['--time=5'], environment: {} });
    const shares = await send('shares.sbatch');
    for (const id of [slow, `${shares}_1`, `${shares}_2`]) await untilState(id, 'FAILED');

    user.answers('Set the time limit to 10m (--time=00:10:00).', 'Resubmit');
    await fix(slow, 'Set the time limit');
    assert.equal(await jobField(resubmittedAs(slow), 'TimeLimit'), '10:00');

    user.answers("The command's name or path", 'sleep');
    await fix(`${shares}_1`, 'Correct the command');
    await user.wasTold('Edited shares.sbatch').buttons['Save and Rerun Failed Tasks']!();
    await eventually('they ran', () => onLogin('squeue -h -t CD -n shares | grep .'));
  });
});
