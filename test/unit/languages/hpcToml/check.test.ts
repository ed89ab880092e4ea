import assert from 'node:assert/strict';
import { languageOf, LANGUAGES } from '../../../../src/languages';
import { Sites } from '../../../../src/sites/sites';
import { findingsOf, fixed, snippetsOf, summaries, ON_CLUSTER } from '../../../support/languages';
import { EXAMPLE, run, swept, sweepWith } from '../../../support/hpcToml';

const { hpcToml } = LANGUAGES;

const messageOf = (text: string) => findingsOf(hpcToml, text)[0]!.message;

describe('hpc.toml', () => {
  it('is known by its name, even with the keys of an EDF', () => {
    assert.equal(languageOf('/p/hpc.toml', 'image = "a"'), hpcToml);
    assert.equal(languageOf('/home/me/.edf/hpc.toml', ''), LANGUAGES.edf);
    assert.equal(languageOf('/p/my-hpc.toml', EXAMPLE), undefined);
  });

  const cases: [text: string, ...expected: string[]][] = [
    [EXAMPLE],
    ...snippetsOf('hpc-toml').map(([, text]): [string] => [text]),
    ['# later', 'info empty-file: # later'],
    ['[runs.a]\ncommand = echo hi', 'error toml-syntax: echo hi'],
    [run('environment = {\n  conda = "a",\n}')],
    [run('sbach = []\nafer = []'), 'error unknown-key: sbach', 'error unknown-key: afer'],
    [run('toString = 1'), 'error unknown-key: toString'],
    [run('host = "a"'), 'error unknown-key: host'],
    [run('shared = ["a"]'), 'error misplaced-key: shared'],
    ['[defaults]\ncommand = "a"', 'error misplaced-key: command'],
    ['runs = []', 'error wrong-type: []'],
    ['defaults = 2020-01-01', 'error wrong-type: 2020-01-01'],
    ['[[runs.a]]\ncommand = "a"', 'error wrong-type: a'],
    ['[runs.constructor]\ncommand = "a"', 'error bad-value: constructor'],
    ['[runs."a b"]\ncommand = "a"', 'error bad-value: "a b"'],
    [run('continue = 1.0'), 'error wrong-type: 1.0'],
    [run('parallel = 0'), 'error bad-value: 0'],
    [run('mail = { on = ["end", "fial"] }'), 'error bad-value: "fial"'],
    [run('environment.container.runtime = "edf"'), 'error missing-key: container'],
    [
      run('environment = { conda = "a", uv = true }'),
      'error bad-value: { conda = "a", uv = true }',
    ],
    ['shared = ["a", "../b"]', 'error bad-value: "../b"'],
    ['[runs.a]', 'error missing-key: a'],
    [run('script = "a"'), 'error conflicting-options: script'],
    [run('args = []'), 'error misplaced-key: args'],
    ['runs.a.script = "../a.sh"', 'error bad-value: "../a.sh"'],
    ['runs.a.script = "./jobs/a..sh"'],
    [run('after = ["b"]'), 'error unknown-run: b'],
    [run('after = ["a"]'), 'error circular-runs: a'],
    [run('after = ["b"]\n[runs.b]\ncomand = "x"'), 'error unknown-key: comand'],
    [run('sweep = {}'), 'error bad-sweep: sweep'],
    [run('sweep = []'), 'error bad-sweep: []'],
    [run('sweep = { a = [] }'), 'error bad-sweep: []'],
    [run('sweep = { a = [1, [2]] }'), 'error wrong-type: [2]'],
    [run('sweep = { a = nan }'), 'error bad-value: nan'],
    [run('setup = "{a} {b}"\nsweep = [{ a = 1, b = 1 }, { a = 2 }]'), 'error bad-sweep: { a = 2 }'],
    [
      run('setup = "{a} {b}"\nsweep = [{ a = 1, b = 1 }, { b = 1, a = 1 }]'),
      'warning repeated-point: { b = 1, a = 1 }',
    ],
    [run('setup = "{a}"\nsweep.a = [1, 1.0, "1", 1]'), 'warning repeated-point: 1'],
    [
      run(
        `setup = "{a} {b}"\nsweep = { a = [${[...Array(101).keys()]}], b = [${[...Array(100).keys()]}] }`,
      ),
      'error bad-sweep: sweep',
    ],
    [swept('"go"'), 'warning unused-parameter: seed'],
    [swept('"go $HPC_PARAM_seed"')],
    [swept('"go"', '[defaults]\nenv.SEED = "{seed}"')],
    [
      swept('"go"', '[defaults]\nenv.SEED = "{seed}"\n[runs.b]\ncommand = "b"'),
      'error unknown-parameter: {seed}',
    ],
    [swept('"\\t\\u00e9\\U0001F600\\" \\" {seed} {rate}"'), 'error unknown-parameter: {rate}'],
    [swept('"""\r\na \\\r\n  {seed}\r\n{rate}"""'), 'error unknown-parameter: {rate}'],
    [
      swept(`"go {seed} '{sede}' '{print}' \${HOME} {{rate}} {}"`),
      'error unknown-parameter: {sede}',
    ],
    [swept('"exec {log}>a; go {seed}"')],
    [swept("'go \\{seed}'"), 'error misplaced-parameter: {seed}'],
    [swept(`"cat <<'E'\\n{seed}\\nE"`), 'error misplaced-parameter: {seed}'],
    [swept('"cat <<E\\n{seed}\\nE"')],
    [sweepWith(`setup = ["cat <<'E'", "a {seed}", "E"]`), 'error misplaced-parameter: {seed}'],
    [swept(`"srun bash -eo pipefail -c 'go {seed}'"`), 'warning value-as-code: {seed}'],
    [swept('"eval go {seed}"'), 'warning value-as-code: {seed}'],
    [swept(`"bash -c 'go $1' sh {seed}; python main.py eval {seed}; bash a.sh -c {seed}"`)],
    [
      '[runs.a]\nscript = "a"\nargs = ["{rate}"]\nsweep.n = 1',
      'error unknown-parameter: {rate}',
      'hint unused-parameter: n',
    ],
    [run('env.OUT = "$SCRATCH/a"'), 'warning not-expanded: $SCRATCH'],
    [run('sbatch = ["-t 2", "--mem", "1G", "--job-name=a b", "--dependency=singleton"]')],
    [run('sbatch = ["--time soon"]'), 'error bad-value: soon'],
    [run('sbatch = ["--partiton=a"]'), 'error unknown-option: --partiton'],
    [run('sbatch = ["time=5"]'), 'error stray-word: time=5'],
    [run('sbatch = ["--time"]'), 'error missing-value: --time'],
    [run('sbatch = ["–time=5"]'), 'error pasted-character: –time'],
    [run('sbatch = ["--time=5 --mem=1G"]'), 'error option-syntax: --time=5 --mem=1G'],
    [run(`sbatch = ["--job-name='a b'"]`), "warning option-syntax: --job-name='a b'"],
    [
      run('sbatch = ["--mem=1G", "--mem-per-cpu=1G"]'),
      'error conflicting-options: --mem-per-cpu=1G',
    ],
    [run('sbatch = ["--mem=1G"]\n[defaults]\nsbatch = ["--mem-per-cpu=1G"]')],
    ...['--wrap=a', '-D /a', '--wait', '--test-only', ':', '-d afterok:12'].map(
      (option): [string, string] => [
        run(`sbatch = ["${option}"]`),
        `error reserved-option: ${option}`,
      ],
    ),
    [run('sbatch = ["--array=1-3"]')],
    [sweepWith('clusters.x.sbatch = ["-a 1-3"]'), 'error conflicting-options: -a 1-3'],
    [
      run('[runs.b]\ncommand = "b"\nafter = ["a"]\nsbatch = ["-d singleton"]'),
      'error conflicting-options: -d singleton',
    ],
    [
      run('continue = 1\n[defaults]\nsbatch = ["--no-requeue"]'),
      'error conflicting-options: --no-requeue',
    ],
    [run('continue = 0\n[defaults]\ncontinue = 1\nsbatch = ["--no-requeue"]')],
    [sweepWith('sbatch = ["--mem={seed}"]'), 'error misplaced-parameter: {seed}'],
    [sweepWith('[defaults]\nsbatch = ["-o %A.log"]'), 'error shared-log: %A.log'],
    [run('sbatch = ["-o /scratch/a.log"]'), 'error shared-log: /scratch/a.log'],
    [sweepWith('sbatch = ["-o %j.log"]\n[defaults]\nsbatch = ["-o a.log"]')],
  ];
  for (const [text, ...expected] of cases) {
    it(`finds ${expected[0] ?? 'nothing'} in ${JSON.stringify(text.slice(-70))}`, () =>
      assert.deepEqual(summaries(hpcToml, text), expected));
  }

  it('says what is wrong in plain words, also inside a union', () => {
    assert.match(messageOf(run('user = "me"')), /^A project can't choose a host/);
    assert.match(messageOf(run('time = "1:00"')), /Write it as sbatch = \["--time=…"\]/);
    assert.equal(messageOf(run('mail = "me"')), '"mail" must be an email address.');
    assert.equal(messageOf(run('setup = ["a", 1]')), 'Each item of "setup" must be text.');
    assert.equal(
      messageOf(run('environment = "a"')),
      '"environment" must be a table such as { conda = "torch" }.',
    );
    const circle = run('after = ["b"]\n[runs.b]\ncommand = "b"\nafter = ["a"]');
    assert.match(messageOf(circle), /: b after a after b\.$/);
  });

  it('offers fixes that leave nothing to report', () => {
    for (const [wrong, right] of [
      [run('sbach = []'), run('sbatch = []')],
      [run('sbatch = "-t 5"'), run('sbatch = ["-t 5"]')],
      [run('continue = "3"'), run('continue = 3')],
      [run('env.A = 0.10'), run('env.A = "0.10"')],
      [run('sbatch = ["--partiton=a"]'), run('sbatch = ["--partition=a"]')],
      [swept('"go {seed} {sed}"'), swept('"go {seed} {seed}"')],
      [sweepWith('sbatch = ["-o a.log"]'), sweepWith('sbatch = ["-o a_%a.log"]')],
    ]) {
      assert.equal(fixed(hpcToml, wrong!), right);
      assert.deepEqual(summaries(hpcToml, right!), []);
    }
    assert.equal(findingsOf(hpcToml, run('sbatch = ["--nice", "5"]'))[0]!.fix, undefined);
  });

  it("warns of the cluster's limits for the options that a run ends up with there", () => {
    const text = `[defaults]\nsbatch = ["-t 60"]\n[clusters.alps]\nsbatch = ["-p gpu:shared"]\n[clusters.other]\nsbatch = ["-p none"]\n${run('')}`;
    const context = { ...ON_CLUSTER, names: ['alps'] };
    assert.deepEqual(summaries(hpcToml, text, context), ['warning over-limit: 60']);
    assert.deepEqual(summaries(hpcToml, `${text}sbatch = ["-t 20"]`, context), []);
  });

  it('leaves out the rules that a launch meets by itself', () => {
    const site = new Sites().get('alliance/trillium');
    assert.deepEqual(summaries(hpcToml, run('sbatch = ["--mem=1G", "-t 1"]'), { site }), []);
  });

  it('hints that a file below the root is not read', () => {
    assert.deepEqual(summaries(hpcToml, run(''), { isOutsideRoot: true }), [
      'hint misplaced-file: [runs.a]',
    ]);
  });
});
