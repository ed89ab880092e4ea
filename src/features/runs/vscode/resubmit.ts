// Resubmitting jobs, and the failed tasks of arrays.
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Origin } from '../../jobs/records';
import { dialogs } from '../../shared/vscode/dialogs';
import { rootOf } from '../../shared/vscode/documents';
import { showError } from '../../shared/vscode/messages';
import { announceUnattended } from '../../submit/vscode/commands';
import { openOn, type WorkspaceContext } from '../../submit/vscode/places';
import { projectViews } from '../../submit/vscode/sendProject';
import { askInEditor, type SubmitServices } from '../../submit/vscode/submitFile';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';
import type { RunContext } from '../context';
import { resubmitJobs } from '../operations';
import { resubmitQuestions } from '../questions';
import {
  submitSameCode,
  submitTodaysCode,
  type OpenScript,
  type Resubmission,
  type ResubmitQuestions,
  type Resubmitted,
  type ResubmitRequest,
  type Tasks,
  type WhichCode,
} from '../resubmit';

export async function runAgain(
  services: SubmitServices,
  jobs: ResubmitRequest['jobs'],
  tasks: Tasks,
): Promise<void> {
  const { workbench } = services;
  await resubmitJobs(workbench, { jobs, tasks }, scriptOpener(workbench), questionsFor(services));
}

/** For a caller who can't be asked. */
export function resubmitUnattended(
  context: RunContext & WorkspaceContext,
  argument: { cluster: string; jobId: string; only?: 'failed'; code?: WhichCode },
): Promise<{ jobId: string; folder: string }> {
  const { cluster, jobId, only, code } = argument;
  const jobs = [{ cluster: context.clusters.get(cluster), id: jobId }];
  const resubmitting = resubmitJobs(
    context,
    { jobs, tasks: only ?? 'all', code },
    scriptOpener(context),
  );
  // One job either fails or gives one result.
  const job = resubmitting.then(([one]) => one as Resubmitted);
  return announceUnattended(`Resubmitting job ${jobId}`, job);
}

type SubmitPlan = (plan: Resubmission, sbatchArgs?: readonly string[]) => Promise<unknown>;

/** For a plan that the user has agreed to. `sbatchArgs` take the place of those that its job had. */
export function planSubmitters(
  services: SubmitServices,
): Record<'submitSameCode' | 'submitTodaysCode', SubmitPlan> {
  const { workbench } = services;
  const [open, questions] = [scriptOpener(workbench), questionsFor(services)];
  return {
    submitSameCode: (plan, args) => submitSameCode([plan], questions, args),
    submitTodaysCode: (plan, args) => submitTodaysCode(workbench, plan, open, questions, args),
  };
}

function questionsFor(services: SubmitServices): ResubmitQuestions {
  return {
    ...resubmitQuestions(dialogs, (cluster, uri) => projectViews(cluster, vscode.Uri.parse(uri))),
    aboutFile: (cluster, file) => askInEditor(services, cluster, file),
    showFailure: (error) => showError(error, services),
  };
}

function scriptOpener(context: WorkspaceContext): OpenScript {
  return ({ id, cluster }, origin) => {
    checkTrusted();
    checkProjectIsOpen(id, origin);
    return openOn(context, cluster, vscode.Uri.parse(origin.uri));
  };
}

/** In a window that doesn't have its project open, a script would be sent alone. */
function checkProjectIsOpen(id: string, { uri, folderUri, run }: Origin): void {
  if (run?.isInPlace) return;
  const { root } = rootOf(vscode.Uri.parse(uri));
  const isWhole = vscode.workspace.getWorkspaceFolder(root) ?? (!run || run.isAlone);
  if (root.toString() === folderUri && isWhole) return;
  const summary = `Job ${id} came from ${vscode.Uri.parse(folderUri).path}, which is not open in this window.`;
  throw new HpcError('bad-input', summary, {
    nextStep: 'Open that folder, or resubmit with the same code.',
  });
}
