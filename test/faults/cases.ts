import { createHash } from 'node:crypto';

// In this order, the first nine cases pair each fault with an operation that it can hurt.
export const FAULTS = [
  'cut the link',
  'kill the job',
  "fill the cluster's disk",
  'race two windows',
  'kill ssh',
  "fill the laptop's disk",
  'kill the editor',
  'stop slurmctld',
  'stall the link',
] as const;
const OPERATIONS = ['submit', 'attach', 'upload', 'download', 'save', 'config'] as const;
const WAYS = ['ControlMaster', 'no ControlMaster', 'built-in client'] as const;

export type FaultName = (typeof FAULTS)[number];
export type OperationName = (typeof OPERATIONS)[number];
export type Way = (typeof WAYS)[number];

export interface Case {
  readonly fault: FaultName;
  readonly operation: OperationName;
  readonly way: Way;
  /** How far into the operation the fault comes, from 0 to 1. */
  readonly moment: number;
  /** How long the window runs on from there first, so that a request may be under way. */
  readonly lagMs: number;
  /** From 0 to 1. A fault takes its length or its victim from it. */
  readonly dice: number;
  /** Whether the fault takes its worst form, which is slow to recover from. */
  readonly isHarsh: boolean;
  /** Whether the operation has to log in first. */
  readonly isCold: boolean;
  /** Whether the operation takes its second form: see actions.ts. */
  readonly isVariant: boolean;
}

/** The first 162 hold each fault in each operation over each way. The seed decides the rest. */
export function caseOf(seed: string, index: number): Case {
  const draw = (what: string): number =>
    createHash('sha256').update(`${seed} ${index} ${what}`).digest().readUInt32BE() / 2 ** 32;
  const [place, round] = [index % FAULTS.length, Math.floor(index / FAULTS.length)];
  return {
    fault: FAULTS[place]!,
    operation: OPERATIONS[(place + round) % OPERATIONS.length]!,
    way: WAYS[(place + round + Math.floor(round / OPERATIONS.length)) % WAYS.length]!,
    moment: draw('moment'),
    lagMs: draw('has lag') < 0.5 ? Math.ceil(30 * draw('lag')) : 0,
    dice: draw('dice'),
    isHarsh: round > 0 && draw('harsh') < 0.15,
    isCold: draw('cold') < 0.2,
    isVariant: draw('variant') < 0.5,
  };
}
