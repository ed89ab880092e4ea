import assert from 'node:assert/strict';
import type { ImageKind } from '../../../../src/cluster/storage/images';
import { mentions } from '../../../../src/features/images/mentions';

describe('an image in a script', () => {
  const cases: [ImageKind, string, string, boolean][] = [
    ['sif', 'a.sif', 'apptainer exec "$SCRATCH/a.sif" true', true],
    ['sif', 'c++ (1).sif', "IMAGE='c++ (1).sif'", true],
    ['sif', 'a.sif', 'apptainer exec cuda.sif a.sif.old a-sif', false],
    ['sif', 'a.sif', '  # apptainer exec a.sif', false],
    ['sqsh', 'a.sqsh', '#SBATCH --container-image=./a.sqsh', true],
    ['edf', 'ngc.toml', '#SBATCH --environment=ngc', true],
    ['edf', 'ngc.toml', 'srun --environment ~/.edf/ngc.toml true', true],
    ['edf', 'ngc.toml', 'srun --environment=ngc-2 echo ngc', false],
    ['venv', 'torch', '. ~/envs/torch/bin/activate', true],
    ['venv', 'torch', 'python -c "import torch"', false],
    ['conda', 'torch', 'conda activate torch', true],
    ['conda', 'torch', 'mamba run -p "$WORK/torch" python', true],
    ['conda', 'torch', 'conda activate torch2; pip show torch', false],
  ];
  for (const [kind, name, line, expected] of cases) {
    it(`${expected ? 'finds' : 'does not find'} the ${kind} ${name} in ${line}`, () => {
      assert.equal(mentions(`#!/bin/bash\n${line}\n`, { kind, path: `/x/${name}` }), expected);
    });
  }
});
