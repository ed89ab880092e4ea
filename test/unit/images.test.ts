import assert from 'node:assert/strict';
import fc from 'fast-check';
import { apptainer } from '../../src/languages/apptainer';
import { fillTemplate } from '../../src/languages/sbatch/templates';
import { Sites } from '../../src/sites/sites';
import type { NodeGroup } from '../../src/slurm/facts';
import type { Job } from '../../src/slurm/job';
import type { Area } from '../../src/storage/areas';
import type { ImageKind } from '../../src/storage/images';
import { blameDefinition, blameDockerfile, blamePackages } from '../../src/workflows/images/blame';
import { isAtWorkIn } from '../../src/workflows/images/build';
import { definitionContext, inputsOf, registryOf } from '../../src/workflows/images/definition';
import { copiedPaths, dockerContext, findDockerRoot } from '../../src/workflows/images/dockerfile';
import { checkRecipe } from '../../src/workflows/images/fault';
import { buildOptions } from '../../src/workflows/images/jobOptions';
import { templateFor } from '../../src/workflows/images/jobTemplate';
import { namesFiles } from '../../src/workflows/images/packageList';
import { choosePlaces } from '../../src/workflows/images/places';
import {
  forApptainer,
  forEnroot,
  nameFor,
  parseReference,
} from '../../src/workflows/images/reference';
import { treeOf } from '../support/builds';
import { examples } from '../support/helpers';

const sites = new Sites();
const HEADER = 'Bootstrap: scratch\n';

describe("a definition's inputs", () => {
  examples(
    (text: string) => inputsOf(text).map(({ path, line }) => `${line} ${path}`),
    [
      [`${HEADER}%files\r\n # note\r\n\r\n "a b" /c\r\n /data`, ['4 a b', '5 /data']],
      [`${HEADER}%files from build\n /a\n%appfiles x\n b`, ['4 b']],
      ['Bootstrap: localimage\nFrom: {{ V }}.sif\n%arguments\n V=base', ['1 base.sif']],
      ['Bootstrap: docker\nFrom: ubuntu', []],
    ],
  );

  const tree = treeOf({
    'env/x.def': '',
    'env/a.txt': '',
    'src/b.py': '',
    'src/c/d.py': '',
    e: '',
  });
  const sent = async (lines: string): Promise<string> => {
    const { context, folder } = await definitionContext(
      tree,
      'env/x.def',
      `${HEADER}%files\n${lines}`,
    );
    return `${folder}: ${context.files.map(({ path }) => path).join(' ')}`;
  };

  it('are sent once each, from its folder or else from the root', async () => {
    assert.equal(
      await sent('a.txt\n*.txt\n../src/*.py\n/opt/x'),
      'env: env/x.def env/a.txt src/b.py',
    );
    assert.equal(await sent('src/ /app'), '.: env/x.def src/b.py src/c/d.py');
  });

  it('are missed at their line, unless a script may make them', async () => {
    await assert.rejects(sent('a.txt\nnone'), { message: /^x.def, line 4: there is no none/ });
    await assert.rejects(sent('../../key'), /line 3: ..\/..\/key is outside the workspace folder/);
    assert.equal(await sent('made\n%setup\n touch made'), 'env: env/x.def');
  });

  it('are not looked for in a file that Apptainer would refuse', () => {
    const source = { text: `${HEADER}\n%psot\n`, encoding: 'utf-8' } as const;
    assert.throws(() => checkRecipe(apptainer, 'x.def', source), { blame: { line: 2 } });
  });
});

describe('the registry that a definition may log in to', () => {
  examples(registryOf, [
    ['Bootstrap: docker\nFrom: ubuntu', 'docker.io'],
    ['Bootstrap: docker\nRegistry: r.example\nFrom: a/b', 'r.example'],
    ['Bootstrap: docker\nFrom: r.example/a\nBootstrap: docker\nFrom: s.example/a', undefined],
  ]);
});

describe("a Dockerfile's inputs", () => {
  examples(copiedPaths, [
    ['COPY --chmod=755 a.sh \\\n  # why\n  /lib/*.py /app/', ['a.sh', 'lib/*.py']],
    ['add ["my file", "/x"]\nADD https://example.org/a /a', ['my file']],
    ['COPY --from=build /a /a\nRUN --mount=type=cache,target=/c make\nCOPY <<END /a', []],
    ['COPY a /a\nCOPY $DIR /b', ['.']],
    ['RUN --mount=type=bind,target=/src make', ['.']],
  ]);

  it('leave out what .dockerignore names, by its rules and not by those of git', async () => {
    const names = ['Dockerfile', 'a.log', 'src/a.log', 'src/x.pyc', 'data/big', 'data/keep'];
    const tree = treeOf({
      ...Object.fromEntries(names.map((name) => [name, ''])),
      '.dockerignore': '# note\n*.log\r\n**/*.pyc\n/data/\n!data/keep\nDockerfile\n',
    });
    const { files } = await dockerContext(tree, 'Dockerfile', 'COPY . /app');
    assert.deepEqual(
      files.map(({ path }) => path),
      ['Dockerfile', '.dockerignore', 'src/a.log', 'data/keep'],
    );
  });
});

describe("a Dockerfile's context", () => {
  const tree = treeOf({ 'docker/Dockerfile': '', 'docker/run.sh': '', 'a.txt': '', 'src/b': '' });
  const cases: [string, string, string?][] = [
    ['COPY run.sh ./ /app/', 'docker'],
    ['COPY a.txt src/ lock* /app/', '.'],
    ['COPY *.txt /app/', '.'],
    ['COPY a.txt /\nCOPY src/none /', '.', 'Dockerfile, line 2: there is no src/none.'],
    ['RUN cat <<END\nadd one more\nEND', 'docker'],
  ];
  for (const [text, expected, summary] of cases) {
    it(`is ${expected} for ${JSON.stringify(text)}`, async () => {
      const { folder, fault } = await findDockerRoot(tree, 'docker/Dockerfile', text);
      assert.deepEqual([folder, fault?.summary], [expected, summary]);
    });
  }
});

describe('whether a list of packages needs the project', () => {
  examples(namesFiles, [
    ['numpy\n-r base.txt', true],
    ['dependencies:\n  - pip:\n    - -e .', true],
    ['wheels/a.whl', true],
    ['--extra-index-url https://a.example\n-e git+https://a.example/b\n# -r old.txt', false],
    ['dependencies:\n  - cudatoolkit\n  - conda-forge/noarch::six', false],
  ]);
});

describe('the line that a failure points to', () => {
  const definition = `Bootstrap: docker
From: a:1
%files
  /data/a /a
%post
  make
  cd b && pip install "$X" torch
  pip install numpy
  make
%test
  false
`;
  const inPost = (...commands: string[]): string =>
    `Running post scriptlet\n+ ${commands.join('\n+ ')}\nFATAL:   while running %post section: exit status 1`;
  examples(
    (log: string) => Object.values(blameDefinition(definition, log) ?? {}),
    [
      [inPost('make'), [5, '%post']],
      [inPost('make', 'cd b', "pip install 'x y' torch"), [6, '%post']],
      [inPost('make', 'pip install numpy', 'make'), [8, '%post']],
      [inPost('unheard of'), [4, '%post']],
      ['+ make\nRunning testscript\nFATAL:   failed to execute %test script', [9, '%test']],
      ['FATAL:   unable to copy files: while copying [/data/a] to /x', [3, '%files']],
      ['FATAL:   While performing build: conveyor failed to get: denied', [1]],
      ['FATAL:   while creating squashfs', []],
    ],
  );

  const dockerfile = 'FROM a\nRUN make \\\n  all\nRUN true\n';
  examples(
    (log: string) => blameDockerfile(dockerfile, log)?.line,
    [
      ['STEP 1/3: FROM a\nSTEP 2/3: RUN make   all\nError: building at STEP', 1],
      ['STEP 3/3: RUN true\nCOMMIT x\n[ERROR] no space', undefined],
      ['------\nDockerfile:4\n--------------------', 3],
    ],
  );

  const packages = 'numpy-base\n  - conda-forge::NumPy>=2\nscikit_learn\n';
  examples(
    (log: string) => blamePackages(packages, log)?.line,
    [
      ['ERROR: No matching distribution found for scikit-learn', 2],
      ['PackagesNotFoundError: The following packages are missing:\n\n  - numpy>=2', 1],
      ['ERROR: No matching distribution found for six', undefined],
    ],
  );

  it('is in the file for any text and any log', () => {
    const unit = fc.constantFrom(...definition.split(/(?<=\s)/), '\\\n', 'COPY ', '[', '"', '\r');
    const log = fc.constantFrom(
      inPost('make'),
      inPost(''),
      'FATAL: conveyor failed',
      'STEP 1/1: make',
    );
    fc.assert(
      fc.property(fc.string({ unit, maxLength: 30 }), log, (text, printed) => {
        copiedPaths(text);
        const places = [blameDefinition, blameDockerfile].map((blame) => blame(text, printed));
        return [...places, ...inputsOf(text)].every(
          (at) => !at || at.line < text.split('\n').length,
        );
      }),
      { seed: 1 },
    );
  });
});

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
      const { images, builds, cache } = choosePlaces({ user: 'ada', home: '/h' }, all, { folder });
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
