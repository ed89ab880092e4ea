import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { optionValue } from '../../languages/sbatch/directives';
import { familyId, isInArray } from '../../slurm/arrays';
import type { Job } from '../../slurm/job';
import { scriptOf, scriptPathOf } from '../../workflows/jobs/inspect';
import { commandLineOf, recordOf } from '../../workflows/jobs/origins';
import { planResubmit } from '../../workflows/jobs/resubmit';
import { editsFor, type Fix } from '../../workflows/understand/fixes';
import type { Workbench } from '../../workflows/workbench';
import { askText } from '../ask';
import type { Services } from '../commands/command';
import { statOf } from '../documents';
import { remoteUri } from '../files/uris';
import { rangeOf } from '../languages/documents';
import { answered, confirm, notify, showingErrors } from '../messages';
import { localFileOf } from '../submit/places';
import { submitWithChanges } from './again';

/** Edits the job's script in an editor, and leaves saving it to the user. */
export async function applyFix(
  services: Services,
  cluster: Cluster,
  job: Job,
  fix: Fix,
): Promise<void> {
  const { workbench } = services;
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

  const edits = editsFor(fix, job, document.getText(), answer);
  const [first] = edits;
  if (!first) {
    throw new HpcError('bad-input', `${name} has nothing to change for "${title}".`, {
      nextStep: 'It may be done already, or be set in another file or when the job is submitted.',
    });
  }
  const edit = new vscode.WorkspaceEdit();
  for (const each of edits) edit.replace(document.uri, rangeOf(document, each), each.text);
  if (!(await vscode.workspace.applyEdit(edit))) {
    throw new HpcError('local-file', `Can't edit ${name}.`, {
      nextStep: 'Check that it is writable.',
    });
  }
  const { line } = document.positionAt(first.start + first.text.trimEnd().length);
  const { range } = document.lineAt(line);
  editor.selection = new vscode.Selection(range.start, range.end);
  editor.revealRange(range);

  await offerToSubmit(services, cluster, job, fix, document);
}

async function offerToSubmit(
  services: Services,
  cluster: Cluster,
  job: Job,
  { options = [] }: Fix,
  document: vscode.TextDocument,
): Promise<void> {
  const { workbench } = services;
  const edited = `Edited ${posix.basename(document.uri.path)}. It is not saved yet.`;
  const origin = (await recordOf(workbench, cluster, job))?.origin;
  if (origin && vscode.Uri.parse(origin.uri).toString() === document.uri.toString()) {
    const tasks = isInArray(job.id) ? 'failed' : 'all';
    const submit = async (): Promise<void> => {
      const plan = await planResubmit(workbench, cluster, familyId(job.id), tasks);
      if (plan.cautions[0])
        await answered(confirm('Submit it?', plan.cautions.join('\n'), 'Submit'));
      await submitWithChanges(services, plan, options);
    };
    const label = tasks === 'all' ? 'Save and Resubmit' : 'Save and Rerun Failed Tasks';
    notify('Information', edited, {
      [label]: () => showingErrors(services, submit()),
    });
    return;
  }
  const { sbatchArgs = [] } = (await commandLineOf(workbench, cluster, job)) ?? {};
  const overridden = options.find((option) => optionValue(sbatchArgs, option) !== undefined);
  if (overridden === undefined) notify('Information', edited);
  else notify('Warning', `${edited} Submit without --${overridden}, which would override it.`);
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
    if (!uri || !(await statOf(uri))) continue;
    const document = await vscode.workspace.openTextDocument(uri);
    // A Python file was run by a script that was written for it, which is the one to edit.
    if (/^#!.*sh\b|^#SBATCH/m.test(document.getText())) return document;
  }
  const content = await scriptOf(workbench, cluster, job.id);
  return vscode.workspace.openTextDocument({ language: 'shellscript', content });
}
