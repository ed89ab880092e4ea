import assert from 'node:assert/strict';
import fc from 'fast-check';
import { arrayVariables, indexesIn, listTasks, widened } from '../../../src/slurm/arrayOption';
import { examples } from '../../support/helpers';

describe("an array's count, least index, greatest index and step, as Slurm 22.05 sets them", () => {
  examples(
    (array: string) => Object.values(arrayVariables(array)),
    [
      ['3', [1, 3, 3, 1]],
      ['0-2%1', [3, 0, 2, 1]],
      ['1-6:2', [3, 1, 5, 2]],
      ['1,3,5', [3, 1, 5, 1]],
      ['4,2,2', [2, 2, 4, 1]],
      ['2-7:3,20', [3, 2, 20, 3]],
      ['1-4:2,2-4:2', [4, 1, 4, 2]],
      ['5-5:3', [1, 5, 5, 3]],
      ['[1-2]', [2, 1, 2, 1]],
    ],
  );
});

describe('a list of tasks that is too long for Slurm', () => {
  it('fits once widened, and is the same without its surplus', () => {
    const some = fc.uniqueArray(fc.nat(9999), { minLength: 1500, maxLength: 3000 });
    const property = fc.property(some, fc.integer({ min: 1, max: 9 }), (numbers, step) => {
      const wanted = numbers.map((number) => 1 + number * step).sort((a, b) => a - b);
      const { array, surplus } = widened(listTasks(wanted, '%7'));
      assert.ok(array.length <= 4096 && array.endsWith('%7'));
      const cancelled = new Set(surplus.flatMap(indexesIn));
      assert.ok([...cancelled].every((index) => (index - 1) % step === 0));
      assert.deepEqual(
        indexesIn(array).filter((index) => !cancelled.has(index)),
        wanted,
      );
    });
    fc.assert(property, { numRuns: 10 });
  });
});
