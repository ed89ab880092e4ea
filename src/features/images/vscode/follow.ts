// What the user is told of a build, from the start of its job on.
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Services } from '../../shared/vscode/command';
import { notify, runCommand, showError } from '../../shared/vscode/messages';
import { withStatusProgress } from '../../shared/vscode/progress';
import type { AwaitedBuild } from '../awaitedBuilds';
import { PRODUCTS, type Build } from '../build';
import { BuildFault, type Blamer } from '../fault';
import { finishBuild } from '../finish';
import type { Plan } from './review';

/** Shows a build's log as it runs, and then its result. */
export function follow(
  services: Services,
  { cluster, output }: Plan,
  jobId: string,
  method: Build['method'],
  blame?: Blamer,
): Promise<void> {
  void services.workbench.quietly(services.logs.open(cluster, jobId));
  return announceWhenReady(services, { cluster, jobId, kind: PRODUCTS[method], output }, blame);
}

/** Waits for a build, then offers what can be done with the result. */
export async function announceWhenReady(
  { workbench }: Services,
  { cluster, jobId, kind, output }: AwaitedBuild,
  blame?: Blamer,
): Promise<void> {
  const name = posix.basename(output);
  await withStatusProgress(`Making ${name}`, finishBuild(workbench, cluster, jobId, { blame }));
  // A SquashFS image is run through its EDF.
  const edf = cluster.images.reading.last?.value.find(({ base }) => base === output);
  const image = edf && kind === 'sqsh' ? edf : { kind, path: output };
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
    const { line } = error.blame;
    const selection = new vscode.Range(line, 0, line, Number.MAX_SAFE_INTEGER);
    showError(error, services, {
      'Go to Line': () => vscode.window.showTextDocument(uri, { selection }),
    });
  }
}
