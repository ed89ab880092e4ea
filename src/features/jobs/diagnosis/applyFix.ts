// What a fix's button does: it edits the job's script, or else gives a new job other options.
import { posix } from 'node:path';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { LANGUAGES } from '../../../languages';
import { HPC_TOML } from '../../../languages/hpcToml/schema';
import type { Edit } from '../../../languages/sbatch/edit';
import { quoteForShell } from '../../../remote/quote';
import { familyId, isInArray } from '../../../slurm/arrays';
import type { Job } from '../../../slurm/job';
import type { RunContext } from '../../runs/context';
import { isShellScript } from '../../runs/project/content';
import { planResubmission, type Resubmission } from '../../runs/resubmit';
import { answered, type Dialogs } from '../../shared/dialogs';
import { scriptOf, scriptPathOf } from '../inspect';
import { commandLineOf, recordOf } from '../origins';
import { withoutOptions } from '../submitLine';
import { editsFor, type Fix } from './fixes';
import { canBeOptions, isOverridden, optionsFor } from './fixOptions';

export interface FixRequest {
  readonly cluster: Cluster;
  readonly job: Job;
  readonly fix: Fix;
}

/** A script as the host holds it, with its unsaved edits. */
export interface EditableScript {
  readonly path: string;
  /** Whether it is the very file that the user submitted. */
  readonly isOrigin: boolean;
  /** Whether the host takes it for a shell script, whatever its first line says. */
  readonly isShell: boolean;
  text(): string;
  show(): Promise<void>;
  /** Leaves saving to the user. */
  edit(edits: readonly [Edit, ...Edit[]]): Promise<void>;
}

/** What only a host can do. */
export interface FixHost {
  /** The user's own file if there is one, and otherwise the cluster's. */
  open(
    originUri: string | undefined,
    path: string | undefined,
  ): Promise<EditableScript | undefined>;
  openUntitled(text: string): Promise<EditableScript>;
  submitSameCode(plan: Resubmission, sbatchArgs: readonly string[]): Promise<unknown>;
  submitTodaysCode(plan: Resubmission, sbatchArgs?: readonly string[]): Promise<unknown>;
  /** For a button's work, which no command waits for. */
  showingErrors(work: Promise<unknown>): Promise<unknown>;
}

export async function applyFix(
  context: RunContext,
  request: FixRequest,
  host: FixHost,
  dialogs: Dialogs,
): Promise<void> {
  const { cluster, job, fix } = request;
  await cluster.connect();
  const origin = (await recordOf(context, cluster, job))?.origin;
  const run = origin?.run?.request.namedRun;
  if (run && fix.command && !canBeOptions(fix)) {
    throw new HpcError('bad-input', `Job ${job.id} is the run ${run.name} of ${HPC_TOML}.`, {
      nextStep: 'Change its "environment" or its "setup" there, and run it again.',
    });
  }
  const file = await host.open(origin?.uri, await scriptPathOf(context, cluster, job));
  const { sbatchArgs = [] } = (await commandLineOf(context, cluster, job)) ?? {};
  const isShell = !file || file.isShell || isShellScript(Buffer.from(file.text()));
  // A directive would turn a file that runs with a preset into a batch script, which has none.
  const takesDirectives = file && (!origin || LANGUAGES.sbatch.recognises(file.path, file.text()));
  if (fix.options ? !takesDirectives || isOverridden(fix, sbatchArgs) : fix.command && !isShell)
    return changeOptions(context, request, host, dialogs);
  const script = file ?? (await host.openUntitled(await scriptOf(context, cluster, job.id)));
  const name = posix.basename(script.path);
  await script.show();
  const answer = await answerFor(fix, dialogs);
  const [first, ...others] = editsFor(fix, job, script.text(), answer);
  if (!first) {
    throw new HpcError('bad-input', `${name} has nothing to change for "${titleOf(fix)}".`, {
      nextStep: 'It may be done already, or be set in another file or in a preset.',
    });
  }
  await script.edit([first, ...others]);

  const submit = async (): Promise<void> => {
    const plan = await planFor(context, request);
    const remarks = remarksOn(plan);
    if (remarks[0]) await answered(dialogs.confirm('Submit it?', remarks.join('\n'), 'Submit'));
    await host.submitTodaysCode(plan);
  };
  dialogs.notify(
    'Information',
    `Edited ${name}. It is not saved yet.`,
    script.isOrigin ? { [`Save and ${actionFor(job)}`]: () => host.showingErrors(submit()) } : {},
  );
}

/** For what the script did not decide. */
async function changeOptions(
  context: RunContext,
  request: FixRequest,
  host: FixHost,
  dialogs: Dialogs,
): Promise<void> {
  const { job, fix } = request;
  if (!canBeOptions(fix)) {
    const summary = `Job ${job.id} ran no shell script, which could load anything.`;
    throw new HpcError('bad-input', summary, {
      nextStep: 'Set its environment in a preset, and submit it again.',
      action: 'editPresets',
    });
  }
  const answer = await answerFor(fix, dialogs);
  const plan = await dialogs.withStatusProgress(
    'Looking up how the job was submitted',
    planFor(context, request),
  );
  const words = [...plan.directives, ...plan.options.sbatchArgs];
  const { except, added } = optionsFor(fix, job, words, answer);
  const detail = [
    `${titleOf(fix)} (${quoteForShell(added)}).`,
    `This changes only the new job. For later ones, change it ${plan.options.namedRun ? `in ${HPC_TOML}` : 'where you set it: in a preset, in Submit with Options or on the command line'}.`,
    ...remarksOn(plan),
  ];
  const action = actionFor(job);
  const question = `${action} with this change?`;
  await answered(dialogs.confirm(question, detail.join('\n\n'), action));
  const sbatchArgs = [...withoutOptions(plan.options.sbatchArgs, except), ...added];
  // With no version to go back to, the user's own file is the nearest to what ran.
  if (plan.origin && !plan.origin.run) await host.submitTodaysCode(plan, sbatchArgs);
  else await host.submitSameCode(plan, sbatchArgs);
}

function planFor(context: RunContext, { cluster, job }: FixRequest): Promise<Resubmission> {
  return planResubmission(context, cluster, familyId(job.id), tasksFor(job), 'current');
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

async function answerFor(fix: Fix, { askText }: Dialogs): Promise<string> {
  if (!fix.question) return '';
  const { prompt, value = '', check } = fix.question;
  return askText(
    { title: titleOf(fix), prompt, value, valueSelection: [value.length, value.length] },
    (text) => (text === '' ? 'Type something, or press Escape.' : check?.(text)),
  );
}
