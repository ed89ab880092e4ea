// Versions of files that are on the cluster, not on the laptop.
import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { HpcError } from '../../../base/errors';
import { makePrivateFolder } from '../../../base/files';
import { script, stdoutOf, type RemoteCommand } from '../../../remote/command';
import { entriesAt } from '../../../remote/files/look';
import { onDisk } from '../../../remote/transfer/disk';
import { changedMeanwhile } from '../../../remote/transfer/items';
import { fewAtATime } from '../../../remote/transfer/transfer';
import { download } from '../../files/download';
import { asStepOf } from '../../files/progress';
import type { Progress } from '../../shared/dialogs';
import { note, type Situation } from './choose';
import codeScript from './code.sh';
import type { Mirror } from './mirror';
import { FROZEN_COPIES, OWN_FOLDERS } from './paths';
import { SLOW_TIMEOUT_MS } from './remote';
import type { Snapshot } from './snapshot';
import { addParents, type FileItem, type Item } from './version';
import type { VersionStore } from './versionStore';

/** A larger file in a project that is on the cluster is data, whatever its name. */
const MAX_CODE_BYTES = 4 * 1024 * 1024;

/** Such a project has its code, data and results in one folder, and only the code is its version. */
export async function snapshotInPlace(
  versions: VersionStore,
  { project, mirror, script, signal }: Pick<Situation, 'project' | 'mirror' | 'script' | 'signal'>,
  also: readonly string[] = [],
): Promise<Snapshot> {
  const listed = project.exclude ? await mirror.cluster.run(listCode(mirror.folder), signal) : [];
  const named = (script?.names ?? []).filter((name) => /\.(py|sh|bash|r|jl)$/i.test(name));
  const paths = [...new Set([...listed, ...named, ...also, ...(script ? [script.path] : [])])];
  await mirror.look(paths);
  const small = paths.filter((at) => (mirror.found.get(at)?.size ?? Infinity) <= MAX_CODE_BYTES);
  const large = paths.filter((at) => (mirror.found.get(at)?.size ?? 0) > MAX_CODE_BYTES);
  await mirror.hash(small);
  const items = new Map<string, Item>(await takeFromCluster(versions, mirror, small, { signal }));
  addParents(items, [...items.keys()]);
  items.set('.', { kind: 'folder' });
  await mirror.look([...items.keys()].filter((at) => !mirror.found.has(at)));
  for (const [at, { type, target, mode }] of mirror.found) {
    if (type === 'folder' && target === undefined && items.has(at))
      items.set(at, { kind: 'folder', mode: mode & 0o777 });
  }
  return {
    items,
    stale: [],
    notSent: [],
    notes: note("Too large to be kept as the job's code, and so taken as data", large),
    open: (at, item) => versions.open(at, item),
    save: () => versions.save(items, (at) => Promise.reject(changedMeanwhile(at))),
  };
}

function listCode(folder: string): RemoteCommand<string[]> {
  return {
    ...script('code', codeScript, [folder, OWN_FOLDERS, FROZEN_COPIES]),
    timeoutMs: SLOW_TIMEOUT_MS,
    parse: (output) =>
      stdoutOf(output, {
        summary: `Can't list the code in ${folder} on the cluster.`,
        nextStep: 'Check that it is a folder that you can read.',
      })
        .split('\0')
        .filter(Boolean),
  };
}

/** Makes the cluster's files items, once the mirror has hashed them. Their contents come home. */
export async function takeFromCluster(
  versions: VersionStore,
  mirror: Mirror,
  paths: readonly string[],
  progress: Progress,
): Promise<Map<string, FileItem>> {
  const { signal } = progress;
  const { cluster, folder, found } = mirror;
  const items = new Map<string, FileItem>();
  const remotePaths = new Map(paths.map((at) => [path.posix.join(folder, at), at]));
  // The size and mode of a link say nothing of its file.
  const links = [...remotePaths].filter(([, at]) => found.get(at)?.target !== undefined);
  const targets = links[0] && (await cluster.run(entriesAt(links.map(([one]) => one)), signal));
  for (const [remote, at] of remotePaths) {
    const [hash, entry] = [mirror.hashOf(at), targets?.get(remote) ?? found.get(at)];
    if (hash && entry)
      items.set(at, { kind: 'file', hash, size: entry.size, mode: entry.mode & 0o777 });
  }
  const absent = await fewAtATime([...items], async ([at, item]) =>
    (await versions.has(item)) ? [] : [path.posix.join(folder, at)],
  );
  if (absent.flat().length === 0) return items;

  const entries = [...(await cluster.run(entriesAt(absent.flat()), signal)).values()];
  const files = entries.map((entry, index) => ({ ...entry, name: String(index) }));
  await makePrivateFolder(versions.folder);
  const stopover = await fs.mkdtemp(path.join(versions.folder, '.download-'));
  try {
    const [failed] = await download(cluster, { files, folders: [] }, stopover, asStepOf(progress));
    if (failed) {
      throw new HpcError('file-changed', `Can't keep a copy of ${failed.path}.`, {
        stderr: failed.reason,
        nextStep: 'Try again once nothing writes to it.',
      });
    }
    await fewAtATime(files, async ({ name, size, path: remote }) => {
      const fsPath = path.join(stopover, name);
      const { hash } = await versions.add(
        { ...onDisk(fsPath, size), path: remote, fsPath },
        signal,
      );
      if (hash !== items.get(remotePaths.get(remote) ?? '')?.hash) throw changedMeanwhile(remote);
    });
  } finally {
    await fs.rm(stopover, { recursive: true, force: true });
  }
  return items;
}
