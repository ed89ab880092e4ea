import { posix } from 'node:path';
import * as vscode from 'vscode';
import { counted } from '../../base/text';
import { formatBytes, totalSize } from '../../base/units';
import { areaHolding } from '../../storage/areas';
import type { Need } from '../../storage/room';
import { asStepOf } from '../../workflows/files/progress';
import type { Progress } from '../../workflows/progress';
import { finishBuild, PRODUCTS, startBuild, type Build } from '../../workflows/images/build';
import { joinContexts, type Context } from '../../workflows/images/context';
import { BuildFault, type Blamer } from '../../workflows/images/fault';
import { nodeArchitecture } from '../../workflows/images/jobOptions';
import { withSavedImage, type LaptopRecipe } from '../../workflows/images/laptopImage';
import type { Services } from '../commands/command';
import { notify, runCommand, showError, type Actions } from '../messages';
import { freshOutput } from '../namedOutput';
import { withCancellableProgress, withStatusProgress } from '../progress';
import { confirmRoom } from '../storage/room';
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
  return withCancellableProgress(`Starting to make ${posix.basename(plan.output)}`, (progress) =>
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
  return withCancellableProgress(`Making ${posix.basename(plan.output)}`, (progress) => {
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
  await confirmRoom(cluster, output, { bytes: need.bytes + sent.bytes, files: need.files });
  const isOneArea = areaHolding(places.areas, output) === areaHolding(places.areas, places.builds);
  if (!isOneArea) await confirmRoom(cluster, places.builds, sent);
  const build = { ...work, output, sbatchArgs };
  return startBuild(workbench, cluster, places, build, asStepOf(progress));
}

/** Shows a build's log as it runs, then offers what can be done with the result. */
export async function follow(
  services: Services,
  { cluster, output }: Plan,
  jobId: string,
  method: Build['method'],
  blame?: Blamer,
): Promise<void> {
  const { workbench, logs } = services;
  const name = posix.basename(output);
  void workbench.quietly(logs.open(cluster, jobId));
  await withStatusProgress(`Making ${name}`, finishBuild(workbench, cluster, jobId, { blame }));
  // A SquashFS image is run through its EDF.
  const edf = cluster.images.reading.last?.value.find(({ base }) => base === output);
  const image = edf && PRODUCTS[method] === 'sqsh' ? edf : { kind: PRODUCTS[method], path: output };
  const row = { cluster: cluster.config.name, image };
  const made = image === edf ? `${output}, with the EDF ${edf.path}` : output;
  notify('Information', `${name} is ready on ${row.cluster}: ${made}.`, {
    'Open Shell': runCommand('hpc.menu.openImageShell', row),
    'New Job Script': runCommand('hpc.menu.newImageScript', row),
  });
}

/** Lets the error of a failed build lead to its line in `uri`. */
export async function pointingTo(
  services: Services,
  uri: vscode.Uri,
  work: Promise<void>,
): Promise<void> {
  try {
    await work;
  } catch (error) {
    if (!(error instanceof BuildFault) || !error.blame) throw error;
    const selection = new vscode.Range(
      error.blame.line,
      0,
      error.blame.line,
      Number.MAX_SAFE_INTEGER,
    );
    const actions: Actions = {
      'Go to Line': () => vscode.window.showTextDocument(uri, { selection }),
    };
    showError(error, services, actions);
  }
}

export function describeContext(context: Context): string {
  const { length } = context.files;
  return length === 0
    ? ''
    : `Sends ${counted(length, 'file')} (${formatBytes(totalSize(context.files))}). `;
}
