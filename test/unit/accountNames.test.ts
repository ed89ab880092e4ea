import { accountNames } from '../../src/slurm/facts';
import { examples } from '../support/helpers';

describe('the names that jobs give to accounts', () => {
  examples(
    (names: string[]) => accountNames({ accounts: names.map((account) => ({ account })) }),
    [
      [['def-pi_cpu', 'def-pi_gpu'], ['def-pi']],
      [
        ['def-pi_cpu', 'def-pi_gpu', 'rrg-pi_gpu'],
        ['def-pi', 'rrg-pi'],
      ],
      [
        ['physics', 'physics_gpu'],
        ['physics', 'physics_gpu'],
      ],
    ],
  );
});
