// A build's inputs, and a place for what it makes.
import * as path from 'node:path';
import type { SourceTree } from '../../src/features/images/buildContext';
import { inMemory } from '../../src/remote/transfer/items';
import { asRoot, onLogin } from './lab';

/** An area that the nodes see too. */
export const SCRATCH = '/home/scratch';

export function makeScratch(): Promise<string> {
  return asRoot('login', 'rm -rf "$1"; install -d -o researcher "$1"', SCRATCH);
}

/** Files that are on no disk, as in a WSL window. */
export function treeOf(contents: Record<string, string>): SourceTree {
  const under = (folder: string): string[] =>
    Object.keys(contents).filter((file) => folder === '.' || `${file}/`.startsWith(`${folder}/`));
  return {
    namesIn: async (folder) => [
      ...new Set(under(folder).map((file) => path.posix.relative(folder, file).split('/')[0]!)),
    ],
    async contentsOf(wanted) {
      const files = under(wanted).map((file) => ({
        ...inMemory(Buffer.from(contents[file]!)),
        path: file,
        mode: file.endsWith('.sh') ? 0o755 : 0o644,
      }));
      return files[0] && { files, emptyFolders: [], skipped: [] };
    },
  };
}

/** Makes the package `greeting` 1.0 as a wheel in SCRATCH/wheels, and for conda in SCRATCH/channel. */
export async function publishPackages(): Promise<void> {
  await onLogin(
    `cd ${SCRATCH}; mkdir -p wheels channel/{noarch,linux-64,linux-aarch64} made/{info,share,greeting-1.0.dist-info}
    cd made; echo 'TEXT = "hello"' | tee greeting.py >share/greeting
    printf 'Metadata-Version: 2.1\\nName: greeting\\nVersion: 1.0\\n' >greeting-1.0.dist-info/METADATA
    printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' >greeting-1.0.dist-info/WHEEL
    touch greeting-1.0.dist-info/RECORD
    python3 -m zipfile -c ../wheels/greeting-1.0-py3-none-any.whl greeting*

    about='"name": "greeting", "version": "1.0", "build": "0", "build_number": 0, "depends": [], "noarch": "generic", "subdir": "noarch"'
    echo "{$about}" >info/index.json; echo share/greeting >info/files
    python3 -m tarfile -c ../channel/noarch/greeting-1.0-0.tar.bz2 info share
    cd ../channel; echo '{"packages": {}}' | tee linux-{64,aarch64}/repodata.json >/dev/null
    file=noarch/greeting-1.0-0.tar.bz2; sum=$(md5sum <$file)
    printf '{"packages": {"%s": {%s, "md5": "%s", "size": %s}}}' "\${file#*/}" "$about" "\${sum%% *}" $(wc -c <$file) >noarch/repodata.json`,
  );
}
