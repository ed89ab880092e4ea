import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import manifest from '../../../../package.json';
import { HpcError } from '../../../../src/base/errors';
import { ACTION_TITLES, fullMessageOf } from '../../../../src/features/shared/vscode/nextStep';

describe("an error's next step", () => {
  it('is worded by the editor, with the command that takes it', () => {
    const details = { nextStep: 'Add a cluster first.', action: 'addCluster' } as const;
    assert.equal(
      fullMessageOf(new HpcError('bad-input', 'There is no cluster.', details)),
      'There is no cluster. Add a cluster first. Use "HPC: Add Cluster".',
    );
  });

  it('names only commands that the palette has under that title', () => {
    const { commands, menus } = manifest.contributes;
    for (const [action, title] of Object.entries(ACTION_TITLES)) {
      const isIt = ({ command }: { command: string }) => command === `hpc.${action}`;
      assert.equal(commands.find(isIt)?.title.replace('…', ''), title);
      assert.notEqual(menus.commandPalette.find(isIt)?.when, 'false', action);
    }
  });

  it('names no command below the editor', () => {
    const core = globSync('src/**/*.ts', { ignore: ['**/vscode/**'] });
    const naming = core.filter((file) => readFileSync(file, 'utf8').includes('"HPC: '));
    assert.deepEqual(naming, []);
  });
});
