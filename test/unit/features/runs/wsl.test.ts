import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { listFiles } from '../../../../src/features/runs/project/listing';
import {
  ASSUMED_MODE,
  diskReader,
  type FolderReader,
  type Listing,
} from '../../../../src/features/runs/project/reader';
import type { Item } from '../../../../src/features/runs/project/version';
import { writeInPrivate, wslReader } from '../../../../src/features/runs/project/wsl';
import { wslFolderAt } from '../../../../src/features/runs/project/wslPaths';
import { examples, linuxOnly, scratchFolder } from '../../../support/helpers';
import { writeFiles } from '../../../support/project';

describe('the folder in WSL that a URI names', () => {
  examples(
    ([scheme = '', authority = '', path = '']: string[]) =>
      wslFolderAt({ scheme, authority, path }),
    [
      [['vscode-remote', 'wsl+Ubuntu-24.04', '/a b'], { distro: 'Ubuntu-24.04', path: '/a b' }],
      [['file', 'wsl.localhost', '/Debian/p'], { distro: 'Debian', path: '/p' }],
      [['file', 'wsl$', '/Debian'], { distro: 'Debian', path: '/' }],
      [['vscode-remote', 'ssh-remote+wsl', '/p'], undefined],
      [['file', '', '/wsl$/Debian'], undefined],
    ],
  );
});

describe('a project in WSL', () => {
  const at = scratchFolder();
  const away = scratchFolder();
  const { PATH = '' } = process.env;
  const install = (name: string, text: string) =>
    fs.writeFileSync(away(name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  beforeEach(() => {
    process.env.PATH = `${away()}:${PATH}`;
    install(
      'wsl.exe',
      'echo >>"$0.calls"; [ "$1 $2 $3" = "-d Debian --exec" ] && shift 3 && exec "$@"',
    );
  });
  afterEach(() => void (process.env.PATH = PATH));

  /** It knows no more than the editor does. */
  function blindReader(): FolderReader {
    const disk = diskReader(at());
    const assumed = { mode: ASSUMED_MODE, isModeAssumed: true, stamp: undefined };
    return {
      isRemote: true,
      list: (folder) => disk.list(folder),
      find: (path) => disk.find(path).then((file) => file && { ...file, ...assumed }),
      look: async (paths, options) =>
        (await disk.look(paths, options)).map((found) =>
          found.kind === 'file'
            ? { ...found, file: { ...found.file, ...assumed } }
            : { ...found, mode: ASSUMED_MODE },
        ),
    };
  }
  const folder = () => ({ distro: 'Debian', path: at() });
  const list = (reader = wslReader(blindReader(), folder())) =>
    listFiles(reader, pathToFileURL(at()).href, ['!taken']);
  const facts = ({ files, ...rest }: Listing) => ({
    ...rest,
    files: files.map(({ path, mode }) => [path, mode]),
  });

  linuxOnly('has the modes and links that its own disk would tell', async () => {
    const modes = { 'a b/own\n"$x': 0o600, 'a b': 0o750, '-tool': 0o755, 'src/é': 0o644 };
    writeFiles(at(), { 'a b/own\n"$x': '', '-tool': '', 'src/é': '' });
    writeFiles(away(), { 'set/1': '' });
    for (const [path, mode] of Object.entries(modes)) fs.chmodSync(at(path), mode);
    const links = {
      code: 'src',
      chain: 'code/é',
      later: 'out/best',
      whole: at('a b'),
      back: `../${at().split('/').at(-1)!}/src`,
      'src/top': '..',
      over: 'src/top/..',
      far: away('set'),
      via: 'far/1',
      taken: away('set/1'),
    };
    for (const [path, target] of Object.entries(links)) fs.symlinkSync(target, at(path));

    const listing = await list();
    assert.deepEqual(facts(listing), facts(await list(diskReader(at()))));
    assert.deepEqual([listing.links.length, listing.withheld.length], [6, 3]);
    assert.equal((await wslReader(blindReader(), folder()).find('chain'))?.mode, 0o644);
  });

  linuxOnly('takes a call for many folders, not for each file', async () => {
    const names = Array.from({ length: 600 }, (_, n) => `${n % 60}/${n}`);
    writeFiles(at(), Object.fromEntries(names.map((name) => [name, ''])));
    assert.equal((await list()).files.filter((file) => !file.isModeAssumed).length, 600);
    assert.ok(fs.readFileSync(away('wsl.exe.calls')).length < 30);
  });

  linuxOnly('is private where stat lacks our options, and is refused if WSL fails', async () => {
    writeFiles(at(), { a: '' });
    install('stat', 'echo "stat: unrecognized option" >&2; exit 1');
    assert.deepEqual(facts(await list()).files, [['a', 0o700]]);
    install('wsl.exe', 'echo "There is no distribution with the supplied name."; exit 255');
    await assert.rejects(list(), /no distribution.*Check that "wsl -d Debian" opens a shell/);
  });

  linuxOnly("gets the user's modes when a version is restored there", async () => {
    const file = { kind: 'file', hash: '', size: 0 } as const;
    const items = new Map<string, Item>([
      ['.', { kind: 'folder', mode: 0o750 }],
      ['own', { ...file, mode: 0o700, localMode: 0o600 }],
      ['run', { ...file, mode: 0o755 }],
      ['skipped', { ...file, mode: 0o755 }],
    ]);
    const modeOf = (path: string) => fs.statSync(at(path)).mode & 0o777;
    await writeInPrivate({ ...folder(), path: at('copy') }, items, async (name) => {
      writeFiles(at(name), { own: '', run: '' });
      assert.equal(modeOf(`${name}/..`), 0o700);
    });
    assert.deepEqual(['copy', 'copy/own', 'copy/run'].map(modeOf), [0o750, 0o600, 0o755]);
    assert.deepEqual(fs.readdirSync(at()), ['copy']);
  });
});
