import type { NodeRow } from '../../src/slurm/sinfo';

/** A partly used node with no GPU, as sinfo prints it. */
export function aNodeRow(changes: Partial<NodeRow> = {}): NodeRow {
  return {
    NodeList: 'n1',
    Partition: 'p',
    Available: 'up',
    Time: 'infinite',
    StateLong: 'mixed',
    CPUsState: '2/6/0/8',
    Gres: '(null)',
    GresUsed: 'gpu:0',
    Memory: '1000',
    AllocMem: '0',
    Reason: 'none',
    ...changes,
  };
}
