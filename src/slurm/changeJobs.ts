import { commandError, script, type RemoteCommand } from '../ssh/command';
import { quoteForShell } from '../ssh/quote';
import { asSlurmTakesIt } from './arrays';
import eachJobScript from './eachJob.sh';
import { once, parseReceipt } from './once';
import { slurmOutput } from './query';

export type Change =
  | { readonly kind: 'hold' | 'release' | 'requeue' }
  | { readonly kind: 'time'; readonly minutes: number }
  | { readonly kind: 'signal'; readonly signal: string; readonly to: 'steps' | 'batch' | 'full' };

export interface Refusal {
  readonly jobId: string;
  readonly words: string;
}

const CHANGE_TIMEOUT_MS = 280_000;

function commandFor(change: Change): string[] {
  switch (change.kind) {
    case 'hold':
      // A plain hold by an operator could be released only by an operator.
      return ['scontrol', 'uhold', '{}'];
    case 'release':
    case 'requeue':
      return ['scontrol', change.kind, '{}'];
    case 'time': {
      const limit = Number.isFinite(change.minutes) ? change.minutes : 'UNLIMITED';
      return ['scontrol', 'update', 'JobId={}', `TimeLimit=${limit}`];
    }
    case 'signal': {
      const target = change.to === 'steps' ? [] : [`--${change.to}`];
      // Without --verbose, scancel keeps some refusals to itself.
      return ['scancel', '--verbose', `--signal=${change.signal}`, ...target, '{}'];
    }
  }
}

/** A signal or a requeue must not happen twice, so those need a `receipt`, as sbatch does. */
export function changeJobs(
  change: Change,
  jobIds: readonly string[],
  receipt?: string,
): RemoteCommand<Refusal[]> {
  const words = commandFor(change);
  const ids = jobIds.map(asSlurmTakesIt);
  const each = script('each-job', eachJobScript, [String(words.length), ...words, ...ids]);
  return {
    ...(receipt === undefined ? each : once(receipt, each.argv)),
    label: quoteForShell(words).replace('{}', ids.join()),
    timeoutMs: CHANGE_TIMEOUT_MS,
    parse(output) {
      const printed = slurmOutput(output, 'The jobs could not be changed.');
      if (receipt === undefined) return toRefusals(printed.split('\n'));
      const { state, lines } = parseReceipt(printed);
      if (state !== '0') throw commandError(output, state === 'unwritable' ? NO_ROOM : UNCONFIRMED);
      return toRefusals(lines);
    },
  };
}

const NO_ROOM = {
  summary: "Can't write in your home folder on the cluster, so nothing was changed.",
  nextStep: 'Check that your quota has room.',
};

const UNCONFIRMED = {
  summary: 'It is not known whether Slurm made the change.',
  nextStep: 'Look at the jobs before you try again.',
};

function toRefusals(lines: readonly string[]): Refusal[] {
  return lines.filter(Boolean).map(toRefusal);
}

function toRefusal(line: string): Refusal {
  const [, jobId = '', answer = ''] = /^(\S+) (.*)/.exec(line) ?? [];
  const lines = answer.split('\t');
  const cause = lines.find((text) => text.startsWith('scancel: error')) ?? lines[0] ?? '';
  return { jobId, words: cause.replace(/^.*: | for job \S+$/g, '') || 'No reason was given' };
}
