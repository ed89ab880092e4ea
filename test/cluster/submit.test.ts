import assert from 'node:assert/strict';
import * as path from 'node:path';
import { readLog } from '../../src/workflows/logs';
import { submit, type SubmitOptions } from '../../src/workflows/submit';
import { eventually } from '../support/eventually';
import { asRoot, HOME, jobField, liveJobs, onLogin, sbatch, untilState } from '../support/lab';
import { Laptop, workspaceFile } from '../support/laptop';
import { AWKWARD_NAMES } from '../support/names';

describe('submitting', () => {
  const laptop = new Laptop();
  const send = async (content: string | Buffer, options: SubmitOptions = {}, file = 'job.sbatch') =>
    (await submit(laptop.workbench, laptop.cluster, workspaceFile(file, content), options)).jobId;
  const log = async (id: string) => (await readLog(laptop.workbench, laptop.cluster, id)).text;
  const output = async (id: string) => {
    await untilState(id, 'COMPLETED');
    await laptop.cluster.jobs.refresh();
    return log(id);
  };

  it('uploads, runs in the project folder, and shows the job at once', async () => {
    const id = await send('#!/bin/bash\npwd; ls jobs\n', {}, 'jobs/a.sbatch');
    assert.equal(laptop.cluster.snapshot.jobs.last?.value[0]?.id, id);
    assert.match(
      await output(id),
      /^\/home\/researcher\/hpc-workbench\/projects\/thesis-\w{12}\na.sbatch\n$/,
    );
    assert.equal(await onLogin('ls hpc-workbench/receipts'), '');
  });

  it('gives each laptop and each local folder a folder of its own, for good', async () => {
    const otherLaptop = laptop.openWindow(path.join(laptop.storage, 'other'));
    const folderOf = async (workbench: typeof otherLaptop, uri: string) => {
      const file = workspaceFile('a.sh', '#!/bin/sh\n', uri);
      const { jobId } = await submit(workbench, workbench.clusters.get('hlrn'), file, {
        sbatchArgs: ['-H'],
      });
      return jobField(jobId, 'WorkDir');
    };
    const folders = [
      await folderOf(laptop.workbench, 'file:///a/thesis'),
      await folderOf(laptop.workbench, 'file:///b/thesis'),
      await folderOf(otherLaptop, 'file:///a/thesis'),
    ];
    assert.equal(new Set(folders).size, 3);
    assert.equal(await folderOf(laptop.openWindow(), 'file:///a/thesis'), folders[0]);
  });

  it('keeps awkward file names and arguments as text', async () => {
    const script = `#!/bin/bash\n#SBATCH -o logs/%x-%j.out\nprintf '<%s>' "$SLURM_JOB_NAME" "$@"`;
    const ids = [];
    for (const name of AWKWARD_NAMES)
      ids.push(await send(script, { args: [name] }, `${name}/${name}`));
    for (const [index, name] of AWKWARD_NAMES.entries()) {
      assert.equal(await output(ids[index]!), `<${name}><${name}>`);
    }
    assert.equal(await onLogin('find . -name pwned'), '');
  });

  it('takes a script as Windows saves it', async () => {
    const script = '\ufeff#!/bin/bash\r\necho héllo\r\n';
    const ids = [await send(script), await send(Buffer.from(script, 'utf16le'))];
    for (const id of ids) assert.equal(await output(id), 'héllo\n');
  });

  it('runs in the folder that cwd names, and refuses one that is missing', async () => {
    await onLogin('mkdir "my runs"');
    assert.equal(
      await output(await send('#!/bin/sh\npwd', { cwd: '~/my runs' })),
      `${HOME}/my runs\n`,
    );
    await assert.rejects(send('#!/bin/sh\n', { cwd: '/nope' }), /no folder \/nope/);
  });

  const refusals = {
    '#!/bin/sh\n#SBATCH -p nope\n': /Invalid partition name specified/,
    '#!/bin/sh\n#SBATCH --tmie=5\n': /unrecognized option '--tmie=5'/,
    'echo no shebang\n': /does not look like a batch script/,
    '': /Batch script is empty/,
    '#!/bin/sh\n#SBATCH --test-only\n': /only tested/,
  };
  for (const [script, message] of Object.entries(refusals)) {
    it(`shows sbatch's own words: ${message.source}`, async () => {
      await assert.rejects(send(script), { kind: 'submit-rejected', message });
      assert.deepEqual(await liveJobs(), []);
    });
  }

  for (const option of ['--parsable', '--quiet']) {
    it(`finds the id of a job with ${option}`, async () => {
      const script = `#!/bin/sh\n#SBATCH --hold ${option}\n`;
      const ids = [await send(script), await send(script)];
      assert.deepEqual(ids.sort(), (await liveJobs()).sort());
    });
  }

  it('says that the disk is full, and keeps the earlier copy whole', async () => {
    await asRoot(
      'login',
      `mkdir ${HOME}/hpc-workbench; mount -t tmpfs -o size=64k small ${HOME}/hpc-workbench`,
    );
    try {
      const id = await send('#!/bin/sh\n#SBATCH --hold\n');
      await assert.rejects(send(`#!/bin/sh\n#${'x'.repeat(100_000)}`), /There is no room/);
      assert.equal(
        await onLogin('cat hpc-workbench/projects/*/*; ls -A hpc-workbench/projects/*'),
        '#!/bin/sh\n#SBATCH --hold\njob.sbatch',
      );
      assert.deepEqual(await liveJobs(), [id]);
    } finally {
      await asRoot('login', `umount --lazy ${HOME}/hpc-workbench`);
    }
  });

  describe('logs', () => {
    it('finds the file that Slurm wrote, for every pattern', async () => {
      const patterns = [
        'o-%x-%A-%a-%J-%s-%3t-%n-%%-%4u-%6j-%N.out',
        'b-\\%j.out',
        'c-%z-%j',
        `${HOME}/%u/%j`,
      ];
      const ids = [];
      for (const pattern of patterns)
        ids.push(await send('#!/bin/sh\necho found', { sbatchArgs: ['-o', pattern] }));
      for (const id of ids) assert.equal(await output(id), 'found\n');
    });

    it("finds each array task's own", async () => {
      const script = '#!/bin/sh\n#SBATCH -a 1-2\necho task $SLURM_ARRAY_TASK_ID';
      for (const id of [
        await send(script),
        await send(script, { sbatchArgs: ['-o', '%A-%3a-%j'] }),
      ]) {
        assert.deepEqual(
          [await output(`${id}_1`), await output(`${id}_2`)],
          ['task 1\n', 'task 2\n'],
        );
      }
    });

    it('says why there is none', async () => {
      assert.match(await log(await sbatch('--hold')), /has not started/);
      await assert.rejects(log(await sbatch('--hold', '-o', '/dev/null')), /writes no log/);
      await assert.rejects(log('999999'), /has no job 999999/);
    });

    it('shows the end of a large one, and says so', async () => {
      const text = await output(await send('#!/bin/sh\nseq 1000000'));
      assert.match(text, /^\[The first 4.6 MiB of .* are not shown.\]\n/);
      assert.ok(text.endsWith('\n999999\n1000000\n'));
    });

    it('opens after Slurm has forgotten the job', async () => {
      const id = await send('#!/bin/sh\necho kept');
      await output(id);
      const setAge = (age: number) =>
        asRoot(
          'login',
          `sed -i /^MinJobAge/d /etc/slurm/slurm.conf; echo MinJobAge=${age} >>/etc/slurm/slurm.conf; scontrol reconfigure`,
        );
      await setAge(2);
      try {
        await eventually(
          'Slurm forgets',
          async () => !(await laptop.cluster.jobs.refresh()).some((job) => job.id === id),
          80_000,
        );
      } finally {
        await setAge(300);
      }
      assert.equal(await log(id), 'kept\n');
    });
  });
});
