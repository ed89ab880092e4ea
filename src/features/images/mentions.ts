import { posix } from 'node:path';
import type { Image } from '../../cluster/storage/images';

/** A path may be spelt with variables, so this goes by the name, and may take another for it. */
export function mentions(script: string, { kind, path }: Pick<Image, 'kind' | 'path'>): boolean {
  const name = posix.basename(path, '.toml').replace(/\W/g, '\\$&');
  const file = `(?<![\\w.-])${name}`;
  // These have names such as "torch", which a script may hold for any reason.
  const start = {
    sif: file,
    sqsh: file,
    edf: `${file}\\.toml|--environment[= ]+["']?${name}`,
    venv: `${file}/bin`,
    conda: `${file}/bin|(activate|-n|--name|-p|--prefix)[= ]+["']?(\\S*/)?${name}`,
  }[kind];
  const commands = script.replace(/^[ \t]*#(?!SBATCH).*/gm, '');
  return new RegExp(`(${start})(?![\\w.-])`).test(commands);
}
