import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { Services } from '../commands/command';
import { pickCluster } from '../commands/pickers';
import { placeOnCluster } from '../submit/places';

export interface ImageOnCluster {
  readonly cluster: Cluster;
  readonly container: string;
}

/** Where a right-clicked image or EDF is on a cluster. One on this computer is uploaded first. */
export async function bringToCluster(services: Services, uri: vscode.Uri): Promise<ImageOnCluster> {
  const place = await placeOnCluster(services.workbench, uri);
  if (place) return { cluster: place.cluster, container: place.path };
  const cluster = await pickCluster(services.workbench);
  throw new HpcError('unsupported', posix.basename(uri.path) + cluster.config.name, {
    nextStep: 'TODO',
  });
}
