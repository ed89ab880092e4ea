// What a submit asks and tells: with nobody there, and with a user.
import { posix } from 'node:path';
import { cancelled, hasKind } from '../../base/errors';
import { counted, firstFew } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { describeGap, requireConsent } from '../../cluster/loginGap';
import type { LoginGap } from '../../remote/heldShell/protocol';
import { unattended as unattendedSend, type Questions } from '../runs/project/questions';
import { sendQuestions, type ProjectViews } from '../runs/sendQuestions';
import { answered, type Dialogs, type Progress } from '../shared/dialogs';
import { listAccounts } from '../shared/pickers';
import { RememberedChoices, type Choices } from './choices';
import type { Form } from './optionQuestions';
import type { JobOptions } from './options';
import { chooseOptions } from './optionsMenu';
import type { Settled, Submitted } from './submitter';
import { uriOf, type Script, type ScriptError, type WorkspaceFile } from './workspaceFile';

const MAX_SHOWN_ERRORS = 5;

type Ready = NonNullable<Choices['ready']>;

/** Throwing stops the submit. */
export interface SubmitQuestions extends Questions {
  goOnDespiteErrors(errors: readonly ScriptError[]): Promise<void>;
  /** For a login that lacks what a terminal's has. */
  goOnDespiteGap(gap: LoginGap): Promise<void>;
  /** Options to go under those that the caller has `given`. */
  options(script: Script, given: JobOptions): Promise<JobOptions>;
  /** For a job that Slurm has refused for lack of one. Undefined leaves it refused. */
  account(): Promise<string | undefined>;
  withProgress<T>(work: (progress: Progress) => Promise<T>): Promise<T>;
  announce(job: Submitted, notes: readonly string[]): void;
}

/** The answers for a caller who can't be asked. Slurm alone judges the script. */
export function unattended(cluster: Cluster): SubmitQuestions {
  return {
    ...unattendedSend(cluster),
    goOnDespiteErrors: () => Promise.resolve(),
    goOnDespiteGap: (gap) => requireConsent(cluster, gap),
    options: () => Promise.resolve({}),
    account: () => Promise.resolve(undefined),
    withProgress: (work) => work({}),
    announce: () => undefined,
  };
}

/** What a host opens when the user wants a closer look. */
export interface ScriptViews extends ProjectViews {
  showLine(line: number): PromiseLike<unknown>;
  openLog(jobId: string): unknown;
}

export interface User extends Omit<Form, 'cluster' | 'script'> {
  readonly views: ScriptViews;
}

/** Puts the questions about one file to a user, with the menu of options if `showsMenu`. */
export function askUser(
  user: User,
  cluster: Cluster,
  file: WorkspaceFile,
  showsMenu = false,
): SubmitQuestions {
  const { dialogs, views } = user;
  const { name } = cluster.config;
  const { path } = file;
  const last = new RememberedChoices(user.memory, name, uriOf(file));
  const hadReadyChoice = last.get().ready !== undefined;
  async function editReadyChoice(edit: (ready: Ready) => Ready | undefined): Promise<void> {
    const { ready, ...rest } = last.get();
    if (ready) await last.set({ ...rest, ready: edit(ready) });
  }
  return {
    ...sendQuestions(dialogs, views, cluster),

    async goOnDespiteErrors(errors) {
      const question = `${posix.basename(path)} has ${counted(errors.length, 'error')}.`;
      const lines = errors.map(({ line, message }) => `Line ${line}: ${message}`);
      const detail = firstFew(lines, MAX_SHOWN_ERRORS).join('\n\n');
      const choice = await answered(
        dialogs.confirm(question, detail, 'Go to Error', 'Submit Anyway'),
      );
      if (choice === 'Submit Anyway') return;
      await views.showLine(errors[0]?.line ?? 1);
      throw cancelled();
    },

    goOnDespiteGap: askDespiteGap(dialogs, cluster),

    options: (script, given) => chooseOptions({ ...user, cluster, script }, given, showsMenu),

    async account() {
      const accounts = await listAccounts(cluster);
      if (accounts.length === 0) return undefined;
      const account = await dialogs.choose(
        'Which account pays?',
        'Slurm wants one. An #SBATCH --account line spares this question.',
        accounts.map((account) => ({ label: account, value: account })),
      );
      await editReadyChoice((ready) => ({
        ...ready,
        sbatchArgs: [...ready.sbatchArgs, `--account=${account}`],
      }));
      return account;
    },

    withProgress: (work) =>
      dialogs.withProgress(`Submitting ${path} to ${name}`, work).catch(async (error: unknown) => {
        // A ready choice that has never worked is not held against the user.
        if (
          !hadReadyChoice &&
          !hasKind(error, 'cancelled') &&
          !hasKind(error, 'submit-unconfirmed')
        )
          await editReadyChoice(() => undefined);
        throw error;
      }),

    announce({ jobId, warnings }, notes) {
      const message = [`Submitted ${path} to ${name} as job ${jobId}.`, ...notes, warnings];
      dialogs.notify(warnings ? 'Warning' : 'Information', message.join(' ').trim(), {
        'Open Log': () => views.openLog(jobId),
      });
    },
  };
}

export function askDespiteGap(
  dialogs: Dialogs,
  cluster: Cluster,
): SubmitQuestions['goOnDespiteGap'] {
  const ask = (gap: LoginGap): Promise<unknown> => {
    const { summary, nextStep } = describeGap(gap);
    const detail = `${summary}\n\n${nextStep} If you go on, later jobs on this cluster do too.`;
    return answered(dialogs.confirm('Submit without all your settings?', detail, 'Submit Anyway'));
  };
  return (gap) => requireConsent(cluster, gap, ask);
}

/** Tells what came of a submit that had to be left unconfirmed. */
export function announceSettled({ notify }: Dialogs, { cluster, script, outcome }: Settled): void {
  const subject = `The unconfirmed submission of ${posix.basename(script)} to ${cluster.config.name}`;
  if (outcome.kind === 'submitted') {
    const { jobId, warnings } = outcome;
    notify(
      warnings ? 'Warning' : 'Information',
      `${subject} went through as job ${jobId}. ${warnings}`.trim(),
    );
  } else if (outcome.kind === 'unknown') {
    notify(
      'Warning',
      `${subject} is not in the queue, but it may have run. Look for it with sacct.`,
    );
  } else {
    const advice = outcome.kind === 'rejected' ? outcome.error.message : 'Submit it again.';
    notify('Warning', `${subject} made no job. ${advice}`);
  }
}
