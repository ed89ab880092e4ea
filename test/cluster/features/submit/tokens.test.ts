import assert from 'node:assert/strict';
import * as path from 'node:path';
import type { Workbench } from '../../../../src/features/workbench';
import { onLogin } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';

describe("the tokens' files", () => {
  const laptop = new Laptop();

  it('keep their values, whatever is delivered later and from whichever laptop', async () => {
    const other = laptop.openWindow(path.join(laptop.storage, 'other'));
    const deliver = async ({ tokens, clusters }: Workbench, value: string) => {
      await tokens.set({ name: 'KEY', value });
      return (await tokens.deliver(clusters.get('hlrn'), ['KEY']))!;
    };
    const files = [
      await deliver(laptop.workbench, 'first'),
      await deliver(other, 'theirs'),
      await deliver(laptop.workbench, 'second'),
      await onLogin(`echo 'export KEY=older # KEY' >hpc-workbench/tokens/abc; echo ~/*/tokens/abc`),
    ];
    const values = () => onLogin('for file; do (. "$file"; printf "[$KEY]"); done', ...files);
    assert.equal(await values(), '[first][theirs][second][older]');
    await laptop.workbench.tokens.withdraw(laptop.cluster, 'KEY');
    assert.equal(await values(), '[][theirs][][]');
  });
});
