import * as vscode from 'vscode';
import type { Image } from '../../../cluster/storage/images';
import { findSoftware } from '../../attach/software';
import { askForShell } from '../../nodes/vscode/nodeShell';
import { onRow, type Commands, type Services } from '../../shared/vscode/command';
import { templateFor } from '../jobTemplate';
import { environmentOf, referenceTo } from '../list';
import { buildImage } from './buildImage';
import { createEnvironment } from './createEnvironment';
import { installEdf } from './installEdf';
import { pullImage } from './pullImage';

interface ImageRow {
  readonly cluster: string;
  readonly image: Pick<Image, 'kind' | 'path'>;
}

function attach(_: Services, { cluster, image }: ImageRow): unknown {
  const argument = { cluster, container: referenceTo(image) };
  return vscode.commands.executeCommand('hpc.menu.attachInContainer', argument);
}

async function openShell(services: Services, row: ImageRow): Promise<void> {
  const cluster = services.workbench.clusters.get(row.cluster);
  await askForShell(services.workbench, cluster, environmentOf(cluster.site, row.image));
}

async function newScript({ workbench, startLanguages }: Services, row: ImageRow): Promise<void> {
  const cluster = workbench.clusters.get(row.cluster);
  // By its full path, since a site may keep the login's PATH from its jobs.
  const software =
    row.image.kind === 'conda'
      ? await cluster.run(findSoftware()).catch(() => undefined)
      : undefined;
  const template = templateFor(cluster.site, row.image, software?.condaProgram);
  await (await startLanguages()).openTemplate(template, cluster);
}

export const imageCommands: Commands = {
  'hpc.buildImage': { interact: buildImage },
  'hpc.pullImage': { interact: pullImage },
  'hpc.createEnvironment': { interact: createEnvironment },
  'hpc.installEdf': { interact: installEdf },
  'hpc.menu.attachToImage': onRow(attach),
  'hpc.menu.openImageShell': onRow(openShell),
  'hpc.menu.newImageScript': onRow(newScript),
  'hpc.menu.copyImagePath': onRow((_, { image }: ImageRow) =>
    vscode.env.clipboard.writeText(image.path),
  ),
};
