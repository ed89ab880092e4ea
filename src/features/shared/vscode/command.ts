import * as v from 'valibot';
import type * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { describeIssue, nonEmptyText, text } from '../../../base/validation';
import type { Cluster } from '../../../cluster/cluster';
import { JOB_ID } from '../../../slurm/job';
import type { Features } from '../../editing/vscode/features';
import type { FileServices } from '../../files/vscode/start';
import type { ViewOptions } from '../../jobs/arrangement';
import type { JobDocuments } from '../../jobs/vscode/documents';
import type { LogDocuments } from '../../jobs/vscode/logDocuments';
import type { Workbench } from '../../workbench';

export interface Services {
  readonly workbench: Workbench;
  readonly files: FileServices;
  readonly logs: LogDocuments;
  readonly jobDocuments: JobDocuments;
  readonly jobViewOptions: ViewOptions;
  readonly output: vscode.LogOutputChannel;
  readonly memory: vscode.Memento;
  readonly openJobPage: (cluster: Cluster, id: string) => Promise<void>;
  readonly startLanguages: () => Promise<Features>;
}

export interface Command {
  /** From the palette or a menu: it may ask, and its error is shown. */
  readonly interact: (services: Services, ...args: never[]) => unknown;
  /** With an object as its argument: it asks nothing, and returns plain data or rejects. */
  readonly call?: (services: Services, argument: unknown) => Promise<unknown>;
}

export type Commands = Readonly<Record<`hpc.${string}`, Command>>;

/**
 * A menu stays open when its row leaves the view, and then passes `undefined` for it. This is for
 * commands that would then fail, or do something else, as Attach would start a job.
 */
export function onRow(interact: Command['interact']): Command {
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
export function taking<Entries extends v.ObjectEntries>(
  entries: Entries,
  run: (
    services: Services,
    argument: v.InferOutput<v.StrictObjectSchema<Entries, undefined>> & { cluster: string },
  ) => Promise<unknown>,
): Command['call'] {
  const schema = v.strictObject({ cluster: nonEmptyText, ...entries }, 'must be an object');
  return async (services, argument) => {
    const parsed = v.safeParse(schema, argument);
    if (parsed.success) return run(services, parsed.output as Parameters<typeof run>[1]);
    throw new HpcError('bad-input', `In the argument, ${describeIssue(parsed.issues[0])}.`, {
      nextStep: `This command takes { ${Object.keys(schema.entries).join(', ')} }.`,
    });
  };
}
