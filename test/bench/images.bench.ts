import { startBuild } from '../../src/workflows/images/build';
import { finishBuild } from '../../src/workflows/images/finish';
import { listQuotas } from '../../src/workflows/storage/quotas';
import { definitionContext } from '../../src/workflows/images/definition';
import { findPlaces } from '../../src/workflows/images/places';
import { makeScratch, SCRATCH, treeOf } from '../support/builds';
import { busyboxImage } from '../support/images';
import { exec, onLogin } from '../support/lab';
import { Laptop } from '../support/laptop';

async function median(work: () => Promise<unknown>, runs: number): Promise<string> {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return `${times.sort((a, b) => a - b)[runs >> 1]!.toFixed(0)} ms`;
}

describe('storage and image benchmarks', () => {
  const laptop = new Laptop();

  it('reads quotas, lists images and builds one', async () => {
    const { workbench, cluster } = laptop;
    await makeScratch();
    await onLogin(`echo 'export SCRATCH=${SCRATCH}' >.bash_profile
      cd ${SCRATCH}; for each in {1..50}; do mkdir $each; touch $each/{image.sif,{1..200}}; done`);
    const text = `Bootstrap: localimage\nFrom: ${await busyboxImage()}\n`;
    const sent = await definitionContext(treeOf({ 'a.def': text }), 'a.def', text);
    const places = await findPlaces(cluster);
    const order = { method: 'definition', source: 'a.def', output: `${SCRATCH}/a.sif` } as const;
    const build = async (): Promise<void> => {
      const jobId = await startBuild(workbench, cluster, places, {
        ...order,
        ...sent,
        sbatchArgs: [],
      });
      await finishBuild(workbench, cluster, jobId);
    };
    const byHand = async (command: string, runs: number, input = ''): Promise<string> =>
      `${await median(() => exec(['ssh', 'hlrn', command], input), runs)}: ssh hlrn ${command}`;

    console.table([
      {
        work: 'Quotas of two areas',
        ours: await median(() => listQuotas(cluster), 9),
        baseline: await byHand(`df ~ ${SCRATCH}`, 9),
      },
      {
        work: '50 images among 10,000 files',
        ours: await median(() => cluster.images.refresh(), 9),
        baseline: await byHand(`find ~ ${SCRATCH} -name '*.sif' -ls`, 9),
      },
      {
        work: 'Build a small definition',
        ours: await median(build, 3),
        baseline: await byHand(
          'cat >a.def; srun apptainer build -F --fakeroot a.sif a.def',
          3,
          text,
        ),
      },
    ]);
  });
});
