// The modes and links of files in WSL, which neither Windows nor the editor can tell or set.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { coalesce } from '../../../base/async';
import { HpcError } from '../../../base/errors';
import { groupBy } from '../../../base/lists';
import { runProgram } from '../../../base/programs';
import { findProgram } from '../../../remote/sshProgram';
import { judgeLink } from './links';
import { stampOf, type FolderReader, type Found, type LocalFile } from './reader';
import type { Items } from './version';
import type { WslFolder } from './wslPaths';

const LIMITS = { timeoutMs: 120_000, maxBytes: 256 * 1024 * 1024 };

/** Adds to what `reader` knows. What WSL does not tell stays as that has it. */
export function wslReader(reader: FolderReader, { distro, path: top }: WslFolder): FolderReader {
  const at = (path: string): string => posix.resolve(top, path);
  const [lstat, stat] = [statter(distro, []), statter(distro, ['-L'])];

  async function complete(file: LocalFile, ask: Statter): Promise<LocalFile> {
    const { size, modifiedMs: mtimeMs = 0 } = file;
    const facts = await ask(at(file.path));
    if (!facts) return file;
    const stamp = stampOf({ ...facts, size, mtimeMs });
    return { ...file, stamp, mode: facts.mode, isModeAssumed: false };
  }

  return {
    ...reader,
    async find(path) {
      const file = await reader.find(path);
      return file && complete(file, stat);
    },
    async look(paths, options) {
      const ask = options?.followsLinks ? stat : lstat;
      const all = (await reader.look(paths, options)).map(async (found, index): Promise<Found> => {
        if (found.kind === 'file') return { ...found, file: await complete(found.file, ask) };
        if (found.kind !== 'folder') return found;
        return { ...found, mode: (await ask(at(paths[index] ?? '')))?.mode ?? found.mode };
      });
      return Promise.all(all);
    },
    async readLink(link, root) {
      const text = await runOn(distro, ['readlink', '-nv'], [at(link)]);
      if (!text) return undefined;
      const start = text.startsWith('/') ? '' : `${posix.dirname(at(link))}/`;
      const ways = text
        .split('/')
        .map((_, n, steps) => `${start}${steps.slice(0, n + 1).join('/')}/`);
      const places = [at(root), posix.dirname(at(link)), ...ways];
      const real = (await runOn(distro, ['realpath', '-mz'], places)).split('\0').slice(0, -1);
      const [realRoot = '', folder = '', ...stops] = real;
      if (real.length !== places.length) return { target: text, isInside: false };
      return judgeLink(text, { root: realRoot, folder, stops }, posix);
    },
  };
}

/**
 * Makes a new folder of a version, which no one else can read until it has its modes.
 * `write` gets where to make it, from the folder above.
 */
export async function writeInPrivate<T>(
  { distro, path }: WslFolder,
  items: Items,
  write: (name: string) => Promise<T>,
): Promise<T> {
  const name = `.hpc-workbench.${randomUUID()}`;
  const closed = posix.join(path, '..', name);
  await runOn(distro, ['mkdir', '-m', '700'], [closed]);
  try {
    const result = await write(`${name}/code`);
    await setModes({ distro, path: `${closed}/code` }, items);
    // Through env, so that a failure is not passed over as one path's.
    await runOn(distro, ['env', 'mv', '-T'], [`${closed}/code`, path]);
    return result;
  } finally {
    await runOn(distro, ['rm', '-rf'], [closed]);
  }
}

async function setModes({ distro, path: top }: WslFolder, items: Items): Promise<void> {
  const modes = [...items].flatMap(([path, item]) => {
    if (item.kind === 'link' || item.mode === undefined) return [];
    const mode = item.kind === 'file' ? (item.localMode ?? item.mode) : item.mode | 0o700;
    // A file from Windows may have a made-up 777.
    return { path: posix.join(top, path), mode: (mode & 0o775).toString(8) };
  });
  for (const [mode, some] of groupBy(modes, (one) => one.mode)) {
    const paths = some.map(({ path }) => path);
    await runOn(distro, ['chmod', mode], paths);
  }
}

type Statter = (path: string) => Promise<Record<'mode' | 'ino' | 'ctimeMs', number> | undefined>;

/** wsl.exe is slow to start, so all that is asked meanwhile goes into its next call. */
function statter(distro: string, options: readonly string[]): Statter {
  const asked: string[] = [];
  const askAll = coalesce(async () => {
    const command = ['stat', ...options, String.raw`--printf=%a/%i/%.9Z/%n\0`];
    const printed = await runOn(distro, command, asked.splice(0));
    const records = [...printed.matchAll(/(\d+)\/(\d+)\/([\d.,-]+)\/([^\0]+)\0/g)];
    return new Map(
      records.map(([, mode = '', ino, time = '', path]) => {
        const ctimeMs = Number(time.replace(',', '.')) * 1000;
        return [path, { mode: parseInt(mode, 8) & 0o777, ino: Number(ino), ctimeMs }];
      }),
    );
  });
  // The rest of a folder's files are asked for before the call starts.
  let soon: ReturnType<typeof askAll> | undefined;
  return async (path) => {
    asked.push(path);
    soon ??= Promise.resolve().then(() => {
      soon = undefined;
      return askAll();
    });
    return (await soon).get(path);
  };
}

/** What a command prints for the paths that it can handle. BusyBox's may handle none. */
async function runOn(
  distro: string,
  command: readonly string[],
  paths: readonly string[],
): Promise<string> {
  const wsl = await findProgram('wsl.exe');
  if (wsl === undefined) return '';
  const args = ['-d', distro, '--exec', 'xargs', '-0', ...command, '--'];
  const input = paths.map((path) => `${path}\0`).join('');
  const { succeeded, hasExited, stdout, stderr } = await runProgram(wsl, args, {
    ...LIMITS,
    input,
  });
  if (succeeded || (hasExited && stderr.startsWith(`${command[0] ?? ''}: `))) return stdout;
  // Taking the files as private would narrow their modes on the cluster for good.
  throw new HpcError('local-file', `Can't read the permissions and links of files in ${distro}.`, {
    // Its own messages are in UTF-16, on either stream.
    stderr: `${stdout.slice(-500)} ${stderr}`.replaceAll('\0', ''),
    nextStep: `Check that "wsl -d ${distro}" opens a shell, then try again.`,
  });
}
