// Commands that have to run in order, at the price of one round trip.
import { randomUUID } from 'node:crypto';
import { commandError, labelOf, script, type Output, type RemoteCommand } from './command';
import sequenceScript from './sequence.sh';

export interface Step<T = unknown> extends RemoteCommand<T> {
  readonly isOptional?: boolean;
}

type Results<Steps extends readonly Step[]> = {
  [Index in keyof Steps]: Steps[Index] extends Step<infer T> ? T : never;
};

/** Its failure stops nothing, and gives no result. */
export function optional<T>(command: RemoteCommand<T>): Step<T | undefined> {
  return {
    ...command,
    isOptional: true,
    parse: (output) => (output.exitCode === 0 ? command.parse(output) : undefined),
  };
}

/**
 * Runs each step once the one before has succeeded, and fails as the failed one would alone. The
 * steps must be safe to send twice as a whole, and Slurm's must be routed already.
 */
export function sequence<const Steps extends readonly Step[]>(
  steps: Steps,
): RemoteCommand<Results<Steps>> {
  const mark = randomUUID();
  const inputs = steps.flatMap(({ stdin }) => (stdin?.length ? [stdin] : []));
  const lastFed = steps.findLastIndex(({ stdin }) => stdin?.length);
  const args = steps.flatMap(({ isOptional, prelude = '', stdin, argv }, index) => [
    isOptional ? 'optional' : 'needed',
    prelude,
    // With no process of ours in between, a step that outlives a stop keeps its input.
    index === lastFed ? 'rest' : String(stdin?.length ?? 0),
    String(argv.length),
    ...argv,
  ]);
  const timeouts = steps.flatMap(({ timeoutMs }) => timeoutMs ?? []);
  return {
    ...script('sequence', sequenceScript, [mark, ...args]),
    label: steps.map(labelOf).join('; '),
    stdin: Buffer.concat(inputs),
    timeoutMs: timeouts[0] && Math.max(...timeouts),
    encoding: steps.some(({ encoding }) => encoding === 'zip') ? 'zip' : undefined,
    parse: (output) => parseEach(steps, split(output.stdout, mark), output) as Results<Steps>,
  };
}

/** A sequence that gives only the results of its `last` steps. */
export function after<const Steps extends readonly Step[]>(
  first: readonly Step[],
  last: Steps,
): RemoteCommand<Results<Steps>> {
  const all = sequence([...first, ...last] as Step[]);
  return { ...all, parse: (output) => all.parse(output).slice(first.length) as Results<Steps> };
}

/** What the steps of a sequence have printed themselves. */
export function withoutMarks(printed: string): string {
  return printed.replace(/([\da-f-]{36})\d+\1/g, '');
}

function parseEach(steps: readonly Step[], parts: readonly Buffer[], whole: Output): unknown[] {
  return steps.map((step, index) => {
    const [stdout, status] = parts.slice(2 * index);
    if (!stdout || !status) {
      const failure = { summary: 'A command on the cluster broke off.', nextStep: 'Try again.' };
      throw commandError(whole, failure);
    }
    const exitCode = Number(String(status));
    return step.parse({ command: labelOf(step), exitCode, stdout, stderr: whole.stderr });
  });
}

/** What comes before each mark. */
function split(data: Buffer, mark: string): Buffer[] {
  const parts: Buffer[] = [];
  for (let start = 0, end; (end = data.indexOf(mark, start)) >= 0; start = end + mark.length)
    parts.push(data.subarray(start, end));
  return parts;
}
