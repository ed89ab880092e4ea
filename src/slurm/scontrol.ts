import { script, stdoutOf, type RemoteCommand } from '../ssh/command';
import { quoteForShell } from '../ssh/quote';
import { asSlurmTakesIt } from './arrays';
import eachJobScript from './eachJob.sh';
import onceScript from './once.sh';
import { slurmOutput, slurmRequest } from './query';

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
    ...(receipt === undefined ? each : script('once', onceScript, [receipt, '/', ...each.argv])),
    label: quoteForShell(words).replace('{}', ids.join()),
    timeoutMs: CHANGE_TIMEOUT_MS,
    parse(output) {
      const lines = slurmOutput(output, 'The jobs could not be changed.').split('\n');
      const state = receipt === undefined ? '0' : lines.shift()?.split(' ')[0];
      if (state !== '0') {
        stdoutOf({ ...output, exitCode: 1 }, state === 'unwritable' ? NO_ROOM : UNCONFIRMED);
      }
      return lines.filter(Boolean).map(toRefusal);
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

function toRefusal(line: string): Refusal {
  const [, jobId = '', answer = ''] = /^(\S+) (.*)/.exec(line) ?? [];
  const lines = answer.split('\t');
  const cause = lines.find((text) => text.startsWith('scancel: error')) ?? lines[0] ?? '';
  return { jobId, words: cause.replace(/^.*: | for job \S+$/g, '') || 'No reason was given' };
}

/** Undefined once the controller has forgotten the job. */
export function showJob(jobId: string): RemoteCommand<string | undefined> {
  const argv = ['scontrol', '--details', 'show', 'job', jobId];
  return {
    ...slurmRequest(['env', '-u', 'SLURM_TIME_FORMAT', ...argv], argv.join(' ')),
    parse: (output) =>
      output.stderr.includes('Invalid job id')
        ? undefined
        : slurmOutput(output, 'scontrol failed.'),
  };
}

/** The script as it was submitted. Undefined once the controller has forgotten the job. */
export function batchScript(jobId: string): RemoteCommand<string | undefined> {
  const argv = ['scontrol', 'write', 'batch_script', jobId, '-'];
  return {
    ...slurmRequest(argv, argv.join(' ')),
    parse: ({ stdout }) => (stdout.toString().startsWith('#!') ? stdout.toString() : undefined),
  };
}

/** The same from accounting, at the few sites that store scripts there. */
export function accountedScript(jobId: string): RemoteCommand<string | undefined> {
  const argv = ['sacct', '--batch-script', `--jobs=${jobId}`];
  return {
    ...slurmRequest(argv, argv.join(' ')),
    parse: ({ stdout }) => /^-{20,}\n(#!.*)/ms.exec(stdout.toString())?.[1],
  };
}
