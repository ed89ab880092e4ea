import { posix } from 'node:path';
import type { Environment } from '../../attach/environment';
import type { Cluster } from '../../cluster/cluster';
import { HOME, type Area } from '../../storage/areas';
import { underHome } from '../remoteFolder';
import { storeScript } from '../submit/storeScript';

/** An EDF for an image, which mounts the user's areas. CSCS advises against mounting home. */
export function edfFor(image: string, areas: readonly Area[]): string {
  const folders = areas.filter(({ name }) => name !== HOME).map(({ path }) => path);
  return withFolders(`image = ${quoted(image)}`, folders);
}

/**
 * Makes an EDF's container see these folders too, and start in the first, as other environments
 * do. It takes an EDF that inherits the user's, since mounts accumulate.
 */
export async function seeingFolders(
  cluster: Cluster,
  environment: Environment,
  folders: readonly string[],
): Promise<Environment> {
  const { container } = environment;
  if (container?.runtime !== 'edf' || folders.length === 0) return environment;
  // A mount has no way to quote these characters.
  if (folders.some((folder) => /[,:]/.test(folder))) return environment;
  const base = `base_environment = ${quoted(underHome(await cluster.connect(), container.image))}`;
  const text = withFolders(base, [...new Set(folders)]);
  const image = await storeScript(cluster, 'environment.toml', Buffer.from(text));
  return { ...environment, container: { ...container, image } };
}

function withFolders(firstLine: string, folders: readonly string[]): string {
  const lines = [
    firstLine,
    `mounts = [${folders.map((folder) => quoted(`${folder}:${folder}`)).join(', ')}]`,
    ...folders.slice(0, 1).map((folder) => `workdir = ${quoted(folder)}`),
  ];
  return `${lines.join('\n')}\n`;
}

/** TOML reads a JSON string as JSON does, and the Container Engine would expand a lone ${. */
function quoted(text: string): string {
  return JSON.stringify(text.replaceAll('${', () => '$${'));
}

/** What `--environment` calls the EDF in a file, or the one that is made for an image. */
export function edfName(file: string): string {
  return posix.basename(file).replace(/(\.edf)?\.(toml|sqsh|squashfs)$/i, '') || 'environment';
}
