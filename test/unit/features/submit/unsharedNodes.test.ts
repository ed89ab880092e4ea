import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { withFirst } from '../../../../src/features/submit/launcher';
import { folderSetupFor } from '../../../../src/features/submit/unsharedNodes';
import type { Account } from '../../../../src/slurm/account';
import { examples, linuxOnly, scratchFolder } from '../../../support/helpers';
import { AWKWARD_NAMES } from '../../../support/names';

const PROJECT = '/h/hpc-workbench/projects/p';

function folderSetup(home: string, cwd: string, options: string) {
  const script = `#!/bin/sh\n#SBATCH ${options}\n`;
  return folderSetupFor({ home } as Account, script, { cwd, sbatchArgs: [] });
}

describe('a job on nodes that share no files', () => {
  const scratch = scratchFolder();

  examples(
    ([cwd, options]: [string, string]) => folderSetup('/h', cwd, options)?.sbatchArgs,
    [
      [[PROJECT, '-t 5'], ['--output=/h/slurm-%j.out']],
      [[PROJECT, '-a 1-3 -o logs/%a'], ['--output=/h/slurm-%A_%a.out']],
      [[PROJECT, '-o /dev/null -e errors'], ['--error=/h/slurm-%j.err']],
      [[PROJECT, '-o /h/slurm-%j.out'], []],
      [['/h/thesis/hpc-runs/2026-01-01T101500-ab12', '-t 5'], ['--output=/h/slurm-%j.out']],
      [[PROJECT, '--chdir=/data'], undefined],
      [['/h/thesis', '-t 5'], undefined],
    ],
  );

  linuxOnly('makes its folder once, and runs there whatever it is called', () => {
    for (const name of AWKWARD_NAMES) {
      const folder = scratch('hpc-workbench', name);
      const { command } = folderSetup(scratch(), folder, '-t 5')!;
      const input = withFirst(Buffer.from('#!/bin/sh\npwd\n'), command);
      const run = () => execFileSync('sh', { input, cwd: scratch() }).toString();
      assert.equal(run(), `HPC Workbench made that folder, and the job runs there.\n${folder}\n`);
      assert.equal(run(), `${folder}\n`);
    }
  });
});
