import assert from 'node:assert/strict';
import { planResubmit, resubmit, type Plan } from '../../../../src/features/jobs/resubmit/resubmit';
import { eventually } from '../../../support/eventually';
import { sbatchScript } from '../../../support/jobs';
import { asRoot, HOME, onLogin, wrapProgram } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

describe('running a job again that has no recorded version', () => {
  const laptop = new Laptop();
  const plan = (id: string, tasks: 'all' | 'failed' = 'all', code?: 'current') =>
    planResubmit(laptop.workbench, laptop.cluster, id, tasks, code);
  const differences = ({ differences }: Plan) => differences.map(({ text }) => text).join('\n');
  const drained = () => eventually('all have ended', async () => !(await onLogin('squeue -h')));
  const run = async (planned: Plan) => {
    const { jobId } = await resubmit(laptop.workbench, planned);
    await drained();
    return jobId;
  };
  const accounted = async (...ids: string[]) => {
    await drained();
    await eventually('accounting has their lines', async () => {
      const rows = await onLogin('sacct -nXP -j "$1" -o JobID,SubmitLine,State', ids.join());
      return ids.every((id) => rows.includes(id)) && !/\|\||PENDING|RUNNING/.test(rows);
    });
  };
  /** As when MinJobAge has passed. */
  const forgetScripts = () =>
    wrapProgram(
      'scontrol',
      '[[ $* == *show\\ job* || $1 == write ]] && set -- show job 999999; exec /usr/bin/scontrol "$@"',
    );

  it('does not wait for the end of a job whose script has --wait', async () => {
    await onLogin(`printf '#!/bin/sh\\n#SBATCH -WH\\n' >w.sh; sbatch w.sh &>/dev/null &`);
    const id = await eventually('it is queued', () => onLogin('squeue -h -o %i'));
    await onLogin('scancel "$1"', id);
    await accounted(id);
    const { jobId } = await resubmit(laptop.workbench, await plan(id));
    assert.equal(await onLogin('squeue -h -o %i'), jobId);
  });

  it("gives some tasks the first run's array variables, however often and whatever runs them #full", async () => {
    const print = 'echo $SLURM_ARRAY_TASK_{ID,COUNT,MIN,MAX,STEP}';
    const shell = await sbatchScript(
      's.sh',
      `srun --export=NONE /bin/bash -c '${print}' >>shell-$SLURM_ARRAY_JOB_ID; ((SLURM_ARRAY_TASK_ID % 3 == 2))`,
      '-a2-9:2%3',
      '--export=NONE',
    );
    const perl = await onLogin(
      `printf '%s\\n' '#!/usr/bin/perl' '#SBATCH -a 1,5,6 -o perl-%A-%a' "$1" >p.pl; sbatch --parsable p.pl`,
      'print join " ", @ENV{map "SLURM_ARRAY_TASK_$_", qw(ID COUNT MIN MAX STEP)}',
    );
    await accounted(shell, perl);

    const failed = await plan(shell, 'failed');
    assert.equal(differences(failed), '');
    assert.match(failed.sbatchArgs.join(' '), /--array=4,6%3( |$)/);
    const second = await run(failed);
    const third = await run(await plan(`${second}_6`));
    assert.equal(await onLogin('sort "shell-$1"', second), '4 4 2 8 2\n6 4 2 8 2');
    assert.equal(await onLogin('cat "shell-$1"', third), '6 4 2 8 2');
    assert.equal(await onLogin('grep " " "shell-$1" | sort | sed -n 3p', shell), '6 4 2 8 2');

    const one = await run(await plan(`${perl}_5`));
    assert.equal(await onLogin('cat perl-"$1"-*', one), '5 3 1 6 1');
  });

  it("keeps an array's options while accounting has not heard of each task", async () => {
    await wrapProgram('sacct', '[[ $* =~ --jobs=[0-9]+_ ]] || exec /usr/bin/sacct "$@"');
    const id = await sbatchScript('s.sh', 'false', '-a1-2%1', '--export=NONE');
    await accounted(id);
    assert.match((await plan(id, 'failed')).sbatchArgs.join(' '), /--export=NONE.* --array=1-2%1/);
  });

  it("recovers a terminal's options and quotes, and Slurm's copy of the script", async () => {
    const id = await onLogin(
      `mkdir 'my runs'; printf '#!/bin/bash\\n#SBATCH -t 9\\n%s\\n' "$1" >'my runs/s.sh'
       SBATCH_TIMELIMIT=7 SBATCH_MEM_PER_NODE=1G SBATCH_GRES=gpu:1 SBATCH_OUTPUT=log-%j \\
         sbatch --parsable -Hc2 --export=ALL,A='b  c' -J named 'my runs/s.sh' --lr 3 --fast
       scontrol release "$(squeue -h -o %i)"`,
      'printf "%s|" "$A" "$@" $SLURM_CPUS_PER_TASK $(squeue -hj $SLURM_JOB_ID -o "%j %l %m %b")',
    );
    await accounted(id);
    await onLogin(`echo 'echo edited' >>'my runs/s.sh'`);
    const same = await plan(id);
    assert.equal(differences(same), '');
    const expected = await onLogin('cat "log-$1"', id);
    assert.match(expected, /^b {2}c\|--lr\|3\|--fast\|2\|named\|7:00\|1G\|.*gpu:1\|$/);
    assert.equal(await onLogin('cat "log-$1"', await run(same)), expected);
    const current = await run(await plan(id, 'all', 'current'));
    assert.equal(await onLogin('cat "log-$1"', current), `${expected}edited`);
  });

  it('says what differs once Slurm has only the line, and nothing of a plain job #full', async () => {
    await forgetScripts();
    await onLogin('echo : >step.sh; echo DATA=1 >settings; echo 1 >input.csv');
    const plain = await sbatchScript('plain.sh', '. ./settings; echo $DATA $HOME $1 >>out.txt');
    const wrap = await onLogin(`SBATCH_MEM_PER_NODE=2G sbatch --parsable --wrap 'echo "a  b" >>w'`);
    const doubtful = await onLogin(
      `printf '#!/bin/bash\\nsh step.sh input.csv "$1" \${RATE:-1}\\n' >d.sh; RATE=2 sbatch --parsable d.sh 'a b'`,
    );
    await accounted(plain, wrap, doubtful);
    await onLogin('sleep 1; touch step.sh input.csv d.sh out.txt');

    assert.equal(differences(await plan(plain)), '');
    const wrapped = await plan(wrap);
    assert.equal(differences(wrapped), '');
    assert.ok(wrapped.sbatchArgs.includes('--mem=2048M'));
    await run(wrapped);
    assert.equal(await onLogin('cat w'), 'a  b\na  b');
    assert.deepEqual((await plan(doubtful)).differences, [
      {
        text: 'Changed on the cluster since it was submitted: d.sh, step.sh, input.csv.',
        isAboutCode: true,
      },
      {
        text: "Slurm has not kept the quotes around its arguments. It gets 1 argument: 'a b'",
        isAboutCode: false,
      },
      {
        text: 'The job reads RATE, which your terminal may have set, and which will now be unset.',
        isAboutCode: false,
      },
    ]);
  });

  it("restores a terminal's variables where the site stores them, and records none", async () => {
    const configure = (edit: string) =>
      asRoot('login', 'sed -i "$1" /etc/slurm/slurm.conf; scontrol reconfigure', edit);
    await configure('$a AccountingStoreFlags=job_env');
    try {
      const id = await onLogin(
        `SECRET=$'two\\n lines' SBATCH_JOB_NAME=named sbatch --parsable --wrap 'echo "$SECRET $SLURM_JOB_NAME" >>out'`,
      );
      await accounted(id);
      const planned = await plan(id);
      assert.equal(differences(planned), '');
      await run(planned);
      assert.equal(await onLogin('cat out'), 'two\n lines named\ntwo\n lines named');
      assert.equal(await onLogin('stat -c %a hpc-workbench/variables/*'), '600');
      const records = await laptop.workbench.jobRecords.of(laptop.cluster);
      assert.doesNotMatch(JSON.stringify([records, laptop.log]), /lines/);
    } finally {
      await configure('/^AccountingStoreFlags/d');
    }
  });

  it('runs in the frozen copy of an older record, and names the results that it shares', async () => {
    const folder = `${HOME}/p/frozen-copies/2026-01-01T000000-abcd`;
    const script = `${folder}/j.sh`;
    const id = await onLogin(
      `mkdir -p "$1" p/data p/models; touch -d yesterday p/data p/models; cd "$1"; ln -s ~/p/data .
       printf '#!/bin/sh\\npwd >>where\\n' >j.sh; sbatch --parsable j.sh`,
      folder,
    );
    await drained();
    await laptop.cluster.connect();
    await laptop.workbench.jobRecords.add(laptop.cluster, id, {
      submission: { script, cwd: folder, sbatchArgs: [], args: [] },
      origin: { uri: 'file:///p/j.sh', folderUri: 'file:///p', folder },
    });
    const planned = await plan(id);
    assert.equal(differences(planned), '');
    await run(planned);
    assert.equal(await onLogin('cat "$1/where"', folder), `${folder}\n${folder}`);

    await onLogin('ln -s ~/p/models "$1"; echo >p/models/best', folder);
    assert.match(differences(await plan(id)), /^Its own folder shares models with other jobs/);
  });
});
