// Better ways than the login node for very large data.
import { posix } from 'node:path';
import { cancelled } from '../../base/errors';
import { formatBytes } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { realPaths } from '../../remote/files/look';
import type { SiteProfile } from '../../sites/profile';
import { answered } from '../shared/dialogs';
import type { TransferDialogs } from './questions';

const LARGE_BYTES = 50 * 1024 ** 3;
const GO_ON = 'Use the Login Node';

export interface LargeTransfer {
  readonly bytes: number;
  /** On the cluster. */
  readonly folder: string;
  /** Which end of the transfer that is, in Globus's words. */
  readonly side: 'origin' | 'destination';
}

export async function confirmIfLarge(
  { confirm, openLink }: Pick<TransferDialogs, 'confirm' | 'openLink'>,
  cluster: Pick<Cluster, 'site' | 'run'>,
  { bytes, folder, side }: LargeTransfer,
): Promise<void> {
  if (bytes < LARGE_BYTES) return;
  const { transfer, docs } = cluster.site;
  const { globusCollection: collection, globus: page = docs } = transfer;
  const answers = collection ? ['Open Globus', GO_ON] : [GO_ON, ...(page ? ['Learn More'] : [])];
  const question = `Move ${formatBytes(bytes)} through the login node?`;
  if ((await answered(confirm(question, adviceOf(cluster.site), ...answers))) === GO_ON) return;
  if (collection) {
    // A collection may refuse to follow a link, such as ~/scratch.
    const [real = folder] = await cluster.run(realPaths([folder]));
    await openLink(fileManager(collection, side, real));
  } else if (page) await openLink(page);
  throw cancelled();
}

function adviceOf({ transfer: { host, globus, globusCollection } }: SiteProfile): string {
  const ways = [
    (globusCollection ?? globus) && 'The site offers Globus, which resumes a transfer by itself.',
    globusCollection && 'It reaches this computer through Globus Connect Personal.',
    host && `You can use rsync or scp with the site's transfer host, ${host}.`,
  ].filter(Boolean);
  const advice = ways.join(' ') || 'Ask your site whether it has a transfer host or Globus.';
  return `Everyone shares its link. ${advice}`;
}

function fileManager(collection: string, side: LargeTransfer['side'], folder: string): string {
  // A name that is no UTF-8 can't be put in an address.
  const path = encodeURIComponent(posix.join(folder.replace(/\/[^/]*\p{Cs}.*/su, '/'), '/'));
  return `https://app.globus.org/file-manager?${side}_id=${collection}&${side}_path=${path}&two_pane=true`;
}

/** The deepest folder that holds all these files. */
export function folderAround(files: readonly { readonly path: string }[]): string {
  let folder = posix.dirname(files[0]?.path ?? '/');
  for (const { path } of files)
    while (folder !== '/' && !path.startsWith(`${folder}/`)) folder = posix.dirname(folder);
  return folder;
}
