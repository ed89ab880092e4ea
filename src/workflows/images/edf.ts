import { posix } from 'node:path';
import { HOME, type Area } from '../../storage/areas';

/** An EDF for an image, which mounts the user's areas. CSCS advises against mounting home. */
export function edfFor(image: string, areas: readonly Area[]): string {
  const folders = areas.filter(({ name }) => name !== HOME).map(({ path }) => path);
  // TOML reads a JSON string as JSON does, and the Container Engine would expand a lone ${.
  const quoted = (text: string): string => JSON.stringify(text.replaceAll('${', () => '$${'));
  const lines = [
    `image = ${quoted(image)}`,
    `mounts = [${folders.map((folder) => quoted(`${folder}:${folder}`)).join(', ')}]`,
    ...folders.slice(0, 1).map((folder) => `workdir = ${quoted(folder)}`),
  ];
  return `${lines.join('\n')}\n`;
}

/** What `--environment` calls the EDF in a file, or the one that is made for an image. */
export function edfName(file: string): string {
  return posix.basename(file).replace(/(\.edf)?\.(toml|sqsh|squashfs)$/i, '') || 'environment';
}
