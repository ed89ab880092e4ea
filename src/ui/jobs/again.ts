// Resubmitting jobs, and the failed tasks of arrays.
import * as vscode from 'vscode';
import { HpcError, hasKind, toHpcError } from '../../base/errors';
import { distinctBy } from '../../base/lists';
import { counted, oneLine } from '../../base/text';
import { isInArray } from '../../slurm/arrays';
import { leaderId } from '../../slurm/components';
import { hasFailed, type Job } from '../../slurm/job';
import { quoteForShell } from '../../ssh/quote';
import { optionsOf, planResubmit, resubmit, type Plan } from '../../workflows/jobs/resubmit';
import type { Command, Services } from '../commands/command';
import { answered, confirm, notify, showError } from '../messages';
import { withStatusProgress } from '../progress';
import { submitFile } from '../submit/submitFile';
import type { Row } from '../views/row';
import { chooseTargets, type Target } from './targets';

const MAX_SHOWN_PLANS = 6;
const MAX_SHOWN_LENGTH = 500;

const SEND_CHANGES = 'Send Changes and Submit';
const AS_IT_WAS = 'Submit Unchanged';

const WISHES = {
  all: { title: 'Resubmit Jobs', fits: (job: Job) => job.logPattern !== null },
  failed: { title: 'Rerun Failed Tasks', fits: (job: Job) => isInArray(job.id) && hasFailed(job) },
};

export function runAgain(tasks: 'all' | 'failed'): Command['interact'] {
  return async (services: Services, row?: Row, selection?: Row[]) => {
    const { workbench } = services;
    // Any component of a heterogeneous job submits the whole of it.
    const targets = distinctBy(
      await chooseTargets(workbench, WISHES[tasks], row, selection),
      ({ cluster, id }) => `${leaderId(id)} ${cluster.config.name}`,
    );
    const plans = await withStatusProgress(
      'Looking up how the jobs were submitted',
      eachOf(services, targets, ({ cluster, id }) => planResubmit(workbench, cluster, id, tasks)),
    );
    if (plans.length === 0) return;
    const subject = plans.length === 1 ? `job ${plans[0]?.id ?? ''}` : counted(plans.length, 'job');
    const question =
      tasks === 'all' ? `Resubmit ${subject}?` : `Rerun the failed tasks of ${subject}?`;
    const canSend = plans.every(({ origin }) => origin !== undefined);
    const choices = canSend ? [SEND_CHANGES, AS_IT_WAS] : ['Submit'];
    const note = canSend
      ? `"${AS_IT_WAS}" runs the files that are on the cluster.`
      : 'This runs the files that are on the cluster now.';
    const choice = await answered(
      confirm(question, `${describePlans(plans)}\n\n${note}`, ...choices),
    );
    if (choice === SEND_CHANGES) {
      await eachOf(services, plans, (plan) => submitWithChanges(services, plan));
      return;
    }

    const submitted = await withStatusProgress(
      'Submitting',
      eachOf(services, plans, async (plan) => {
        const { jobId, warnings } = await resubmit(workbench, plan);
        return `Resubmitted ${plan.id} as job ${jobId}. ${warnings}`.trim();
      }),
    );
    if (submitted.length > 0) notify('Information', submitted.join(' '));
  };
}

/** Submits the user's own file as it is now, with the options and arguments that the job had. */
export async function submitWithChanges(
  services: Services,
  plan: Plan,
  except?: readonly string[],
  added: readonly string[] = [],
): Promise<void> {
  if (!plan.origin) return;
  const again = { cluster: plan.cluster, options: optionsOf(plan, except, added) };
  await submitFile(services, vscode.Uri.parse(plan.origin.uri), false, again);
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

function describePlans(plans: readonly Plan[]): string {
  const lines = plans.slice(0, MAX_SHOWN_PLANS).map((plan) => {
    const { sbatchArgs, script, args, differences, cautions } = plan;
    const line = oneLine(quoteForShell(['sbatch', ...sbatchArgs, script, ...args]));
    const shown = line.length > MAX_SHOWN_LENGTH ? `${line.slice(0, MAX_SHOWN_LENGTH)}…` : line;
    return [shown, ...differences.map(({ text }) => text), ...cautions].join('\n');
  });
  const rest = plans.slice(MAX_SHOWN_PLANS).map(({ id }) => id);
  return [...lines, ...(rest.length > 0 ? [`and ${rest.join(', ')}`] : [])].join('\n\n');
}
