import { commandError, type RemoteCommand } from '../ssh/command';
import { quoteForShell } from '../ssh/quote';
import { slurmOutput, slurmRequest } from './query';

export type NodeChange =
  | { readonly node: string; readonly state: 'DRAIN'; readonly reason: string }
  | { readonly node: string; readonly state: 'RESUME' };

export function nodeChangeArgv(change: NodeChange): string[] {
  // scontrol strips one pair of quotes, which would otherwise be the reason's own.
  const reason = change.state === 'DRAIN' ? [`Reason="${change.reason}"`] : [];
  return ['scontrol', 'update', `NodeName=${change.node}`, `State=${change.state}`, ...reason];
}

/** Returns false if Slurm would not resume the node, which may be in service already. */
export function changeNode(change: NodeChange): RemoteCommand<boolean> {
  const argv = nodeChangeArgv(change);
  return {
    ...slurmRequest(argv, quoteForShell(argv)),
    parse(output) {
      if (change.state === 'RESUME' && output.stderr.includes('Invalid node state')) return false;
      if (isRefusal(output.stderr)) {
        throw commandError(output, {
          summary: `Slurm does not let you change ${change.node}.`,
          nextStep: "Ask one of the cluster's administrators.",
        });
      }
      slurmOutput(output, `Slurm did not change ${change.node}.`);
      return true;
    },
  };
}

/** Whether scontrol said that the user lacks the right. */
export function isRefusal(stderr: string): boolean {
  return /Invalid user id|permission denied/i.test(stderr);
}

const MEANINGS: Readonly<Record<string, string>> = {
  allocated: 'full',
  mixed: 'partly used',
  completing: 'finishing a job',
  planned: 'kept for a waiting job',
  maint: 'in maintenance',
  inval: 'misconfigured',
  fail: 'failed',
};

const MARKS: Readonly<Record<string, string>> = {
  '*': 'not responding',
  '~': 'powered off',
  '#': 'powering up',
  '!': 'about to power down',
  '%': 'powering down',
  $: 'in maintenance',
  '@': 'about to reboot',
  '^': 'rebooting',
  '-': 'kept for a waiting job',
};

/** From sinfo's spelling, in which a last character may add to the state. */
export function nodeStateInWords(state: string): string {
  const [, name = state, mark = ''] = /^(\w+)(\W?)$/.exec(state) ?? [];
  return [MEANINGS[name] ?? name, MARKS[mark]].filter(Boolean).join(', ');
}

/** Whether it takes an operator to bring it back. */
export function isOutOfService(state: string): boolean {
  return /^(drain|down|fail|inval)/.test(state);
}
