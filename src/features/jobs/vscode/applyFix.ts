import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { LANGUAGES } from '../../../languages';
import { quoteForShell } from '../../../remote/quote';
import { familyId, isInArray } from '../../../slurm/arrays';
import type { Job } from '../../../slurm/job';
import { rangeOf } from '../../editing/vscode/documents';
import { isShellScript } from '../../runs/project/content';
import { planResubmission, type Resubmission } from '../../runs/resubmit';
import { submitAsItWas, submitWithChanges } from '../../runs/vscode/resubmit';
import { askText } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { statOf } from '../../shared/vscode/documents';
import { answered, confirm, notify, showingErrors } from '../../shared/vscode/messages';
import { withStatusProgress } from '../../shared/vscode/progress';
import { remoteUri } from '../../shared/vscode/uris';
import { localFileOf } from '../../submit/vscode/places';
import type { Workbench } from '../../workbench';
import { editsFor, type Fix } from '../diagnosis/fixes';
import { canBeOptions, isOverridden, optionsFor } from '../diagnosis/fixOptions';
import { scriptOf, scriptPathOf } from '../inspect';
import { commandLineOf, recordOf } from '../origins';
import type { Origin } from '../records';
import { withoutOptions } from '../submitLine';

/**
 * Edits the job's script in an editor, and leaves saving it to the user. What the script did not
 * decide is changed in the options of a new job.
 */
export async function applyFix(
  services: Services,
  cluster: Cluster,
  job: Job,
  fix: Fix,
): Promise<void> {
  const { workbench } = services;
  await cluster.connect();
  const origin = (await recordOf(workbench, cluster, job))?.origin;
  const file = await openScript(workbench, cluster, job, origin);
  const { sbatchArgs = [] } = (await commandLineOf(workbench, cluster, job)) ?? {};
  const text = file?.getText() ?? '';
  const isShell = !file || isShellScript(Buffer.from(text)) || file.languageId === 'shellscript';
  // A directive would turn a file that runs with a preset into a batch script, which has none.
  const takesDirectives = file && (!origin || LANGUAGES.sbatch.recognises(file.uri.path, text));
  if (fix.options ? !takesDirectives || isOverridden(fix, sbatchArgs) : fix.command && !isShell) {
    return submitFixed(services, cluster, job, fix);
  }

  const document =
    file ??
    (await vscode.workspace.openTextDocument({
      language: 'shellscript',
      content: await scriptOf(workbench, cluster, job.id),
    }));
  const name = posix.basename(document.uri.path);
  const editor = await vscode.window.showTextDocument(document, { preview: false });
  const edits = editsFor(fix, job, document.getText(), await answerFor(fix));
  const [first] = edits;
  if (!first) {
    throw new HpcError('bad-input', `${name} has nothing to change for "${titleOf(fix)}".`, {
      nextStep: 'It may be done already, or be set in another file or in a preset.',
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

  const edited = `Edited ${name}. It is not saved yet.`;
  if (!origin || vscode.Uri.parse(origin.uri).toString() !== document.uri.toString()) {
    notify('Information', edited);
    return;
  }
  const submit = async (): Promise<void> => {
    const plan = await planFor(workbench, cluster, job);
    const remarks = remarksOn(plan);
    if (remarks[0]) await answered(confirm('Submit it?', remarks.join('\n'), 'Submit'));
    await submitWithChanges(services, plan);
  };
  notify('Information', edited, {
    [`Save and ${actionFor(job)}`]: () => showingErrors(services, submit()),
  });
}

async function submitFixed(
  services: Services,
  cluster: Cluster,
  job: Job,
  fix: Fix,
): Promise<void> {
  const { workbench } = services;
  if (!canBeOptions(fix)) {
    throw new HpcError(
      'bad-input',
      `Job ${job.id} ran no shell script, which could load anything.`,
      {
        nextStep: 'Set its environment in a preset, with "HPC: Edit Presets", and submit it again.',
      },
    );
  }
  const answer = await answerFor(fix);
  const plan = await withStatusProgress(
    'Looking up how the job was submitted',
    planFor(workbench, cluster, job),
  );
  const words = [...plan.directives, ...plan.options.sbatchArgs];
  const { except, added } = optionsFor(fix, job, words, answer);
  const detail = [
    'This changes only the new job. For later ones, change it where you set it: in a preset, in Submit with Options or on the command line.',
    ...remarksOn(plan),
  ];
  const action = actionFor(job);
  await answered(confirm(`${action} with ${quoteForShell(added)}?`, detail.join('\n\n'), action));
  const sbatchArgs = [...withoutOptions(plan.options.sbatchArgs, except), ...added];
  // With no version to go back to, the user's own file is the nearest to what ran.
  if (plan.origin && !plan.origin.run) await submitWithChanges(services, plan, sbatchArgs);
  else await submitAsItWas(services, [plan], sbatchArgs);
}

function planFor(workbench: Workbench, cluster: Cluster, job: Job): Promise<Resubmission> {
  return planResubmission(workbench, cluster, familyId(job.id), tasksFor(job), 'current');
}

/** A smaller request comes from a task that completed, and is for the whole array. */
function tasksFor(job: Job): 'all' | 'failed' {
  return isInArray(job.id) && job.state !== 'COMPLETED' ? 'failed' : 'all';
}

function actionFor(job: Job): string {
  return tasksFor(job) === 'all' ? 'Resubmit' : 'Rerun Failed Tasks';
}

function remarksOn({ differences }: Resubmission): string[] {
  return differences.flatMap(({ text, isAboutCode }) => (isAboutCode ? [] : text));
}

function titleOf({ title }: Fix): string {
  return title.replace('…', '');
}

async function answerFor(fix: Fix): Promise<string> {
  if (!fix.question) return '';
  const { prompt, value = '', check } = fix.question;
  return askText(
    { title: titleOf(fix), prompt, value, valueSelection: [value.length, value.length] },
    (text) => (text === '' ? 'Type something, or press Escape.' : check?.(text)),
  );
}

/** The user's own file if there is one, and otherwise the cluster's. */
async function openScript(
  workbench: Workbench,
  cluster: Cluster,
  job: Job,
  origin: Origin | undefined,
): Promise<vscode.TextDocument | undefined> {
  const path = await scriptPathOf(workbench, cluster, job);
  const candidates = [
    origin && vscode.Uri.parse(origin.uri),
    path === undefined ? undefined : await localFileOf(workbench, cluster, path),
    path === undefined ? undefined : remoteUri(cluster.config.name, path),
  ];
  for (const uri of candidates) {
    if (uri && (await statOf(uri))) return vscode.workspace.openTextDocument(uri);
  }
  return undefined;
}
