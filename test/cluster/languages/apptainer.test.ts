import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { apptainer } from '../../../src/languages/apptainer';
import { casesOf } from '../../support/fullRun';
import { scratchFolder } from '../../support/helpers';
import { findingsOf, fixed, hasError, snippetsOf } from '../../support/languages';
import { condaPath } from '../../tools/install';

const PROGRAM = condaPath('apptainer', 'bin', 'apptainer');
const SEED = Number(process.env.HPC_SEED ?? 5);

function mostly(usual: string[], odd: string[]): fc.Arbitrary<string> {
  return fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...usual) }, fc.constantFrom(...odd));
}

const bootstrap = mostly(
  ['Bootstrap: scratch', 'bootstrap:scratch # note'],
  ['# note\n\nBOOTSTRAP: scratch', 'Bootstrap scratch', 'Botstrap: scratch'],
);
const headerLine = mostly(
  [
    '',
    '# note',
    'From: a:1',
    '  stage : b',
    'OtherURL3: c',
    'Include: a \\\n  b',
    'Include:',
    '\u00a0From: a',
  ],
  [
    'FROM a:1',
    'export TZ=a',
    'RUN ls',
    'OtherURL: a',
    'Form: a',
    ': a',
    'From\u200b: a',
    'Include: a \\\n\nStage: b',
  ],
);
const sectionLine = mostly(
  [
    '%post',
    '%POST -c /bin/bash',
    '%help ',
    '%files',
    '%labels',
    '%apprun a',
    '%environment # note',
    '%%test',
  ],
  ['%env', ' %post', '%post\t', '%post#a', '%apprun', '%APPRUN a', '%', '%post\u00a0', '%end'],
);
const bodyLine = mostly(
  ['  ls', '', 'echo "a', 'RUN ls', '  Bootstrap: a', '# {{ B }}', 'echo 模型'],
  ['cat <<END\n%wheel\nEND'],
);
const section = fc.tuple(sectionLine, fc.array(bodyLine, { maxLength: 2 }));
const stage = fc.tuple(
  bootstrap,
  fc.array(headerLine, { maxLength: 2 }),
  fc.array(section, { maxLength: 2 }),
);
const generated = fc
  .tuple(
    fc.array(stage, { minLength: 1, maxLength: 2 }),
    fc.constantFrom('\n', '\n', '\r\n'),
    fc.boolean(),
  )
  .map(
    ([stages, end, isEnded]) =>
      stages.flat(4).join('\n').replaceAll('\n', end) + (isEnded ? end : ''),
  );

describe('the Apptainer linter beside the real Apptainer', () => {
  const scratch = scratchFolder();
  before(function () {
    if (!existsSync(PROGRAM)) this.skip();
  });

  function build(text: string, ...options: string[]): { status: number | null; stderr: string } {
    writeFileSync(scratch('a.def'), text);
    const args = ['build', '--force', '--sandbox', ...options, scratch('image'), scratch('a.def')];
    return spawnSync(PROGRAM, args, {
      encoding: 'utf8',
      env: { ...process.env, APPTAINER_TMPDIR: scratch() },
    });
  }

  /** An unused argument stops it right after a good parse, before anything is fetched. */
  const parses = (text: string): boolean =>
    build(text, '--build-arg', 'UNUSED=1').stderr.includes('unused build args');

  it('has an error just when Apptainer refuses a generated definition', () => {
    const texts = fc.sample(generated, { seed: SEED, numRuns: casesOf(250) });
    const verdicts = texts.map(parses);
    assert.deepEqual(
      texts.filter((text, index) => hasError(apptainer, text) === verdicts[index]),
      [],
    );
    const accepted = verdicts.filter(Boolean).length;
    assert.ok(Math.abs(accepted / texts.length - 0.5) < 0.3, `${accepted} were accepted`);
  });

  it('raises the errors that come after parsing only where the build fails', () => {
    const scratchWith = (rest: string): string => `Bootstrap: scratch\n${rest}\n`;
    assert.equal(build(scratchWith('%setup\ntrue')).status, 0);
    for (const text of [
      'Bootstrap: Scratch\n',
      'Bootstrap:\n',
      'Bootstrap: docker\n',
      'From: a\n',
      `From: a\n${scratchWith('')}`,
      `%arguments\nA=1\n${scratchWith('')}`,
      scratchWith('%setup -c\ntrue'),
      scratchWith(`%help\n${'words\n'.repeat(11_000)}`),
    ]) {
      assert.ok(hasError(apptainer, text), text.slice(0, 60));
      assert.notEqual(build(text).status, 0, text.slice(0, 60));
    }
  });

  it('mends commands in the header so that Apptainer reads the file', () => {
    const text =
      'Bootstrap: docker\nFrom: ubuntu\nexport TZ=Europe/Rome\nRUN ln -s a b\n\n%post\n  ls\n';
    assert.deepEqual([parses(text), parses(fixed(apptainer, text))], [false, true]);
    assert.deepEqual(findingsOf(apptainer, fixed(apptainer, text)), []);
  });

  it('has snippets that Apptainer reads', () => {
    for (const [name, text] of snippetsOf('apptainer')) assert.ok(parses(text), name);
  });
});
