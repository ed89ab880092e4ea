import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { connect } from 'node:net';
import * as path from 'node:path';
import { text } from 'node:stream/consumers';
import type { Progress } from '../../src/workflows/allocate';
import { attachToJob, attachToNewJob } from '../../src/workflows/attach';
import { cancelJobs } from '../../src/workflows/jobs';
import { ensureIncluded } from '../../src/workflows/sshInclude';
import { eventually } from '../support/eventually';
import { asRoot, exec, jobField, liveJobs, onLogin, sbatch, wrapProgram } from '../support/lab';
import { Laptop } from '../support/laptop';

describe('attaching', () => {
  const laptop = new Laptop();
  const attach = async (args: string[] = [], progress: Progress = {}) => {
    await ensureIncluded(laptop.workbench);
    return attachToNewJob(laptop.workbench, laptop.cluster, args, progress);
  };
  const ourConfig = () => fs.readFileSync(laptop.workbench.sshConfig.file, 'utf8');
  const ssh = (...args: string[]) => exec(['ssh', '-o', 'BatchMode=yes', ...args]);

  it('gives an alias that works from a terminal, inside the job, with the extension closed', async () => {
    const { alias, jobId, node } = await attach(['-p', 'grete:shared', '--gpus=1']);
    assert.deepEqual([alias, node], ['hlrn-ggpu101', 'ggpu101']);
    laptop.workbench.dispose();
    const facts = 'echo $(hostname) $USER $SLURM_JOB_ID $CUDA_VISIBLE_DEVICES $(umask) $PWD';
    assert.equal(await ssh(alias, facts), `ggpu101 researcher ${jobId} 0 0022 /home/researcher`);
    assert.match(
      await exec(['ssh', '-tt', alias], 'echo "job=$SLURM_JOB_ID"; exit\n'),
      new RegExp(`job=${jobId}`),
    );
    await exec(['scp', laptop.userConfig, `${alias}:copied`]);
    assert.equal(`${await onLogin('cat copied')}\n`, fs.readFileSync(laptop.userConfig, 'utf8'));
    assert.equal(await jobField(jobId, 'TimeLimit'), '1:00:00');
  });

  it('hands over as Remote-SSH connects: a script on stdin, then a request through SOCKS', async () => {
    const { alias } = await attach(['-p', 'debug']);
    assert.equal(alias, 'hlrn-runner-01');
    const client = spawn('ssh', ['-T', '-D', '18080', alias, 'bash']);
    try {
      // perl-base is on every Debian system.
      client.stdin.write(`perl -MIO::Socket::INET -e '$| = 1;
        $s = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1); print $s->sockport;
        $c = $s->accept; $line = <$c>; print $c "job $ENV{SLURM_JOB_ID} got $line"'\n`);
      const port = Number(String(await once(client.stdout, 'data')));
      const socks = connect(18080, '127.0.0.1');
      for (const message of [
        [5, 1, 0],
        [5, 1, 0, 1, 127, 0, 0, 1, port >> 8, port & 255],
      ]) {
        socks.write(Buffer.from(message));
        assert.equal((await once(socks, 'data'))[0][1], 0);
      }
      socks.write('GET /version\n');
      assert.equal(await text(socks), `job ${(await liveJobs())[0]} got GET /version\n`);
    } finally {
      client.kill();
    }
  });

  it('tells two jobs on one node apart, and removes each entry when its job ends', async () => {
    const [first, second] = await Promise.all([
      attach(['-w', 'ggpu101']),
      attach(['-w', 'ggpu101']),
    ]);
    for (const { alias, jobId } of [first, second])
      assert.equal(await ssh(alias, 'echo $SLURM_JOB_ID'), jobId);
    await cancelJobs(laptop.workbench, laptop.cluster, [first.jobId]);
    assert.deepEqual(ourConfig().match(/(?<=^Host )hlrn.*/gm), [second.alias]);

    laptop.workbench.dispose();
    await onLogin('scancel "$1"', second.jobId);
    await laptop.openWindow().resume();
    await eventually('the entry goes', () => !ourConfig().includes('hlrn-'));
    await eventually(
      'the node is clean',
      async () => !(await asRoot('ggpu101', 'ls /tmp')).includes('hpc-workbench'),
    );
  });

  it("admits our key alone, and checks the node's", async () => {
    const { alias } = await attach();
    const { keyFile, knownHostsFile } = laptop.workbench.sshConfig;
    fs.renameSync(keyFile, `${keyFile}.away`);
    await assert.rejects(
      ssh('-i', path.join(laptop.sshFolder, 'id_ed25519'), alias, 'true'),
      /Permission denied/,
    );
    fs.renameSync(`${keyFile}.away`, keyFile);
    await assert.rejects(ssh('-l', 'colleague', alias, 'true'), /Permission denied/);
    fs.writeFileSync(knownHostsFile, '');
    await assert.rejects(ssh(alias, 'true'), /Host key verification failed/);
  });

  it("works beside the user's own hlrn-* block, in a config with an awkward path", async () => {
    const configFile = path.join(laptop.storage, "50% of Ann's config");
    const blocks = `Host hlrn\n HostName login\n User researcher\n RemoteCommand top\n
      Host hlrn-*\n ProxyJump gateway\n User nobody\n RemoteCommand apptainer shell x\n RequestTTY force\n`;
    fs.writeFileSync(configFile, blocks);
    laptop.ssh = { configFile };
    const { alias, jobId } = await attach();
    assert.equal(await ssh('-F', configFile, alias, 'echo $SLURM_JOB_ID'), jobId);
  });

  it("never shadows a host of the user's", async () => {
    fs.appendFileSync(laptop.userConfig, 'Host hlrn-ggpu101\n  HostName gateway\n');
    const { alias, jobId } = await attach(['-w', 'ggpu101']);
    assert.equal(alias, `hlrn-ggpu101-${jobId}`);
  });

  it('attaches again to a job of its own, under the same alias', async () => {
    const attached = await attach();
    const window = laptop.openWindow();
    assert.deepEqual(
      await attachToJob(window, window.clusters.get('hlrn'), attached.jobId),
      attached,
    );
  });

  it("leaves a job that it can't enter alone", async () => {
    const id = await sbatch();
    await assert.rejects(attachToJob(laptop.workbench, laptop.cluster, id), {
      kind: 'unsupported',
    });
    assert.deepEqual(await liveJobs(), [id]);
  });

  it('says why it waits, and cancels the job when it is cancelled', async () => {
    const controller = new AbortController();
    const report = (message: string) => {
      if (message.endsWith('its start time has not come yet')) controller.abort();
    };
    await assert.rejects(attach(['--begin=now+1hour'], { signal: controller.signal, report }), {
      kind: 'cancelled',
    });
    assert.deepEqual(await liveJobs(), []);
  });

  it('cancels the job when it is cancelled while sbatch runs', async () => {
    await wrapProgram(
      'sbatch',
      'touch ~/started; sleep 1; /usr/bin/sbatch "$@" && touch ~/submitted',
    );
    const controller = new AbortController();
    const attaching = attach([], { signal: controller.signal });
    await eventually('sbatch runs', () => onLogin('ls started'));
    controller.abort();
    await assert.rejects(attaching, { kind: 'cancelled' });
    assert.deepEqual([await onLogin('ls submitted'), await liveJobs()], ['submitted', []]);
  });

  it('keeps a queued job when its cluster is edited, and says so', async () => {
    const report = (message: string) => message.includes('held') && laptop.use({ site: 'gwdg' });
    await assert.rejects(attach(['--hold'], { report }), /job \d+ was kept.*from its row/);
    assert.equal((await liveJobs()).length, 1);
  });

  it('gives up at once on a job that can never start', async () => {
    await assert.rejects(
      attach(['-p', 'debug', '-t', '60']),
      /more time than the partition allows/,
    );
    assert.deepEqual(await liveJobs(), []);
  });

  for (const stage of ['held by you', 'connecting to']) {
    it(`says so when the job ends at the stage "${stage}"`, async () => {
      await wrapProgram('srun', 'scancel -u researcher; /usr/bin/srun "$@"');
      const report = (message: string) =>
        message.includes('held') && void onLogin('scancel -u researcher');
      await assert.rejects(attach(stage === 'held by you' ? ['--hold'] : [], { report }), {
        kind: 'job-ended',
        message: /ended before we could attach.*Attach again/,
      });
      assert.doesNotMatch(ourConfig(), /hlrn-/);
    });
  }

  it('gives the job back when the node has no sshd', async () => {
    await asRoot('runner-01', 'mount --bind /dev/null /usr/sbin/sshd');
    try {
      await assert.rejects(attach(['-p', 'debug']), /did not start on runner-01.*no sshd program/);
      assert.deepEqual(await liveJobs(), []);
    } finally {
      await asRoot('runner-01', 'umount /usr/sbin/sshd');
    }
  });

  it("gives the job back when the node's ports are closed", async () => {
    await asRoot(
      'runner-01',
      `nft 'add table ip test; add chain ip test in { type filter hook input priority 0; };
      add rule ip test in tcp dport 20000-32000 reject'`,
    );
    try {
      await assert.rejects(attach(['-p', 'debug']), /ssh can't reach it as hlrn-runner-01/);
      assert.deepEqual(await liveJobs(), []);
      assert.doesNotMatch(ourConfig(), /hlrn-/);
    } finally {
      await asRoot('runner-01', 'nft delete table ip test');
    }
  });
});
