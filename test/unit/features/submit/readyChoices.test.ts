import assert from 'node:assert/strict';
import { jobNameFor } from '../../../../src/features/attach/ourJobs';
import { recipeOf, type Preset } from '../../../../src/features/attach/presets';
import { typedMinutes } from '../../../../src/features/attach/resourceQuestions';
import { importsGpuLibrary, obviousEnvironment } from '../../../../src/features/submit/fileNeeds';
import { candidatesOn, candidatesUnseen } from '../../../../src/features/submit/readyChoices';
import { Sites } from '../../../../src/sites/sites';
import { toPartitions, type NodeRow } from '../../../../src/slurm/sinfo';
import { examples } from '../../../support/helpers';

const sites = new Sites();

/** Each as "PARTITION GRES", with what else differs from a free node of 64 CPUs and 500 GiB. */
function clusterOf(...nodes: (string | [string, Partial<NodeRow>])[]) {
  const rows = nodes.map((node, index): NodeRow => {
    const [words, rest] = typeof node === 'string' ? [node] : node;
    const [Partition = '', Gres = '(null)'] = words.split(' ');
    const size = { CPUsState: '0/64/0/64', Memory: '512000', AllocMem: '0', Time: '1-00:00:00' };
    const state = { Available: 'up', StateLong: 'idle', GresUsed: '', Reason: 'none' };
    return { NodeList: `n${index}`, Partition, Gres, ...size, ...state, ...rest };
  });
  return toPartitions(rows);
}

describe('the first ready choice', () => {
  const first = (site: string, wantsGpu: boolean, ...nodes: Parameters<typeof clusterOf>) => {
    const [[choice] = []] = candidatesOn(sites.get(site), clusterOf(...nodes), { wantsGpu });
    return choice?.sbatchArgs
      .filter((option) => !/^--(nodes|ntasks)=1$/.test(option))
      .sort()
      .join(' ');
  };
  const SMALL = '--cpus-per-task=2 --mem=8G';
  examples(
    (given: Parameters<typeof first>) => first(...given),
    [
      [
        ['generic', true, 'cpu*', 'gpu gpu:a100:4'],
        '--cpus-per-task=16 --gres=gpu:a100:1 --mem=125G --partition=gpu --time=60',
      ],
      [['generic', true, 'all*'], `${SMALL} --partition=all --time=60`],
      [['generic', false, 'gpu* gpu:4', 'cpu'], `${SMALL} --partition=cpu --time=60`],
      [
        ['generic', false, ['short*', { Time: '30:00' }], 'preempt', 'work'],
        `${SMALL} --partition=work --time=60`,
      ],
      [
        [
          'generic',
          false,
          ['a*', { Available: 'down' }],
          ['b', { Time: '20:00', Memory: '1', CPUsState: '0/1/0/1' }],
        ],
        '--cpus-per-task=1 --partition=b --time=20',
      ],
      [
        ['generic', true, ['a* gpu:v100:8', { GresUsed: 'gpu:v100:8' }], 'a* gpu:l4:2'],
        '--cpus-per-task=32 --gres=gpu:l4:1 --mem=250G --partition=a --time=60',
      ],
      [
        ['alliance/narval', true, 'a gpu:a100_1g.5gb:28', 'b gpu:a100:4'],
        '--cpus-per-task=16 --gpus-per-node=a100:1 --mem=125G --time=60',
      ],
      [
        ['alliance/trillium-gpu', false, 'a* gpu:h100:4'],
        '--cpus-per-task=16 --gpus-per-node=h100:1 --time=60',
      ],
      [
        ['alliance/tamia', true, 'a* gpu:h100:4'],
        '--cpus-per-task=64 --gpus-per-node=h100:4 --mem=500G --time=60',
      ],
      [
        ['lumi', true, 'standard-g* gpu:mi250:8', 'small-g gpu:mi250:8'],
        '--cpus-per-task=8 --gpus-per-node=mi250:1 --mem=62G --partition=small-g --time=60',
      ],
      [
        ['nersc', true, 'a* gpu:a100:4'],
        '--constraint=gpu --cpus-per-task=16 --gpus-per-node=a100:1 --mem=125G --qos=regular --time=60',
      ],
      [['tacc/vista', true, 'gg*', 'gh'], '--cpus-per-task=8 --partition=gh --time=60'],
    ],
  );
});

describe('the first ready choice where the site hides its nodes', () => {
  examples(
    (site: string) =>
      candidatesUnseen(sites.get(site), { wantsGpu: true })[0]![0]!
        .sbatchArgs.filter((option) => !/^--(nodes|ntasks)=1$/.test(option))
        .sort()
        .join(' '),
    [
      ['generic', '--cpus-per-task=4 --gres=gpu:1 --mem=16G --time=60'],
      ['alliance/trillium-gpu', '--cpus-per-task=4 --gpus-per-node=1 --time=60'],
      ['tacc/vista', '--cpus-per-task=4 --partition=gh --time=60'],
    ],
  );
});

describe('a typed time, in minutes', () => {
  examples(typedMinutes, [
    ['90', 90],
    ['45m', 45],
    ['1d 12h', 2160],
    ['1h30min', 90],
    ['2:30:00', 150],
    ['1-12', 2160],
    ['2:30', undefined],
    ['0', undefined],
    ['', undefined],
    ['1.5h', undefined],
  ]);
});

describe("an attached job's name", () => {
  examples(
    ([preset, folder]: (string | undefined)[]) =>
      jobNameFor({ origin: preset ? { preset } : undefined, recipe: recipeOf({ folder }) }),
    [
      [['My GPU\n--hold', '~/thesis'], 'my-gpu-hold'],
      [[undefined, '~/hpc-workbench/projects/thesis-5f1313e11501'], 'thesis'],
      [['计算', '/work/optics'], 'optics'],
      [[undefined, '~'], 'attach'],
    ],
  );
});

describe('whether a file imports a GPU library', () => {
  examples(importsGpuLibrary, [
    ['import torch.nn as nn', true],
    ['import os, jax  # fast', true],
    ['def f():\r\n    from transformers import (\r\n', true],
    ['from numba import cuda', true],
    ['from numba import jit', false],
    ['# import torch\nprint("import torch")', false],
    ['from .jax import x\nfrom mine import torch\nimport jaxon', false],
  ]);
});

describe("a Python file's obvious environment", () => {
  async function of(hasLock: boolean, ...environments: Preset['environment'][]) {
    const reader = { find: async () => (hasLock ? {} : undefined) };
    const file = { path: 'a.py', folder: { reader, exclude: [] } };
    const presets = environments.map((environment) => recipeOf({ environment }));
    return obviousEnvironment(sites.get('generic'), file as never, presets as Preset[]);
  }

  it('is its uv.lock, or else the one that the presets agree on', async () => {
    const withCuda = { uv: true, modules: ['cuda'] };
    assert.deepEqual(await of(true, { conda: 'a' }), { uv: true });
    assert.deepEqual(await of(true, withCuda), withCuda);
    assert.deepEqual(await of(false, { conda: 'a' }, {}, withCuda, { conda: 'a' }), { conda: 'a' });
    assert.deepEqual(await of(false, { conda: 'a' }, { venv: '/b' }), {});
  });
});
