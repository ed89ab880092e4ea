import assert from 'node:assert/strict';
import * as path from 'node:path';
import { readLog } from '../../../../src/features/jobs/logs/jobLog';
import { submit, type SubmitOptions } from '../../../../src/features/submit/submit';
import { asRoot, HOME, jobField, liveJobs, onLogin, untilState } from '../../../support/lab';
import { Laptop, workspaceFile } from '../../../support/laptop';
import { AWKWARD_NAMES } from '../../../support/names';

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

  it('answers at once for a job that asks sbatch to wait, in each way', async () => {
    await onLogin('echo export SBATCH_WAIT=1 >.bash_profile');
    const held = '#!/bin/sh\n#SBATCH -H\n';
    const ids = [
      await send(`${held}#SBATCH --wait -WJ named\n`),
      await send(`${held}#SBATCH -W\n`, { wantsOwnFolder: true }),
      await send(held, { sbatchArgs: ['--wait', '-OW'] }),
    ];
    assert.deepEqual((await liveJobs()).sort(), ids.toSorted());
    assert.deepEqual(
      [await jobField(ids[0]!, 'Name'), await jobField(ids[1]!, 'Name')],
      ['named', 'job.sbatch'],
    );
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

  it('keeps awkward file names and arguments as text #full', async () => {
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
      await assert.rejects(send(`#!/bin/sh\n#${'x'.repeat(100_000)}`), /quota is full/);
      await laptop.workbench.ownFolders.prune(laptop.cluster);
      assert.equal(
        await onLogin('cat hpc-workbench/projects/*/*; ls -A hpc-workbench/projects/*'),
        '#!/bin/sh\n#SBATCH --hold\njob.sbatch',
      );
      assert.deepEqual(await liveJobs(), [id]);
    } finally {
      await asRoot('login', `umount --lazy ${HOME}/hpc-workbench`);
    }
  });

  it('creates log folders that are named after the job or its tasks', async () => {
    const script = '#!/bin/sh\necho found';
    const plain = await send(script, { sbatchArgs: ['-o', 'logs/%x/%8j/out'] });
    const array = await send(script, {
      sbatchArgs: ['-a', '1,3', '-o', '%A/%2a/out', '--parsable'],
    });
    const held = await send(script, { sbatchArgs: ['-H', '-o', '%j/out'] });
    for (const id of [plain, `${array}_1`, `${array}_3`]) assert.equal(await output(id), 'found\n');
    assert.equal(await jobField(held, 'Reason'), 'JobHeldUser');
    await assert.rejects(
      send(script, { sbatchArgs: ['-p', 'nope', '-o', '%j/out'] }),
      /Invalid partition/,
    );
  });
});
