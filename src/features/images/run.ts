// A reviewed build, from sending its files to its result, with the progress that the user sees.
import { posix } from 'node:path';
import { counted } from '../../base/text';
import { totalSize } from '../../base/units';
import { areaHolding } from '../../cluster/storage/areas';
import type { Image } from '../../cluster/storage/images';
import type { Need } from '../../cluster/storage/room';
import { asStepOf } from '../files/progress';
import type { Dialogs, Progress } from '../shared/dialogs';
import { confirmRoom } from '../storage/questions';
import type { AwaitedBuild } from './awaitedBuilds';
import { PRODUCTS, type Build } from './build';
import { joinContexts } from './buildContext';
import type { ImageContext } from './context';
import type { Blamer } from './fault';
import type { BuildHost } from './host';
import { nodeArchitecture } from './jobOptions';
import { withSavedImage, type LaptopRecipe } from './laptopImage';
import { finishBuild, startBuild } from './operations';
import type { BuildPlan } from './review';

export type Work = Omit<Build, 'output' | 'sbatchArgs'>;

export interface StartedBuild extends AwaitedBuild {
  readonly blame?: Blamer;
}

/** Submits a build whose result takes about `need`, besides the files that it is sent. */
export async function buildInJob(
  context: ImageContext,
  { dialogs }: BuildHost,
  plan: BuildPlan,
  work: Work,
  need: Need,
): Promise<StartedBuild> {
  const [skipped, ...more] = work.context.skipped;
  if (skipped) {
    const others = more[0] ? ` So are ${counted(more.length, 'other')}.` : '';
    dialogs.notify(
      'Warning',
      `${skipped.path} is left out of the build. ${skipped.reason}${others}`,
    );
  }
  return dialogs.withProgress(`Starting to make ${posix.basename(plan.output)}`, (progress) =>
    send(context, dialogs, plan, work, need, progress),
  );
}

/** Makes the image with this computer's Docker, and submits the job that converts it. */
export async function buildOnLaptop(
  context: ImageContext,
  host: BuildHost,
  plan: BuildPlan,
  recipe: LaptopRecipe,
): Promise<StartedBuild> {
  const { dialogs } = host;
  const architecture = await nodeArchitecture(plan.cluster, plan.sbatchArgs);
  const onOutput = host.openOutput();
  return dialogs.withProgress(`Making ${posix.basename(plan.output)}`, (progress) => {
    progress.report?.(`on this computer, for ${architecture}`);
    const run = { architecture, signal: progress.signal, onOutput };
    return withSavedImage(recipe, run, (archive) => {
      const work: Work = {
        method: 'convert',
        source: `docker-archive:${archive.path}`,
        folder: '.',
        context: joinContexts([{ files: [archive] }]),
      };
      return send(context, dialogs, plan, work, { bytes: 0, files: 1 }, progress);
    });
  });
}

async function send(
  context: ImageContext,
  dialogs: Dialogs,
  { cluster, folders, output, sbatchArgs }: BuildPlan,
  work: Work,
  need: Need,
  progress: Progress,
): Promise<StartedBuild> {
  const sent = { bytes: totalSize(work.context.files), files: work.context.files.length };
  await confirmRoom(dialogs, cluster, output, { ...need, bytes: need.bytes + sent.bytes });
  const isOneArea =
    areaHolding(folders.areas, output) === areaHolding(folders.areas, folders.builds);
  if (!isOneArea) await confirmRoom(dialogs, cluster, folders.builds, sent);
  const build = { ...work, output, sbatchArgs };
  const jobId = await startBuild(context, cluster, folders, build, asStepOf(progress));
  return { cluster, jobId, kind: PRODUCTS[work.method], output };
}

/** Returns what a job would name to use the result, and a sentence that tells of it. */
export async function waitForBuild(
  context: ImageContext,
  { withStatusProgress }: Dialogs,
  { cluster, jobId, kind, output, blame }: StartedBuild,
): Promise<{ image: Pick<Image, 'kind' | 'path'>; message: string }> {
  const name = posix.basename(output);
  await withStatusProgress(`Making ${name}`, finishBuild(context, cluster, jobId, { blame }));
  // A SquashFS image is run through its EDF.
  const edf = cluster.images.reading.last?.value.find(({ base }) => base === output);
  const image = edf && kind === 'sqsh' ? edf : { kind, path: output };
  const made = image === edf ? `${output}, with the EDF ${edf.path}` : output;
  return { image, message: `${name} is ready on ${cluster.config.name}: ${made}.` };
}
