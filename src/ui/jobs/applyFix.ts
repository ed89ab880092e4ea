import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { optionValue } from '../../languages/sbatch/directives';
import type { Job } from '../../slurm/job';
import { scriptOf, scriptPathOf } from '../../workflows/jobs/inspect';
import { commandLineOf, recordOf } from '../../workflows/jobs/origins';
import type { Fix } from '../../workflows/understand/fixes';
import type { Workbench } from '../../workflows/workbench';
import { askText } from '../commands/questions';
import { remoteUri } from '../files/uris';
import { notify, runCommand } from '../messages';
import { localFileOf } from '../submit/places';
import { exists } from './logLinks';

/** Edits the job's script in an editor, and leaves saving it to the user. */
export async function applyFix(
  workbench: Workbench,
  cluster: Cluster,
  job: Job,
  fix: Fix,
): Promise<void> {
  await cluster.connect();
  const document = await openScript(workbench, cluster, job);
  const name = posix.basename(document.uri.path);
  const editor = await vscode.window.showTextDocument(document, { preview: false });
  const title = fix.title.replace('…', '');
  const answer = fix.question
    ? await askText(
        { title, ...fix.question, valueSelection: caretAfter(fix.question.value) },
        (text) => (text === '' ? 'Type something, or press Escape.' : undefined),
      )
    : '';

  const edits = fix.edits(document.getText(), answer);
  const [first] = edits;
  if (!first) {
    throw new HpcError('bad-input', `${name} has nothing to change for "${title}".`, {
      nextStep: 'It may be done already, or be set in another file or when the job is submitted.',
    });
  }
  const edit = new vscode.WorkspaceEdit();
  for (const { start, end, text } of edits) {
    edit.replace(
      document.uri,
      new vscode.Range(document.positionAt(start), document.positionAt(end)),
      text,
    );
  }
  if (!(await vscode.workspace.applyEdit(edit))) {
    throw new HpcError('local-file', `Can't edit ${name}.`, {
      nextStep: 'Check that it is writable.',
    });
  }
  const { line } = document.positionAt(first.start + first.text.trimEnd().length);
  const { range } = document.lineAt(line);
  editor.selection = new vscode.Selection(range.start, range.end);
  editor.revealRange(range);

  const { sbatchArgs = [] } = (await commandLineOf(workbench, cluster, job)) ?? {};
  const overridden = fix.options?.find((option) => optionValue(sbatchArgs, option) !== undefined);
  notify(
    overridden ? 'Warning' : 'Information',
    overridden
      ? `Edited ${name}. The job was submitted with --${overridden}, which would override it: leave that out.`
      : `Edited ${name}. It is not saved yet.`,
    document.isUntitled ? {} : { 'Save and Submit': runCommand('hpc.menu.submit', document.uri) },
  );
}

function caretAfter(text = ''): [number, number] {
  return [text.length, text.length];
}

/** The user's own file if there is one, then the cluster's, then a new one from Slurm's copy. */
async function openScript(
  workbench: Workbench,
  cluster: Cluster,
  job: Job,
): Promise<vscode.TextDocument> {
  const origin = (await recordOf(workbench, cluster, job))?.origin;
  const path = await scriptPathOf(workbench, cluster, job);
  const candidates = [
    origin && vscode.Uri.parse(origin.uri),
    path === undefined ? undefined : await localFileOf(workbench, cluster, path),
    path === undefined ? undefined : remoteUri(cluster.config.name, path),
  ];
  for (const uri of candidates) {
    if (!uri || !(await exists(uri))) continue;
    const document = await vscode.workspace.openTextDocument(uri);
    // A Python file was run by a script that was written for it, which is the one to edit.
    if (/^#!.*sh\b|^#SBATCH/m.test(document.getText())) return document;
  }
  const content = await scriptOf(workbench, cluster, job.id);
  return vscode.workspace.openTextDocument({ language: 'shellscript', content });
}
