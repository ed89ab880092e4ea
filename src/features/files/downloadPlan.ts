import { posix } from 'node:path';
import type { Cluster } from '../../cluster/cluster';
import { entriesAt, treeAt, type Entry } from '../../remote/files/look';
import { isDraft } from '../../remote/transfer/drafts';
import type { Skipped } from '../../remote/transfer/items';
import { nameChecker } from '../../remote/transfer/laptopNames';

export interface PlannedFile extends Entry {
  /** Its path from the folder that it goes to, with forward slashes. */
  readonly name: string;
}

export interface DownloadPlan {
  readonly files: readonly PlannedFile[];
  /** Each comes after the folder that holds it. */
  readonly folders: readonly string[];
  /** The permission bits of those folders on the cluster. */
  readonly folderModes?: ReadonlyMap<string, number>;
  readonly skipped: readonly Skipped[];
}

/** What downloading some files and folders takes. A link to a file arrives as that file. */
export async function planDownload(
  cluster: Cluster,
  paths: readonly string[],
  {
    signal,
    platform = process.platform,
  }: { signal?: AbortSignal; platform?: NodeJS.Platform } = {},
): Promise<DownloadPlan> {
  const plan = { files: [] as PlannedFile[], folders: [] as string[], skipped: [] as Skipped[] };
  const folderModes = new Map<string, number>();
  const findNameFault = nameChecker(platform);
  for (const root of paths) {
    const tree = await cluster.run(treeAt(root), signal);
    const links = tree.filter(({ isLink, type }) => isLink && type === 'file');
    const linked = links.map(({ path }) => posix.join(root, path));
    const targets = linked.length > 0 ? await cluster.run(entriesAt(linked), signal) : undefined;
    const passed = new Set(['.']);
    for (const entry of tree) {
      const path = posix.join(root, entry.path);
      const name = posix.join(posix.basename(root) || 'root', entry.path);
      // Nothing that a cluster lists may land outside the folder that was asked for.
      const isInside = passed.has(posix.dirname(name)) && !entry.path.split('/').includes('..');
      if (!isInside || isDraft(name)) continue;
      const reason = findFault(entry) ?? findNameFault(name);
      if (reason !== undefined) plan.skipped.push({ path, reason });
      else if (entry.type === 'file')
        plan.files.push({ ...(targets?.get(path) ?? entry), path, name });
      else {
        plan.folders.push(name);
        folderModes.set(name, entry.mode);
        passed.add(name);
      }
    }
  }
  return { ...plan, folderModes };
}

export function findFault({ type, isLink, isClosed }: Entry): string | undefined {
  if (isClosed) return "You don't have permission to open it.";
  if (type === 'folder' && isLink) return 'It is a link to a folder.';
  if (type !== 'other') return undefined;
  return isLink ? 'It is a link to no file.' : 'It is neither a file nor a folder.';
}
