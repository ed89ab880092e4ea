import { createHash } from 'node:crypto';
import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import * as v from 'valibot';
import { newDraftOf } from '../../../base/drafts';
import { HpcError, localError, systemCode } from '../../../base/errors';
import { ifExists, makePrivateFolder, renameWithRetries } from '../../../base/files';
import { eachInSlices } from '../../../base/slices';
import { formatBytes } from '../../../base/units';
import { onDisk } from '../../../remote/transfer/disk';
import {
  changedMeanwhile,
  concatenate,
  type FileSource,
  type UploadFile,
} from '../../../remote/transfer/items';
import { fewAtATime } from '../../../remote/transfer/transfer';
import { hashOf, hashSource, MAX_SCRIPT_BYTES } from './content';
import type { LocalFile } from './reader';
import { fileAt, type FileItem, type Item, type Items } from './version';

/** Another window may be about to record a job of a version that nothing names yet. */
const SPARED_FOR_MS = 7 * 24 * 3600_000;

const hash = v.pipe(v.string(), v.regex(/^[\da-f]{32}$/));
const mode = v.optional(v.number());
const treeSchema = v.array(
  v.tuple([
    v.string(),
    v.variant('kind', [
      v.object({ kind: v.literal('file'), hash, size: v.number(), mode, localMode: mode }),
      v.object({ kind: v.literal('link'), target: v.string() }),
      v.object({ kind: v.literal('folder'), hash, mode }),
    ]),
  ]),
);

/** One folder's entries by name. A folder in it has the hash of its own tree. */
type Tree = v.InferOutput<typeof treeSchema>;

/**
 * The versions of all projects, on the laptop, where they cost no quota and no purge reaches them.
 * As in git, contents and folders are stored under their hashes, so a version costs what changed.
 */
export class VersionStore {
  private readonly made = new Set<string>();

  constructor(readonly folder: string) {}

  /** Keeps a copy of a file's content. The hash is that of the copy. */
  async add(file: LocalFile, signal?: AbortSignal): Promise<Pick<FileItem, 'hash' | 'size'>> {
    const what = `${file.path} (${formatBytes(file.size)})`;
    if (file.size <= MAX_SCRIPT_BYTES) {
      const bytes = await concatenate(file.read(0));
      const item = { hash: hashOf(bytes), size: bytes.length };
      if (!(await this.has(item))) await this.write('files', what, writing(bytes, item.hash));
      return item;
    }
    const hash = await this.write('files', what, async (draft) => {
      await copyTo(draft, file, signal);
      return hashSource(onDisk(draft, file.size), signal);
    });
    return { hash, size: file.size };
  }

  async has({ hash, size }: Pick<FileItem, 'hash' | 'size'>): Promise<boolean> {
    return (await this.sizeOf(hash)) === size;
  }

  async sizeOf(hash: string): Promise<number | undefined> {
    return (await ifExists(fs.stat(this.fileOf('files', hash))))?.size;
  }

  /** Reading it from its start fails at the end if the copy is not what was stored. */
  source({ hash, size }: Pick<FileItem, 'hash' | 'size'>): FileSource {
    const file = this.fileOf('files', hash);
    return {
      size,
      async *read(start, scratch) {
        const hasher = createHash('sha256');
        for await (const chunk of onDisk(file, size).read(start, scratch)) {
          hasher.update(chunk);
          yield chunk;
        }
        if (start > 0 || hasher.digest('hex').startsWith(hash)) return;
        await fs.rm(file, { force: true });
        throw lost(file);
      },
    };
  }

  /** A version's file, as it is uploaded. */
  open(at: string, item: FileItem): UploadFile {
    return { ...this.source(item), path: at, mode: item.mode };
  }

  /** A small file of a version, or undefined if it has none at that path. */
  async read(items: Items, at: string): Promise<Buffer | undefined> {
    const item = fileAt(items, at);
    return item && item.size <= MAX_SCRIPT_BYTES
      ? concatenate(this.source(item).read(0))
      : undefined;
  }

  /** Returns the version's id. `addAgain` is called for a file whose content is not here. */
  async save(items: Items, addAgain: (path: string) => Promise<unknown>): Promise<string> {
    const trees = await treesOf(items);
    const saveTree = async (folder: string): Promise<void> => {
      const { tree, json, id } = trees.get(folder) ?? EMPTY_TREE;
      const file = this.fileOf('trees', id);
      // A tree is written after all that is in it.
      if ((await ifExists(fs.stat(file)))?.size === Buffer.byteLength(json)) return;
      const at = (name: string): string => path.posix.join(folder, name);
      await fewAtATime(tree, async ([name, item]) => {
        if (item.kind === 'file' && !(await this.has(item))) await addAgain(at(name));
      });
      for (const [name, { kind }] of tree) if (kind === 'folder') await saveTree(at(name));
      await this.write('trees', 'the list of files', writing(json, id));
    };
    await saveTree('');
    return (trees.get('') ?? EMPTY_TREE).id;
  }

  async load(id: string): Promise<Items> {
    const items = new Map<string, Item>();
    const visit = async (folder: string, tree: string): Promise<void> => {
      for (const [name, item] of await this.readTree(tree)) {
        const at = path.posix.join(folder, name);
        items.set(at, item.kind === 'folder' ? { kind: 'folder', mode: item.mode } : item);
        if (item.kind === 'folder') await visit(at, item.hash);
      }
    };
    await visit('', id);
    return items;
  }

  /** Deletes what none of these versions has. */
  async keepOnly(ids: Iterable<string>, now = Date.now()): Promise<void> {
    const wanted = new Set<string>();
    const visit = async (id: string): Promise<void> => {
      if (wanted.has(this.fileOf('trees', id))) return;
      wanted.add(this.fileOf('trees', id));
      for (const [, item] of await this.readTree(id)) {
        if (item.kind === 'folder') await visit(item.hash);
        else if (item.kind === 'file') wanted.add(this.fileOf('files', item.hash));
      }
    };
    const trees = await this.stored('trees');
    const isYoung = async (file: string): Promise<boolean> =>
      now - ((await ifExists(fs.stat(file)))?.mtimeMs ?? 0) < SPARED_FOR_MS;
    const present = new Set(trees);
    for (const id of ids) if (present.has(this.fileOf('trees', id))) await visit(id);
    for (const tree of trees) if (await isYoung(tree)) await visit(path.basename(tree));
    // Trees go first, so that none is left that lacks a file.
    for (const file of [...trees, ...(await this.stored('files')), ...(await this.drafts())]) {
      if (!wanted.has(file) && !(await isYoung(file)))
        await fs.rm(file, { force: true, recursive: true });
    }
  }

  private async stored(kind: 'files' | 'trees'): Promise<string[]> {
    const names = await ifExists(fs.readdir(path.join(this.folder, kind), { recursive: true }));
    const hashes = (names ?? []).map((name) => path.basename(name));
    return hashes.filter((name) => v.is(hash, name)).map((name) => this.fileOf(kind, name));
  }

  private async drafts(): Promise<string[]> {
    const names = (await ifExists(fs.readdir(this.folder))) ?? [];
    return names.filter((name) => name.startsWith('.')).map((name) => path.join(this.folder, name));
  }

  private async readTree(id: string): Promise<Tree> {
    const file = this.fileOf('trees', id);
    const json = await ifExists(fs.readFile(file, 'utf8'));
    if (json === undefined || hashOf(json) !== id) throw lost(file);
    return v.parse(treeSchema, JSON.parse(json));
  }

  private fileOf(kind: 'files' | 'trees', name: string): string {
    return path.join(this.folder, kind, name.slice(0, 2), name);
  }

  /** `fill` writes a draft and returns its hash, which a large file has only by then. */
  private async write(kind: 'files' | 'trees', what: string, fill: Fill): Promise<string> {
    const draft = newDraftOf(path.join(this.folder, 'content'));
    try {
      await this.makeFolder(this.folder);
      const hash = await fill(draft);
      const file = this.fileOf(kind, hash);
      await this.makeFolder(path.dirname(file));
      await renameWithRetries(draft, file);
      return hash;
    } catch (cause) {
      this.made.clear();
      await fs.rm(draft, { force: true });
      if (cause instanceof Error && cause.name === 'AbortError') throw cause;
      if (!/^(ENOSPC|EDQUOT)$/.test(String(systemCode(cause))))
        throw localError(`keep a copy of ${what} in ${this.folder}`, cause);
      throw new HpcError('local-file', `This computer has no room to keep a copy of ${what}.`, {
        nextStep: `Make room on the disk of ${this.folder}, or add files to the exclude list in the settings.`,
        setting: 'hpc.submit.exclude',
        cause,
      });
    }
  }

  private async makeFolder(folder: string): Promise<void> {
    if (!this.made.has(folder)) await makePrivateFolder(folder);
    this.made.add(folder);
  }
}

type Fill = (draft: string) => Promise<string>;

function writing(content: string | Uint8Array, hash: string): Fill {
  return (draft) => fs.writeFile(draft, content, { mode: 0o600 }).then(() => hash);
}

/** A copy from the disk takes no room where the file system can clone. */
async function copyTo(draft: string, file: LocalFile, signal?: AbortSignal): Promise<void> {
  const { fsPath } = file;
  if (fsPath === undefined) await fs.writeFile(draft, file.read(0), { mode: 0o600, signal });
  else {
    const before = await fs.stat(fsPath);
    await fs.copyFile(fsPath, draft, fs.constants.COPYFILE_FICLONE);
    if ((await fs.stat(fsPath)).mtimeMs !== before.mtimeMs) throw changedMeanwhile(file.path);
    // A copy has its source's mode, and on Windows its time, by which it would be pruned.
    await fs.chmod(draft, 0o600);
    await fs.utimes(draft, new Date(), new Date());
  }
  if ((await fs.stat(draft)).size !== file.size) throw changedMeanwhile(file.path);
}

interface HashedTree {
  readonly tree: Tree;
  readonly json: string;
  readonly id: string;
}

function hashed(tree: Tree): HashedTree {
  const json = JSON.stringify(tree.sort(([a], [b]) => (a < b ? -1 : 1)));
  return { tree, json, id: hashOf(json) };
}

const EMPTY_TREE = hashed([]);

/** By folder. That of `''` holds the top folder alone, so that its mode is kept too. */
async function treesOf(items: Items): Promise<Map<string, HashedTree>> {
  const entries = new Map<string, Tree>();
  const add = (at: string, item: Tree[number][1]): void => {
    const cut = at.lastIndexOf('/');
    const parent = cut >= 0 ? at.slice(0, cut) : at === '.' ? '' : '.';
    if (!entries.has(parent)) entries.set(parent, []);
    entries.get(parent)?.push([at.slice(cut + 1), item]);
  };
  const folders: [string, number | undefined][] = [];
  await eachInSlices(items, ([at, item]) => {
    if (item.kind === 'folder') folders.push([at, item.mode]);
    else if (item.kind === 'link') add(at, { kind: 'link', target: item.target });
    else {
      const { hash, size, mode, localMode } = item;
      add(at, { kind: 'file', hash, size, mode, localMode });
    }
  });
  const length = (at: string): number => (at === '.' ? 0 : at.length);
  const trees = new Map<string, HashedTree>();
  await eachInSlices(
    folders.sort(([a], [b]) => length(b) - length(a)),
    ([at, mode]) => {
      const tree = hashed(entries.get(at) ?? []);
      trees.set(at, tree);
      add(at, { kind: 'folder', hash: tree.id, mode });
    },
  );
  return trees.set('', hashed(entries.get('') ?? []));
}

function lost(file: string): HpcError {
  return new HpcError('local-file', "This computer's copy of that code is gone or damaged.", {
    stderr: file,
    nextStep: "Submit again with today's code.",
  });
}
