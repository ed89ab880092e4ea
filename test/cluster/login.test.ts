import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { listJobs } from '../../src/workflows/jobs';
import { readLog } from '../../src/workflows/logs';
import { submit } from '../../src/workflows/submit';
import { eventually } from '../support/eventually';
import {
  asRoot,
  HOME,
  KILL_SESSIONS,
  onLogin,
  sbatch,
  sshdLogCount,
  untilState,
} from '../support/lab';
import { Laptop, workspaceFile } from '../support/laptop';

describe('logging in', () => {
  const laptop = new Laptop();

  for (const host of ['hlrn', 'researcher@login', 'ssh://researcher@login:22']) {
    it(`takes the host ${host}`, async () => {
      assert.deepEqual(await laptop.use({ name: 'c', host }).connect(), {
        user: 'researcher',
        home: HOME,
      });
    });
  }

  const failures = [
    ['nowhere.invalid', 'unknown-host', /Can't find the host nowhere.invalid.*spelling/],
    ['nobody@login', 'login-refused', /refused the login.*Permission denied.*user name/],
    ['ssh://login:2', 'unreachable', /Connection refused.*VPN/],
    ['researcher@10.77.0.2', 'host-key', /not known yet.*once in a terminal/],
    ['gateway', 'no-slurm', /gateway has no Slurm: sbatch.*login node/],
  ] as const;
  for (const [host, kind, message] of failures) {
    it(`explains ${kind}`, async () => {
      const cluster = laptop.use({ name: 'c', host });
      await assert.rejects(cluster.connect(), { kind, message });
      assert.equal(cluster.snapshot.connection.status, 'failed');
    });
  }

  it('explains a missing ssh, a missing config and a broken one', async () => {
    laptop.ssh = { path: '/no/such/ssh' };
    await assert.rejects(laptop.cluster.connect(), { kind: 'no-ssh', message: /hpc\.ssh\.path/ });
    laptop.ssh = { configFile: path.join(laptop.storage, 'config') };
    await assert.rejects(laptop.cluster.connect(), { kind: 'ssh-config' });
    writeFileSync(laptop.ssh.configFile!, 'Hots hlrn\n');
    await assert.rejects(laptop.cluster.connect(), { kind: 'ssh-config', message: /line 1/ });
  });

  it('repeats a refused login only when the user asks', async () => {
    const cluster = laptop.use({ name: 'c', host: 'stranger@login' });
    const attempts = () => sshdLogCount('^Invalid user stranger');
    await assert.rejects(cluster.connect());
    await cluster.refresh();
    await cluster.refresh();
    assert.equal(await attempts(), 1);
    await assert.rejects(cluster.connect());
    assert.equal(await attempts(), 2);
  });

  it('costs one login for everything', async () => {
    const before = await sshdLogCount('^Accepted');
    const { workbench, cluster } = laptop;
    await Promise.all([listJobs(workbench, cluster), cluster.refresh(), cluster.connect()]);
    const { jobId } = await submit(workbench, cluster, workspaceFile('a.sh', '#!/bin/sh\n'), {});
    await readLog(workbench, cluster, jobId);
    assert.equal((await sshdLogCount('^Accepted')) - before, 1);
  });

  it('writes nothing in the home folder by connecting and polling', async () => {
    await laptop.cluster.refresh();
    assert.equal(laptop.cluster.snapshot.storage.last?.value[0]?.path, HOME);
    assert.equal(await onLogin('ls -A'), '.ssh');
  });

  it('keeps the last jobs when the connection drops, and comes back by itself', async () => {
    const jobId = await sbatch('--hold');
    await laptop.cluster.refresh();
    await asRoot('login', KILL_SESSIONS);
    await eventually('it notices', () => laptop.cluster.snapshot.connection.status === 'failed');
    assert.equal(laptop.cluster.snapshot.jobs.last?.value[0]?.id, jobId);
    await laptop.cluster.jobs.refresh();
    assert.equal(laptop.cluster.snapshot.connection.status, 'connected');
  });

  it('stays disconnected until the user connects', async () => {
    await laptop.cluster.connect();
    laptop.cluster.connection.disconnect();
    await laptop.cluster.refresh();
    assert.equal(laptop.cluster.snapshot.connection.status, 'disconnected');
  });

  it("ignores what the host's entry sets up for a terminal", async () => {
    appendFileSync(laptop.userConfig, '\nHost hlrn\n RemoteCommand top\n RequestTTY force\n');
    const before = readFileSync(laptop.userConfig);
    assert.equal((await laptop.cluster.connect()).user, 'researcher');
    assert.deepEqual(readFileSync(laptop.userConfig), before);
  });

  const profiles = {
    'prints, reads and sets options': `printf Welcome; echo noise >&2; read -r answer
      set -o noclobber -o errexit -o nounset; export SHELLOPTS TMOUT=1`,
    'shadows squeue': 'squeue() { echo mine; }; export -f squeue; alias squeue=false',
    'filters squeue': 'export SQUEUE_STATES=R SQUEUE_PARTITION=debug SLURM_TIME_FORMAT=relative',
    'replaces the shell': 'exec sh',
  };
  for (const [habit, profile] of Object.entries(profiles)) {
    it(`gets the same jobs from a profile that ${habit}`, async () => {
      const jobId = await sbatch('--hold');
      await onLogin('echo "$1" >.bash_profile; echo "printf motd" >.bashrc', profile);
      const [job, ...others] = await listJobs(laptop.workbench, laptop.cluster);
      assert.deepEqual([job?.id, typeof job?.submitTime, others], [jobId, 'number', []]);
    });
  }

  it("gives jobs the profile's variables, functions and umask, and nothing of ours", async () => {
    await onLogin(
      'echo "$1" >.bash_profile',
      `umask 027; module() { echo "module $*"; }
      export -f module; export PROJECT=x SBATCH_JOB_NAME=from-profile`,
    );
    const script = `#!/bin/bash
      module load; echo "$PROJECT $SLURM_JOB_NAME $(umask)"
      env | grep -iE '^(_?hpc|LC_ALL|SLURM_TIME_FORMAT)' || true`;
    const { workbench, cluster } = laptop;
    const { jobId } = await submit(workbench, cluster, workspaceFile('a.sh', script), {});
    await untilState(jobId, 'COMPLETED');
    assert.equal(
      (await readLog(workbench, cluster, jobId)).text,
      'module load\nx from-profile 0027\n',
    );
  });
});
