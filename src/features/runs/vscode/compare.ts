// Comparing a job's code with the workspace, or with another job's.
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { counted, firstFew } from '../../../base/text';
import { formatBytes } from '../../../base/units';
import { concatenate } from '../../../remote/transfer/items';
import { submittedId } from '../../../slurm/job';
import { formatTime } from '../../jobs/describe';
import type { Target } from '../../jobs/targets';
import { joinDetails } from '../../shared/row';
import { choose } from '../../shared/vscode/ask';
import { saveEdits, statOf } from '../../shared/vscode/documents';
import { notify } from '../../shared/vscode/messages';
import { withLateProgress } from '../../shared/vscode/progress';
import { childOf } from '../../shared/vscode/uris';
import { folderAround, projectAt } from '../../submit/vscode/workspaceFiles';
import type { Workbench } from '../../workbench';
import { codeNow, codeOf, type JobCode } from '../code';
import {
  contentOf,
  differences,
  type Difference,
  type FileItem,
  type LinkItem,
} from '../project/version';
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
  { projects }: Workbench,
  { query }: vscode.Uri,
): Promise<Uint8Array> {
  const { hash = '', size, text = '' } = Object.fromEntries(new URLSearchParams(query));
  if (!/^[\da-f]+$/.test(hash)) return Buffer.from(text, 'hex');
  return concatenate(projects.versions.source({ hash, size: Number(size) }).read(0));
}

export function codeOfTarget(
  workbench: Workbench,
  { cluster, id, rows }: Target,
): Promise<JobCode> {
  return codeOf(workbench, cluster, { id, submitTime: rows[0]?.submitTime ?? null });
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

export async function compareWithWorkspace(workbench: Workbench, target: Target): Promise<void> {
  const code = await codeOfTarget(workbench, target);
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
    codeNow(workbench, target.cluster, project, code, signal),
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
  workbench: Workbench,
  one: Target,
  selected?: Target,
): Promise<void> {
  const title = 'Compare with Another Job';
  const code = await codeOfTarget(workbench, one);
  const other = selected
    ? { id: selected.id, ...(await codeOfTarget(workbench, selected)) }
    : await pickOther(workbench, title, one.id, code);
  const [older, newer] = [{ id: one.id, ...code }, other].sort(
    (a, b) => a.run.placedAt - b.run.placedAt,
  );
  if (!older || !newer) return;
  await show(
    `Job ${older.id} ↔ job ${newer.id}`,
    differences(older.items, newer.items),
    [storedSide(code), storedSide(code)],
    `Jobs ${older.id} and ${newer.id} ran the same code.`,
  );
}

/** Among all that have a record, on any cluster. Those of the same project come first. */
async function pickOther(
  { jobRecords, projects, clusters }: Workbench,
  title: string,
  id: string,
  code: JobCode,
): Promise<JobCode & { id: string }> {
  const choices = (await jobRecords.all()).reverse().flatMap((record) => {
    const { jobId, name, host, submittedAt, origin } = record;
    const run = origin?.run;
    if (!origin || !run || (jobId === submittedId(id) && run.placedAt === code.run.placedAt))
      return [];
    return {
      label: `${jobId} ${name}`,
      description: joinDetails(
        clusters.all.find(({ config }) => config.host === host)?.config.name ?? host,
        formatTime(submittedAt),
        run.version === code.run.version && 'same code',
      ),
      group: origin.folderUri === code.origin.folderUri ? 'This project' : 'Other projects',
      value: { id: jobId, origin, run },
    };
  });
  if (choices.length === 0) {
    throw new HpcError('bad-input', 'No other job has its code recorded.', {
      nextStep: 'Use "Compare Code with the Workspace".',
    });
  }
  choices.sort((a, b) => b.group.localeCompare(a.group));
  const other = await choose(title, `Which of ${counted(choices.length, 'job')}?`, choices);
  return { ...other, items: await projects.versions.load(other.run.version) };
}
