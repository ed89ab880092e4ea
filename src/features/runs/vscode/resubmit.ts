// Resubmitting jobs, and the failed tasks of arrays.
import * as vscode from 'vscode';
import { HpcError, hasKind, toHpcError } from '../../../base/errors';
import { distinctBy } from '../../../base/lists';
import { counted, oneLine } from '../../../base/text';
import { quoteForShell } from '../../../remote/quote';
import { leaderId } from '../../../slurm/components';
import type { Target } from '../../jobs/targets';
import type { Services } from '../../shared/vscode/command';
import { rootOf } from '../../shared/vscode/documents';
import { answered, confirm, notify, showError } from '../../shared/vscode/messages';
import { withProgress, withStatusProgress } from '../../shared/vscode/progress';
import { submit, type SubmitResult } from '../../submit/submit';
import { locatedOn } from '../../submit/vscode/places';
import { dialogs } from '../../submit/vscode/questions';
import { submitFile } from '../../submit/vscode/submitFile';
import { checkTrusted, openWorkspaceFile } from '../../submit/vscode/workspaceFiles';
import type { Workbench } from '../../workbench';
import { checkFaithful, planResubmission, type Resubmission, type Tasks } from '../resubmit';

const MAX_SHOWN_PLANS = 6;
const MAX_SHOWN_LENGTH = 500;

const SAME_CODE = 'Same Code';
const TODAYS_CODE = "Today's Code";

export async function runAgain(
  services: Services,
  jobs: readonly Target[],
  tasks: Tasks,
): Promise<void> {
  const { workbench } = services;
  // Any component of a heterogeneous job submits the whole of it.
  const targets = distinctBy(jobs, ({ cluster, id }) => `${leaderId(id)} ${cluster.config.name}`);
  const plans = await withStatusProgress(
    'Looking up how the jobs were submitted',
    eachOf(services, targets, ({ cluster, id }) => planResubmission(workbench, cluster, id, tasks)),
  );
  if (plans.length === 0) return;
  const subject = plans.length === 1 ? `job ${plans[0]?.id ?? ''}` : counted(plans.length, 'job');
  const question =
    tasks === 'all' ? `Resubmit ${subject}?` : `Rerun the failed tasks of ${subject}?`;
  const { note, choices } = choicesFor(plans);
  const choice = await answered(
    confirm(question, `${describePlans(plans)}\n\n${note}`, ...choices),
  );
  if (choice !== TODAYS_CODE) await submitAsItWas(services, plans);
  else await eachOf(services, plans, (plan) => submitWithChanges(services, plan));
}

/** `sbatchArgs` take the place of those that the jobs had. */
export async function submitAsItWas(
  services: Services,
  plans: readonly Resubmission[],
  sbatchArgs?: readonly string[],
): Promise<void> {
  const submitted = await withProgress('Submitting', (progress) =>
    eachOf(services, plans, async ({ id, cluster, origin, options, submit }) => {
      const { jobId, warnings, notes } = await submit({
        ...progress,
        sbatchArgs: sbatchArgs ?? options.sbatchArgs,
        questions: origin && dialogs(cluster, vscode.Uri.parse(origin.folderUri)),
      });
      return [`Resubmitted ${id} as job ${jobId}.`, ...notes, warnings].join(' ').trim();
    }),
  );
  if (submitted.length > 0) notify('Information', submitted.join(' '));
}

/** Only a job with a recorded version can be promised the same code. */
function choicesFor(plans: readonly Resubmission[]): { note: string; choices: string[] } {
  const today = plans.every(({ origin }) => origin) ? [TODAYS_CODE] : [];
  return plans.every(({ origin }) => origin?.run)
    ? {
        note: `"${SAME_CODE}" runs the project as it was at the first submit, uncommitted edits included. Either way, it starts from what the first run left, and may write over that.`,
        choices: [SAME_CODE, ...today],
      }
    : {
        note: 'A job whose code was not recorded runs the files that are on the cluster now.',
        choices: ['Submit', ...today],
      };
}

/** Submits the user's own file as it is now, with the options and arguments that the job had. */
export async function submitWithChanges(
  services: Services,
  plan: Resubmission,
  sbatchArgs = plan.options.sbatchArgs,
): Promise<void> {
  const { cluster, origin, options } = plan;
  if (!origin) return;
  checkProjectIsOpen(plan);
  const again = { cluster, options: { ...options, sbatchArgs } };
  await submitFile(services, vscode.Uri.parse(origin.uri), false, again);
}

export interface ResubmitRequest {
  readonly cluster: string;
  readonly jobId: string;
  readonly only?: 'failed';
  readonly code?: 'same' | 'current';
}

/** For a caller who can't be asked. */
export async function resubmitUnattended(
  workbench: Workbench,
  { cluster: name, jobId, only, code = 'same' }: ResubmitRequest,
): Promise<SubmitResult> {
  const cluster = workbench.clusters.get(name);
  const again = await planResubmission(workbench, cluster, jobId, only ?? 'all', code);
  checkFaithful(again, code);
  if (code === 'same' || !again.origin) return again.submit();
  checkTrusted();
  checkProjectIsOpen(again);
  const file = await openWorkspaceFile(vscode.Uri.parse(again.origin.uri));
  return submit(workbench, cluster, await locatedOn(workbench, cluster, file), again.options);
}

/** In a window that doesn't have its project open, a script would be sent alone. */
function checkProjectIsOpen({ id, origin }: Resubmission): void {
  if (!origin || origin.run?.isInPlace) return;
  const { root } = rootOf(vscode.Uri.parse(origin.uri));
  if (
    root.toString() === origin.folderUri &&
    (vscode.workspace.getWorkspaceFolder(root) ?? (!origin.run || origin.run.isAlone))
  )
    return;
  const { path } = vscode.Uri.parse(origin.folderUri);
  throw new HpcError(
    'bad-input',
    `Job ${id} came from ${path}, which is not open in this window.`,
    {
      nextStep: 'Open that folder, or resubmit with the same code.',
    },
  );
}

/** One after another, to spare the scheduler. Those that fail are reported together. */
async function eachOf<T extends Pick<Target, 'id'>, U>(
  services: Services,
  items: readonly T[],
  work: (item: T) => Promise<U>,
): Promise<U[]> {
  const results: U[] = [];
  const failures: { id: string; error: HpcError }[] = [];
  for (const item of items) {
    try {
      results.push(await work(item));
    } catch (error) {
      failures.push({ id: item.id, error: toHpcError(error) });
      // With any other error, the rest would fail alike or prompt again.
      if (!hasKind(error, 'bad-input', 'submit-rejected')) break;
    }
  }
  const [first] = failures;
  if (first && (items.length === 1 || first.error.kind === 'cancelled')) throw first.error;
  if (first) {
    const summary = `${counted(items.length - results.length, 'job')} could not be resubmitted.`;
    const lines = failures.map(({ id, error }) => `${id}: ${error.summary} ${error.stderr ?? ''}`);
    const details = { stderr: lines.join('\n'), nextStep: first.error.nextStep };
    showError(new HpcError('submit-rejected', summary, details), services);
  }
  return results;
}

function describePlans(plans: readonly Resubmission[]): string {
  const lines = plans.slice(0, MAX_SHOWN_PLANS).map((plan) => {
    const { differences, cautions } = plan;
    const line = oneLine(quoteForShell(['sbatch', ...plan.line]));
    const shown = line.length > MAX_SHOWN_LENGTH ? `${line.slice(0, MAX_SHOWN_LENGTH)}…` : line;
    return [shown, ...differences.map(({ text }) => text), ...cautions].join('\n');
  });
  const rest = plans.slice(MAX_SHOWN_PLANS).map(({ id }) => id);
  return [...lines, ...(rest.length > 0 ? [`and ${rest.join(', ')}`] : [])].join('\n\n');
}
