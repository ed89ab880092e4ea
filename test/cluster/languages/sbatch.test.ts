import assert from 'node:assert/strict';
import fc from 'fast-check';
import { sbatch } from '../../../src/languages/sbatch';
import { OPTIONS } from '../../../src/languages/sbatch/options';
import { eventually } from '../../support/eventually';
import { casesOf } from '../../support/fullRun';
import { emptyQueue, liveJobs, onLogin, resetHome } from '../../support/lab';
import { findingsOf, hasError, snippetsOf } from '../../support/languages';

const SEED = Number(process.env.HPC_SEED ?? 5);

/** What the real sbatch says of each script: nothing if it accepts it. */
async function refusals(scripts: readonly string[]): Promise<string[]> {
  const answers = await onLogin(
    `for encoded; do
       base64 -d <<<"$encoded" >job.sh
       said=$(sbatch --test-only job.sh 2>&1) && said=
       printf '%s\\0' "$said"
     done`,
    ...scripts.map((text) => Buffer.from(text).toString('base64')),
  );
  return answers.split('\0').slice(0, -1);
}

/** These depend on what the lab has, and not on the text alone. */
const LAB_SAYS =
  /node configuration|Invalid partition|More processors|Node count spec|Memory spec|time limit is invalid|Invalid Trackable/i;

const VALUES: Record<string, string[]> = {
  time: [
    '5',
    '01:00',
    '1:2:3',
    '1-2',
    '1-2:3:4',
    '1-',
    'UNLIMITED',
    '0',
    '1h',
    '1:2:3:4',
    '5:',
    '1.5',
    '1-2-3',
    '',
  ],
  mem: ['0', '100', '1G', '2gb', '512K', '1.5G', '1GiB', '1B', '-1', 'G', '$MEM'],
  'mem-per-cpu': ['100', '1g', 'x'],
  nodes: ['1', '1-2', '2-1', '1-', 'two', '1.0'],
  ntasks: ['1', '02', '+2', '0', '-1', '1k', '<n>'],
  'cpus-per-task': ['1', '2', '0', 'x'],
  'cpus-per-gpu': ['1'],
  array: ['1-3', '0-8:2%2', '1,5,', '[1-3]', '3-1', '1-3:0', '1..3', '1-$N', '1:2'],
  'job-name': [
    'a',
    '"a b"',
    "'a#b'",
    'a#b',
    'a b',
    '"open',
    '""',
    '“a”',
    '“a b”',
    ':a',
    '":a"',
    '実験',
    'a\\"b',
  ],
  output: ['%x-%j.out', '~/a', '$HOME/a', '[log file]'],
  'mail-type': ['ALL', 'begin,END', 'END,nope', 'nope', 'END FAIL'],
  signal: ['USR1', 'B:SIGTERM@60', 'R:10@5', 'FOO', 'USR1@x', 'USR1@70000', '0'],
  begin: [
    'now+1hour',
    'now+60',
    '23:59',
    'tomorrow',
    '2099-01-01T10:00',
    'now+1x',
    'now+10min',
    'soon',
  ],
  dependency: ['singleton', 'afterok', 'afterok:x', 'afterok:$ID', 'before:1'],
  gres: ['gpu', 'gpu:1', 'gpu:a100:1', 'gpu:', 'gpu:a100:x'],
  'open-mode': ['append', 'T', 'x'],
  hint: ['nomultithread', 'fast'],
  exclusive: ['user', 'all'],
  hold: ['yes'],
  'kill-on-invalid-dep': ['yes', 'NO', 'y'],
};

const option = fc.constantFrom(...Object.entries(VALUES)).chain(([name, values]) => {
  const letter = OPTIONS.find((spec) => spec.name === name)?.letter;
  const plain = [`--${name}=`, `--${name} `, ...(letter ? [`-${letter} `, `-${letter}`] : [])];
  const odd = [
    `--${name.slice(0, -1)}=`,
    `--${name.slice(0, 3)}=`,
    `--${name}z=`,
    `–${name}=`,
    `--${name} = `,
    `--${name}\u00a0`,
    `--${name}\t`,
  ];
  const lead = fc.oneof(
    { arbitrary: fc.constantFrom(...plain), weight: 6 },
    fc.constantFrom(...odd),
  );
  return fc.tuple(lead, fc.constantFrom(...values)).map((parts) => parts.join(''));
});

const line = fc.oneof(
  {
    weight: 12,
    arbitrary: fc
      .tuple(option, fc.constantFrom('', '', ' # a "note', ' -Q', ' '))
      .map((parts) => `#SBATCH ${parts.join('')}`),
  },
  fc.constantFrom(
    '',
    '# note',
    'ls',
    '  #SBATCH x',
    '##SBATCH x',
    '#SBATCH',
    '#SBATCH -J',
    '#SBATCH: -H',
    '#SBATCH --',
    'ls\r',
  ),
);

const top = fc.oneof(
  { weight: 20, arbitrary: fc.constant('#!/bin/sh') },
  fc.constantFrom('', ' #!/bin/sh', '#!/bin/sh\0'),
);
const generated = fc
  .tuple(top, fc.array(line, { minLength: 1, maxLength: 3 }))
  .map(([first, lines]) => `${[first, ...lines].join('\n')}\n`);

describe('the sbatch linter beside the real sbatch', () => {
  afterEach(async () => {
    await emptyQueue();
    await resetHome();
  });

  it('has an error just when sbatch refuses a generated script', async () => {
    const scripts = fc.sample(generated, { seed: SEED, numRuns: casesOf(1000) });
    const answers = await refusals(scripts);
    const disagreements = scripts.flatMap((text, index) => {
      const said = answers[index]!;
      // An option that a plugin could add is only a warning, though the lab has no plugins.
      const isOpen =
        LAB_SAYS.test(said) ||
        findingsOf(sbatch, text).some(
          ({ code }) =>
            code === 'unknown-option' ||
            (code === 'conflicting-options' && said.includes('did not request any GPU')),
        );
      const agrees = hasError(sbatch, text) ? said !== '' : said === '' || isOpen;
      return agrees ? [] : [[text, said]];
    });
    assert.deepEqual(disagreements, []);
    const accepted = answers.filter((said) => said === '').length;
    assert.ok(Math.abs(accepted / scripts.length - 0.5) < 0.3, `${accepted} were accepted`);
  });

  it('knows each option that sbatch has, and whether it takes a value', async () => {
    const [ambiguous = ''] = await refusals(['#!/bin/sh\n#SBATCH --=\n']);
    const real = [...new Set(ambiguous.match(/(?<='--)[a-z][\w-]+/g))];
    const specs = OPTIONS.filter(({ name }) => real.includes(name));
    assert.deepEqual(specs.map(({ name }) => name).sort(), real.sort());
    assert.deepEqual(
      OPTIONS.filter((spec) => !spec.only && !specs.includes(spec)),
      [],
    );
    const uses = specs.flatMap(({ name, letter }) => [
      `--${name}`,
      ...(letter ? [`-${letter}`] : []),
    ]);
    const scripts = uses.map((use) => `#!/bin/sh\n#SBATCH ${use}\n`);
    const answers = await refusals(scripts);
    for (const [index, text] of scripts.entries()) {
      assert.equal(
        hasError(sbatch, text),
        /requires an arg|invalid option/.test(answers[index]!),
        text,
      );
    }
  });

  it('agrees on heterogeneous jobs and on options that exclude each other', async () => {
    const scripts = [
      '--mem=1G\n#SBATCH hetjob\n#SBATCH --mem=2G',
      '-n 1\n#SBATCH HetJob\n#SBATCH -n x',
      '-n 1 hetjob -n x',
      '-J\n#SBATCH hetjob\n#SBATCH -n 1',
      '-G 1 --mem-per-gpu=1G --mem=1G',
      '--ntasks-per-gpu=1 --gpus-per-task=1',
      '-G 1 --ntasks-per-gpu=1 --ntasks-per-node=1',
      '--ntasks-per-gpu=1 --gpus-per-socket=1 --sockets-per-node=1',
    ].map((rest) => `#!/bin/sh\n#SBATCH ${rest}\n`);
    assert.deepEqual(
      scripts.map((text) => hasError(sbatch, text)),
      (await refusals(scripts)).map(Boolean),
    );
    assert.deepEqual(await liveJobs(), []);
  });

  it('has snippets that sbatch and bash accept', async () => {
    const scripts = snippetsOf('sbatch').map(([, text]) => text);
    assert.deepEqual(
      await refusals(scripts),
      scripts.map(() => ''),
    );
    await onLogin('for text; do bash -n <<<"$text"; done', ...scripts);
  });

  /** Submits a snippet with a shell script in the place of Python. */
  const submit = (name: string, program: string, ...args: string[]): Promise<string> =>
    onLogin(
      `mkdir -p bin; printf '#!/bin/bash\\n%s\\n' "$2" >bin/python; chmod +x bin/python
       printf 'a 1\\nb 2\\n' >params.txt; PATH=~/bin:$PATH sbatch --parsable "\${@:3}" <<<"$1"`,
      new Map(snippetsOf('sbatch')).get(name)!,
      program,
      ...args,
    );

  it('gives each task of the array snippet its own line', async () => {
    const id = await submit('Array with a parameter file', 'echo "$3-$2"', '--array=1-2');
    const logs = () => onLogin('cat "sweep-$1"_{1,2}.out', id);
    await eventually('both tasks have printed', async () => (await logs()) === '1-a\n2-b');
  });

  it('lets the requeue snippet save, and queues it again', async () => {
    const id = await submit(
      'Checkpoint and requeue',
      'trap "echo saved; exit" TERM; echo started; while sleep 0.1; do :; done',
    );
    const log = () => onLogin('cat "train-$1.out"', id);
    await eventually('the job has started', async () => (await log()) === 'started');
    await onLogin('scancel --batch --signal=USR1 "$1"', id);
    await eventually('it is queued again', async () =>
      /Restarts=1/.test(await onLogin('scontrol show job "$1"', id)),
    );
    assert.match(await log(), /^started\nsaved/);
  });
});
