import assert from 'node:assert/strict';
import {
  definitionContext,
  inputsOf,
  registryOf,
} from '../../../../src/features/images/definition';
import {
  copiedPaths,
  dockerContext,
  findDockerRoot,
} from '../../../../src/features/images/dockerfile';
import { checkRecipe } from '../../../../src/features/images/fault';
import { namesFiles } from '../../../../src/features/images/statements';
import { apptainer } from '../../../../src/languages/apptainer';
import { treeOf } from '../../../support/builds';
import { examples } from '../../../support/helpers';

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
