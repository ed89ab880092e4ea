import * as v from 'valibot';
import type * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { describeIssue, nonEmptyText, text } from '../../../base/validation';
import { JOB_ID } from '../../../slurm/job';
import type { SetupContext } from '../../setup/operations';

/** What every command gets. `Needs` is the part of the workbench that its feature uses. */
export interface Services<Needs> {
  /** Any command may have to add a first cluster. */
  readonly workbench: Needs & SetupContext;
  readonly output: vscode.LogOutputChannel;
  readonly memory: vscode.Memento;
}

export interface Command<S> {
  /** From the palette or a menu: it may ask, and its error is shown. */
  readonly interact: (services: S, ...args: never[]) => unknown;
  /** With an object as its argument: it asks nothing, and returns plain data or rejects. */
  readonly call?: (services: S, argument: unknown) => Promise<unknown>;
}

export type Commands<S> = Readonly<Record<`hpc.${string}`, Command<S>>>;

/**
 * A menu stays open when its row leaves the view, and then passes `undefined` for it. This is for
 * commands that would then fail, or do something else, as Attach would start a job.
 */
export function onRow<S>(interact: Command<S>['interact']): Command<S> {
  return {
    interact(services, ...args) {
      const [row]: unknown[] = args;
      if (args.length === 0 || row !== undefined) return interact(services, ...args);
      throw new HpcError('bad-input', 'That row is no longer in the list.', {
        nextStep: 'Nothing was done. Choose another row.',
      });
    },
  };
}

const JOB_ID_HINT = 'must be a job id such as "123" or "123_4"';

export const jobId = v.pipe(
  v.union([v.string(), v.number()], JOB_ID_HINT),
  v.transform(String),
  v.regex(JOB_ID, JOB_ID_HINT),
);

export const words = v.array(text, 'must be a list of strings');

/** The `call` of a command whose argument has `cluster` and these other keys. */
export function taking<S, Entries extends v.ObjectEntries>(
  entries: Entries,
  run: (
    services: S,
    argument: v.InferOutput<v.StrictObjectSchema<Entries, undefined>> & { cluster: string },
  ) => Promise<unknown>,
): Command<S>['call'] {
  const schema = v.strictObject({ cluster: nonEmptyText, ...entries }, 'must be an object');
  return async (services, argument) => {
    const parsed = v.safeParse(schema, argument);
    if (parsed.success) return run(services, parsed.output as Parameters<typeof run>[1]);
    throw new HpcError('bad-input', `In the argument, ${describeIssue(parsed.issues[0])}.`, {
      nextStep: `This command takes { ${Object.keys(schema.entries).join(', ')} }.`,
    });
  };
}
