import assert from 'node:assert/strict';
import type { Area } from '../../../../src/cluster/storage/areas';
import type { ImageKind } from '../../../../src/cluster/storage/images';
import { isAtWorkIn } from '../../../../src/features/images/build';
import { buildOptions } from '../../../../src/features/images/jobOptions';
import { templateFor } from '../../../../src/features/images/jobTemplate';
import { chooseBuildFolders } from '../../../../src/features/images/folders';
import {
  forApptainer,
  forEnroot,
  nameFor,
  parseReference,
} from '../../../../src/features/images/reference';
import { fillTemplate } from '../../../../src/languages/sbatch/templates';
import { Sites } from '../../../../src/sites/sites';
import type { NodeGroup } from '../../../../src/slurm/facts';
import type { Job } from '../../../../src/slurm/job';
import { examples } from '../../../support/helpers';

const sites = new Sites();

describe('a registry reference', () => {
  const digest = `sha256:${'0'.repeat(64)}`;
  examples(
    (text: string) => {
      const reference = parseReference(text);
      return (
        reference && [forApptainer(reference), forEnroot(reference), nameFor(reference)].join(' ')
      );
    },
    [
      ['ubuntu:24.04', 'docker://docker.io/ubuntu:24.04 docker://ubuntu:24.04 ubuntu-24.04'],
      [
        ' docker pull r.example#a/b:latest',
        'docker://r.example/a/b:latest docker://r.example#a/b:latest b',
      ],
      [
        `docker://box:5000/ab@${digest}`,
        `docker://box:5000/ab@${digest} docker://box:5000#ab@${digest} ab`,
      ],
      ['oras://r.example/ab:1', 'oras://r.example/ab:1 docker://r.example#ab:1 ab-1'],
      ...['', 'Ubuntu', '--force', 'a b', 'a;b', 'https://r.example/a'].map(
        (text): [string, undefined] => [text, undefined],
      ),
    ],
  );
});

describe('where builds go', () => {
  const scratch = { name: 'Scratch', path: '/s/ada', purgeDays: 60 };
  examples(
    ([areas, folder]: [Area[], string?]) => {
      const all = [{ name: 'Home', path: '/h' }, ...areas];
      const { images, builds, cache } = chooseBuildFolders({ user: 'ada', home: '/h' }, all, {
        folder,
      });
      return [images, builds, cache ?? 'node'].join(' ').replaceAll('/hpc-workbench', '/~');
    },
    [
      [[[]], '/h/~/images /h/~/builds node'],
      [
        [[scratch, { name: 'Nearline x', path: '/n' }]],
        '/s/ada/~/images /s/ada/~/builds /s/ada/~/cache',
      ],
      [
        [[{ name: 'Project x', path: '/p' }, scratch]],
        '/p/ada/~/images /s/ada/~/builds /s/ada/~/cache',
      ],
      [[[], '/big'], '/big/~/images /big/~/builds /big/~/cache'],
    ],
  );
});

describe("a build's job", () => {
  const group = { partition: 'a', maxMinutes: 30, cpus: 2, megabytes: 8192, features: ['inet'] };
  const groups = [
    { ...group, partition: 'b', cpus: 64 },
    { ...group, isDefault: true },
  ] as NodeGroup[];
  examples(
    (site: string) => buildOptions(sites.get(site), groups, 'lab').slice(1).join(' '),
    [
      ['dei', '--partition=a --time=30 --ntasks=1 --cpus-per-task=2 --mem=4G'],
      ['gwdg', '--partition=a --time=30 --ntasks=1 --cpus-per-task=2 --mem=4G --constraint=inet'],
      ['alliance', '--time=30 --ntasks=1 --cpus-per-task=4 --mem=4G'],
    ],
  );

  it('gets half of the smallest node if it unpacks an image in memory', () => {
    const large = [512, 2048].map((size) => ({ ...groups[0]!, megabytes: size * 1024 }));
    const memory = (unpacksInMemory: boolean): string | undefined =>
      buildOptions(sites.get('cscs'), large, 'lab', { unpacksInMemory }).at(-1);
    assert.deepEqual([memory(false), memory(true)], ['--mem=16G', '--mem=256G']);
  });

  it('is known by its folder, though Slurm has followed a link to it', () => {
    const isRival = (workDir: string, state: string): boolean =>
      isAtWorkIn('/scratch/builds/a-12', { workDir, state } as Job);
    assert.ok(isRival('/mnt/builds/a-12', 'PENDING'));
    assert.ok(!isRival('/mnt/builds/a-12', 'FAILED') && !isRival('/mnt/builds/a-34', 'RUNNING'));
  });
});

describe("an image's job script", () => {
  const site = sites.get('alliance');
  const inFolder = '\\\\\n  --container-mounts="\\$PWD:\\$PWD" --container-workdir="\\$PWD" ';
  examples(
    ([kind, path, conda]: [ImageKind, string, string?]) =>
      fillTemplate(templateFor(site, { kind, path }, conda), site)
        .split('pipefail\n\n')[1]!
        .replace(/ --(cpus-per-task|bind).?"\S+|\$\{6:python train.py\}\n/g, ''),
    [
      [
        ['sif', '/a $1}.sif'],
        "module load apptainer\napptainer exec --nv --pwd /work \\\\\n  '/a \\$1\\}.sif' ",
      ],
      [['edf', '/h/.edf/torch.toml'], `srun --environment=torch ${inFolder}`],
      [['edf', '/p/torch.toml'], `srun --environment=/p/torch.toml ${inFolder}`],
      [['sqsh', '/a.sqsh'], `srun --container-image=/a.sqsh ${inFolder}`],
      [['conda', '/e'], 'conda run --no-capture-output --prefix /e '],
      [['conda', '/e', '/my forge/bin/mamba'], "'/my forge/bin/mamba' run --prefix /e "],
      [['venv', '/v'], 'module load python\nsource /v/bin/activate\n'],
    ],
  );
});
