// Comparing a job's code with the workspace, or with another job's.
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { firstFew } from '../../../base/text';
import { formatBytes } from '../../../base/units';
import { concatenate } from '../../../remote/transfer/items';
import type { Target } from '../../jobs/targets';
import type { Context } from '../../shared/context';
import { dialogs } from '../../shared/vscode/dialogs';
import { saveEdits, statOf } from '../../shared/vscode/documents';
import { notify } from '../../shared/vscode/messages';
import { withLateProgress } from '../../shared/vscode/progress';
import { childOf } from '../../shared/vscode/uris';
import { folderAround, projectAt } from '../../submit/vscode/workspaceFiles';
import type { JobCode } from '../code';
import type { RunContext } from '../context';
import { codeNow, codeOfTarget } from '../operations';
import {
  contentOf,
  differences,
  type Difference,
  type FileItem,
  type LinkItem,
} from '../project/version';
import { pickOtherJob } from '../questions';
import { CODE_SCHEME } from './codeFiles';

type Leaf = FileItem | LinkItem;

/** The editor's diff takes no more by default. */
const MAX_SHOWN_BYTES = 50 * 1024 * 1024;

function isShown(item: Leaf): boolean {
  return item.kind === 'file' && item.size <= MAX_SHOWN_BYTES;
}

/**
 * It has the path of the workspace's file, or the diff would call it renamed. A link, or a file
 * that is too large to show, shows as a line about it.
 */
function codeUri(folder: vscode.Uri, path: string, item: Leaf): vscode.Uri {
  const text =
    item.kind === 'link'
      ? `A link to ${item.target}\n`
      : `${formatBytes(item.size)}, too large to show. Its SHA-256 starts with ${item.hash}.\n`;
  const facts: Record<string, string> =
    item.kind === 'file' && isShown(item)
      ? { hash: item.hash, size: String(item.size) }
      : { text: Buffer.from(text).toString('hex') };
  const query = new URLSearchParams(facts).toString();
  return childOf(folder, path).with({ scheme: CODE_SCHEME, authority: '', query });
}

export async function readCode(
  { projects }: Pick<RunContext, 'projects'>,
  { query }: vscode.Uri,
): Promise<Uint8Array> {
  const { hash = '', size, text = '' } = Object.fromEntries(new URLSearchParams(query));
  if (!/^[\da-f]+$/.test(hash)) return Buffer.from(text, 'hex');
  return concatenate(projects.versions.source({ hash, size: Number(size) }).read(0));
}

type Side = (path: string, item: Leaf) => vscode.Uri;

function storedSide({ origin }: JobCode): Side {
  return (path, item) => codeUri(vscode.Uri.parse(origin.folderUri), path, item);
}

/** A change of the execute bit alone has no lines to show, so it is said in words. */
async function show(
  title: string,
  changes: readonly Difference[],
  [left, right]: readonly [Side, Side],
  same: string,
): Promise<void> {
  const isModeAlone = ({ before, after }: Difference): boolean =>
    before !== undefined && after !== undefined && contentOf(before) === contentOf(after);
  const modes = changes.filter(isModeAlone).map(({ path }) => path);
  const rows = changes
    .filter((change) => !isModeAlone(change))
    .map(({ path, before, after }) => {
      const sides = [before && left(path, before), after && right(path, after)];
      return [sides[1] ?? sides[0], ...sides];
    });
  if (modes[0]) notify('Information', `The execute bit differs for ${firstFew(modes).join(', ')}.`);
  else if (rows.length === 0) notify('Information', same);
  if (rows.length > 0) await vscode.commands.executeCommand('vscode.changes', title, rows);
}

export async function compareWithWorkspace(context: RunContext, target: Target): Promise<void> {
  const code = await codeOfTarget(context, target);
  const { origin, run } = code;
  const folder = vscode.Uri.parse(origin.folderUri);
  if (!(await statOf(folder))) {
    throw new HpcError(
      'bad-input',
      `Job ${target.id} came from ${folder.path}, which this window can't find.`,
      {
        nextStep: 'Open that folder, or use "Restore Code to a Folder".',
      },
    );
  }
  await saveEdits(folder);
  const isOpen = vscode.workspace.getWorkspaceFolder(folder)?.uri.toString() === folder.toString();
  const local = isOpen ? await projectAt(folder) : folderAround(vscode.Uri.joinPath(folder, '-'));
  const project = { ...local, clusterPath: run.isInPlace ? run.projectFolder : undefined };
  const now = await withLateProgress('Comparing the code', ({ signal }) =>
    codeNow(context, target.cluster, project, code, signal),
  );
  const here: Side = (path, item) =>
    isShown(item) ? childOf(folder, path) : codeUri(folder, path, item);
  await show(
    `Job ${target.id} ↔ ${local.name}`,
    differences(code.items, now),
    [storedSide(code), here],
    `${local.name} has the same code as job ${target.id}.`,
  );
}

export async function compareWithJob(
  context: RunContext & Pick<Context, 'clusters'>,
  target: Target,
  selected?: Target,
): Promise<void> {
  const one = await codeOfTarget(context, target);
  const other = await (selected
    ? codeOfTarget(context, selected)
    : pickOtherJob(context, dialogs, one));
  const [older, newer] = other.run.placedAt < one.run.placedAt ? [other, one] : [one, other];
  await show(
    `Job ${older.id} ↔ job ${newer.id}`,
    differences(older.items, newer.items),
    [storedSide(one), storedSide(one)],
    `Jobs ${older.id} and ${newer.id} ran the same code.`,
  );
}
