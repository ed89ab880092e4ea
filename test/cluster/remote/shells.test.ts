import assert from 'node:assert/strict';
import { readLog } from '../../../src/features/jobs/logs/jobLog';
import { listJobs } from '../../../src/features/jobs/operations';
import { planResubmission } from '../../../src/features/runs/resubmit';
import { submitTestJob } from '../../../src/features/setup/testJob';
import { askDespiteGap, unattended } from '../../../src/features/submit/questions';
import { submit } from '../../../src/features/submit/submit';
import { attaching, ssh } from '../../support/attaching';
import { sbatchScript, untilAccounted } from '../../support/jobs';
import { asRoot, jobField, onLogin, sbatch, untilState } from '../../support/lab';
import { Laptop, workspaceFile } from '../../support/laptop';
import { ESCAPE, ScriptedUser } from '../../support/user';

describe('logins as people have them', () => {
  const laptop = new Laptop();
  const { attach } = attaching(laptop);
  const write = (file: string, text: string) =>
    onLogin('mkdir -p "$(dirname "$1")"; echo "$2" >"$1"', file, text);
  const run = async (script: string) => {
    const { workbench, cluster } = laptop;
    const { jobId } = await submit(workbench, cluster, workspaceFile('a.sh', script), {});
    await untilState(jobId, 'COMPLETED');
    return (await readLog(workbench, cluster, jobId)).text;
  };

  const habits = {
    'prints, reads and sets options': `printf Welcome; echo noise >&2; read -r answer
      set -o noclobber -o errexit -o nounset; export SHELLOPTS; readonly TMOUT=1; export TMOUT`,
    'shadows squeue': 'squeue() { echo mine; }; export -f squeue; alias squeue=false',
    'filters squeue': `export SQUEUE_STATES=R SQUEUE_PARTITION=debug SQUEUE_FORMAT=%j SACCT_FORMAT=x
      export SINFO_PARTITION=debug SLURM_TIME_FORMAT=relative`,
    'has another locale and time zone': 'export LC_ALL=de_DE.UTF-8 LANGUAGE=de TZ=NZST-13',
    'replaces the shell': 'exec zsh -f',
  };
  for (const [habit, profile] of Object.entries(habits)) {
    it(`gets the same results from a profile that ${habit}`, async () => {
      const jobId = await sbatch('--hold');
      await write('.bash_profile', profile);
      await write('.bashrc', 'printf motd');
      const [job, ...others] = await listJobs(laptop.workbench, laptop.cluster);
      const submitTime = Date.parse(`${await jobField(jobId, 'SubmitTime')}Z`);
      assert.deepEqual([job?.id, job?.submitTime, others], [jobId, submitTime, []]);
      assert.equal((await laptop.cluster.partitions.refresh()).length, 3);
      assert.equal(await run('#!/bin/sh\necho é'), 'é\n');
    });
  }

  it("gives jobs the profile's variables, functions and umask, and nothing of ours", async () => {
    await write(
      '.bash_profile',
      `umask 027; module() { echo "module $*"; }; export -f module; export PROJECT=x`,
    );
    const script = `#!/bin/bash
      module load; echo "$PROJECT $(umask)"
      env | grep -iE '^(_?hpc|LC_ALL|SLURM_TIME_FORMAT)' || true`;
    assert.equal(await run(script), 'module load\nx 0027\n');
  });

  it('gives jobs what a profile sets before it becomes zsh, and what zsh then sets', async () => {
    await write(
      '.bash_profile',
      'export LAB_DATA=/data; module() { echo "module $*"; }; export -f module; [ -t 0 ] && exec zsh -l',
    );
    await write('.zshrc', 'export FROM_ZSHRC=yes');
    const script =
      '#!/bin/bash\nmodule load; echo $LAB_DATA $FROM_ZSHRC; env | grep -i ^_*hpc || :';
    assert.equal(await run(script), 'module load\n/data yes\n');
  });

  for (const shell of ['zsh', 'tcsh', 'dash']) {
    it(`logs in and attaches where .bashrc always becomes ${shell} #full`, async () => {
      await write('.bash_profile', 'export LAB_DATA=/data; . ~/.bashrc');
      await write('.zshrc', 'export FROM_ZSHRC=yes');
      await write('.bashrc', `exec ${shell}`);
      const seen = await run('#!/bin/sh\necho $LAB_DATA $FROM_ZSHRC');
      assert.equal(seen, shell === 'zsh' ? '/data yes\n' : '/data\n');
      const { alias, jobId } = await attach();
      assert.equal(await ssh(alias, 'echo $SLURM_JOB_ID'), jobId);
    });
  }

  it('takes no allocation that a terminal would, and asks before a job that may lack settings', async () => {
    await write('.bash_profile', '[ -t 0 ] && exec salloc -J from-profile');
    const { workbench, cluster } = laptop;
    const user = new ScriptedUser().answers(/Jobs may lack settings.*end the login/s, ESCAPE);
    const questions = { ...unattended(cluster), goOnDespiteGap: askDespiteGap(user, cluster) };
    const send = () =>
      submit(workbench, cluster, workspaceFile('a.sh', '#!/bin/sh\n'), { questions });
    const byProgram = (window = laptop.openWindow()) =>
      submit(window, window.clusters.get('hlrn'), workspaceFile('b.sh', '#!/bin/sh\n'), {});
    await assert.rejects(send(), { kind: 'cancelled' });
    await assert.rejects(byProgram(workbench), /Nothing was submitted.*end the login.*by hand/);
    assert.equal(await onLogin('squeue -h -t all -n from-profile'), '');
    assert.deepEqual(await listJobs(workbench, cluster), []);
    user.answers('Jobs may lack', 'Submit Anyway');
    await send();
    await send();
    assert.match((await byProgram()).notes.join(), /Jobs may lack settings/);
    user.done();
  });

  it('asks again about another gap, also for a job from a terminal, but not for a test job #full', async () => {
    const { workbench, cluster } = laptop;
    const id = await sbatchScript('hand.sh', 'true');
    await untilAccounted([id]);
    await cluster.loginHistory.accept('hlrn', 'timeout');
    await write('.bash_profile', '[ -t 0 ] && exec false');
    const file = workspaceFile('a.sh', '#!/bin/sh\n');
    await assert.rejects(submit(workbench, cluster, file, {}), /Nothing was submitted/);
    const plan = await planResubmission(workbench, cluster, id, 'all');
    await assert.rejects(plan.submit(), /Nothing was submitted/);
    await untilState((await submitTestJob(workbench, cluster, undefined)).jobId, 'COMPLETED');
  });

  it('gives jobs what a profile sets after a question for one key, and before it becomes dash', async () => {
    // As on a busy host, `script` hears of the shell's pause only when the shell has ended.
    const busy = 'kill -STOP $PPID; (kill -STOP $$; kill -CONT $$)';
    await write(
      '.bash_profile',
      `read -n 1; [ -t 0 ] && export LAB_DATA=/data; ${busy}; exec dash`,
    );
    assert.equal(await run('#!/bin/sh\necho $LAB_DATA $ENV'), '/data\n');
  });

  it('keeps the group that a profile changes to', async () => {
    await asRoot('login', 'echo project:x:4321:researcher >>/etc/group');
    try {
      await write('.bash_profile', '[ $(id -gn) = project ] || exec newgrp project');
      await write('.bashrc', '[ -t 0 ] && export SEEN=bashrc');
      assert.equal((await laptop.cluster.connect()).loginGap, undefined);
      const argv = ['bash', '-c', 'echo $(id -gn) $SEEN ${!HPC_WORKBENCH_*}'];
      assert.equal(
        await laptop.cluster.run({ argv, parse: ({ stdout }) => String(stdout) }),
        'project bashrc\n',
      );
    } finally {
      await asRoot('login', 'sed -i /^project:/d /etc/group');
    }
  });

  describe('where only a start-up file puts Slurm on PATH', () => {
    const setShell = (shell: string) =>
      asRoot('login', `sed -i "/^researcher:/s|[^:]*$|/usr/bin/${shell}|" /etc/passwd`);
    before(() =>
      asRoot('login', 'cp /usr/bin/sbatch /opt; mount --bind /dev/null /usr/bin/sbatch'),
    );
    after(async () => {
      await asRoot('login', 'umount /usr/bin/sbatch; rm /opt/sbatch');
      await setShell('bash');
    });

    const posix = 'printf hello; umask 027; export PATH=/opt:$PATH SBATCH_JOB_NAME=mine';
    const setUps = [
      ['bash', '.bash_profile', `[[ $- == *i* ]] || return; ${posix}`],
      ['bash', '.bash_profile', `[[ $- == *i* ]] && exec zsh -f; ${posix}`],
      ['zsh', '.zprofile', posix],
      ['zsh', '.zshrc', `setopt noclobber; alias squeue=false; ${posix}`],
      [
        'fish',
        '.config/fish/config.fish',
        'printf hello; umask 027; set -x PATH /opt $PATH; set -x SBATCH_JOB_NAME mine',
      ],
      [
        'tcsh',
        '.login',
        'printf hello; umask 027; set noclobber; setenv PATH /opt:$PATH; setenv SBATCH_JOB_NAME mine',
      ],
      ['dash', '.profile', posix],
    ] as const;
    for (const [shell, file, text] of setUps) {
      it(`submits, with SBATCH_* kept, from ${shell}: ${text.slice(0, 24)} in ${file}`, async () => {
        await setShell(shell);
        await write(file, text);
        // The shell that it becomes has no Slurm, so a job gets the settings of a plainer login.
        if (text.includes('exec zsh')) await laptop.cluster.loginHistory.accept('hlrn', 'no-slurm');
        assert.equal(await run('#!/bin/sh\necho $SLURM_JOB_NAME $(umask)'), 'mine 0027\n');
      });
    }
  });
});
