import { startBuild } from '../../src/features/images/build';
import { definitionContext } from '../../src/features/images/definition';
import { finishBuild } from '../../src/features/images/operations';
import { findBuildFolders } from '../../src/features/images/folders';
import { listQuotas } from '../../src/features/storage/quotas';
import { formatCount, formatTime, race, report, type Work } from '../support/bench';
import { makeScratch, SCRATCH, treeOf } from '../support/builds';
import { busyboxImage } from '../support/images';
import { exec, onLogin } from '../support/lab';
import { Laptop } from '../support/laptop';

async function compare(work: string, ours: Work, command: string, runs: number, input = '') {
  const [mine, byHand] = await race([ours, () => exec(['ssh', 'hlrn', command], input)], runs);
  const program = /(?:srun )?\w+(?= ~| build)/.exec(command)![0];
  report({
    work,
    ours: formatTime(mine!),
    baseline: `${formatTime(byHand!)}: \`ssh hlrn ${program}\``,
  });
}

describe('storage and image benchmarks', () => {
  const laptop = new Laptop();

  it('reads quotas, lists images and builds one', async () => {
    const { workbench, cluster } = laptop;
    await makeScratch();
    await onLogin(`echo 'export SCRATCH=${SCRATCH}' >.bash_profile`);
    const text = `Bootstrap: localimage\nFrom: ${await busyboxImage()}\n`;
    const sent = await definitionContext(treeOf({ 'a.def': text }), 'a.def', text);
    const places = await findBuildFolders(cluster);
    const order = { method: 'definition', source: 'a.def', output: `${SCRATCH}/a.sif` } as const;
    const build = async (): Promise<void> => {
      const jobId = await startBuild(workbench, cluster, places, {
        ...order,
        ...sent,
        sbatchArgs: [],
      });
      await finishBuild(workbench, cluster, jobId);
    };

    await compare('Quotas of two areas', () => listQuotas(cluster), `df ~ ${SCRATCH}`, 9);
    for (const images of [5, 50]) {
      await onLogin(`cd ${SCRATCH}
        for each in {1..${images}}; do mkdir -p $each; touch $each/{image.sif,{1..200}}; done`);
      const work = `Find ${images} images among ${formatCount(200 * images)} files`;
      await compare(work, () => cluster.images.refresh(), `find ~ ${SCRATCH} -name '*.sif' -ls`, 9);
    }
    const byHand = 'cat >a.def; srun apptainer build -F --fakeroot a.sif a.def';
    await compare('Build a small definition', build, byHand, 3, text);
  });
});
