import { posix } from 'node:path';
import { counted } from '../../../base/text';
import { formatBytes, totalSize } from '../../../base/units';
import { areaHolding } from '../../../cluster/storage/areas';
import type { Need } from '../../../cluster/storage/room';
import { asStepOf } from '../../files/progress';
import type { Progress } from '../../shared/dialogs';
import type { Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { freshOutput, notify } from '../../shared/vscode/messages';
import { withProgress } from '../../shared/vscode/progress';
import { confirmRoom } from '../../storage/questions';
import { startBuild, type Build } from '../build';
import { joinContexts, type BuildContext } from '../buildContext';
import { nodeArchitecture } from '../jobOptions';
import { withSavedImage, type LaptopRecipe } from '../laptopImage';
import type { Plan } from './review';

export type Work = Pick<Build, 'method' | 'source' | 'folder' | 'context' | 'token'>;

/** The least that an image from a registry is likely to take. */
export const DOWNLOADED: Need = { bytes: 1024 ** 3, files: 1 };

/** Submits a build whose result takes about `need`, besides the files that it is sent. */
export async function buildInJob(
  services: Services,
  plan: Plan,
  work: Work,
  need: Need,
): Promise<string> {
  const [skipped, ...more] = work.context.skipped;
  if (skipped) {
    const others = more[0] ? ` So are ${counted(more.length, 'other')}.` : '';
    notify('Warning', `${skipped.path} is left out of the build. ${skipped.reason}${others}`);
  }
  return withProgress(`Starting to make ${posix.basename(plan.output)}`, (progress) =>
    send(services, plan, work, need, progress),
  );
}

/** Makes the image with this computer's Docker, and submits the job that converts it. */
export async function buildOnLaptop(
  services: Services,
  plan: Plan,
  recipe: LaptopRecipe,
): Promise<string> {
  const architecture = await nodeArchitecture(plan.cluster, plan.sbatchArgs);
  const output = freshOutput('HPC Build');
  return withProgress(`Making ${posix.basename(plan.output)}`, (progress) => {
    progress.report?.(`on this computer, for ${architecture}`);
    const onOutput = (text: string): void => output.append(text);
    return withSavedImage(
      recipe,
      { architecture, signal: progress.signal, onOutput },
      (archive) => {
        const source = `docker-archive:${archive.path}`;
        const work = { source, folder: '.', context: joinContexts([{ files: [archive] }]) };
        return send(
          services,
          plan,
          { ...work, method: 'convert' },
          { bytes: 0, files: 1 },
          progress,
        );
      },
    );
  });
}

async function send(
  { workbench }: Services,
  { cluster, places, output, sbatchArgs }: Plan,
  work: Work,
  need: Need,
  progress: Progress,
): Promise<string> {
  const sent = { bytes: totalSize(work.context.files), files: work.context.files.length };
  await confirmRoom(dialogs, cluster, output, {
    bytes: need.bytes + sent.bytes,
    files: need.files,
  });
  const isOneArea = areaHolding(places.areas, output) === areaHolding(places.areas, places.builds);
  if (!isOneArea) await confirmRoom(dialogs, cluster, places.builds, sent);
  const build = { ...work, output, sbatchArgs };
  return startBuild(workbench, cluster, places, build, asStepOf(progress));
}

export function describeContext(context: BuildContext): string {
  const { length } = context.files;
  return length === 0
    ? ''
    : `Sends ${counted(length, 'file')} (${formatBytes(totalSize(context.files))}). `;
}
