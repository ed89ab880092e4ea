import { submit } from '../../src/features/submit/submit';
import { formatCount, formatTime, report, time } from '../support/bench';
import { scratchFolder } from '../support/helpers';
import { exec, onLogin } from '../support/lab';
import { Laptop } from '../support/laptop';
import { projectFile, writeFiles, writeProject } from '../support/project';
import { finish } from '../support/runs';

const SCRIPT = '#!/bin/sh\n#SBATCH --hold\n';

describe('the cost of own folders', () => {
  const laptop = new Laptop();
  const at = scratchFolder();

  const send = (wantsOwnFolder = false) =>
    submit(laptop.workbench, laptop.cluster, projectFile(at(), 'job.sbatch'), { wantsOwnFolder });
  const inodesUnder = async (folder: string) =>
    Number(await onLogin('find "$1" ! -name "slurm-*.out" ! -name result | wc -l', folder));

  it('edits and submits 200 times, each while the job before still waits', async () => {
    await writeProject(at(), 5000, `${SCRIPT}echo done >result\n`);
    let [last, most, inOwnFolder] = [await send(), 0, 0];
    const project = last.folder;
    for (let round = 1; round <= 200; round++) {
      writeFiles(at(), { 'src/p0/q0/m0.py': `# ${round}` });
      const job = await send();
      if (job.folder !== project) inOwnFolder++;
      await finish(last);
      last = job;
      if (round % 10 === 0)
        most = Math.max(most, await inodesUnder('hpc-workbench').catch(() => 0));
    }
    const left = await inodesUnder('hpc-workbench');
    report({
      work: `Inodes after 200 edits and submits of 5,000 files, ${inOwnFolder} in own folders`,
      ours: `${formatCount(left)}, at most ${formatCount(most)} on the way`,
      baseline: `${formatCount(Number(await exec(['sh', '-c', 'find "$0" -name .git -prune -o -print | wc -l', at()])))}: the project`,
      target: ['Under 20,000', left < 20_000],
    });
  }).timeout(1_200_000);

  it('gives a job its own folder beside a data set', async () => {
    await writeProject(at(), 500, SCRIPT);
    const { folder } = await send();
    let count = 0;
    for (const files of [100_000, 1_000_000]) {
      await onLogin(
        'mkdir -p "$1/data"; cd "$1/data"; seq "$2" "$3" | xargs touch',
        folder,
        `${count + 1}`,
        `${files}`,
      );
      count = files;
      let own = '';
      const ms = await time(async () => ({ folder: own } = await send(true)), 5);
      const byHand = await time(() => onLogin('find "$1/data" -newer "$1" >/dev/null', folder));
      report({
        work: `Submit to an own folder, 500 files beside ${formatCount(files)} of data`,
        ours: `${formatTime(ms)}, ${formatCount(await inodesUnder(own))} inodes`,
        baseline: `${formatTime(byHand)}: one \`find\` over the data`,
      });
    }
  });
});
