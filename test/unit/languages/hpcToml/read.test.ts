import assert from 'node:assert/strict';
import fc from 'fast-check';
import { LANGUAGES } from '../../../../src/languages';
import { runsIn } from '../../../../src/languages/hpcToml/explain';
import { readHpcToml, type Fault } from '../../../../src/languages/hpcToml/read';
import { sbatchEntries, sbatchWords } from '../../../../src/languages/hpcToml/sbatchWords';
import { type HpcToml } from '../../../../src/languages/hpcToml/schema';
import { Sites } from '../../../../src/sites/sites';
import { casesOf } from '../../../support/fullRun';
import { findingsOf, ON_CLUSTER } from '../../../support/languages';
import { EXAMPLE } from '../../../support/hpcToml';

const { hpcToml } = LANGUAGES;

describe('reading hpc.toml', () => {
  const linesOf = (text: string) => (readHpcToml(text) as Fault[]).map(({ line }) => line);

  it('gives the same for CRLF, also inside a string', () => {
    const file = readHpcToml(EXAMPLE.replaceAll('\n', '\r\n')) as HpcToml;
    assert.deepEqual(file, readHpcToml(EXAMPLE));
    assert.match(file.runs!.train!.command!, /^\[ -d out \] \|\| mkdir out\npython/);
    assert.equal(file.runs!.train!.continue, 3n);
  });

  it('gives every error its line', () => {
    const text = EXAMPLE.replace('2:00:00', 'x').replace('args', 'arg').replace('{lr}', '{rate}');
    assert.deepEqual(linesOf(text), [4, 9, 14]);
    assert.deepEqual(linesOf(text.replaceAll('\n', '\r\n')), [4, 9, 14]);
    assert.deepEqual(linesOf('\n\na = 1\na = 2'), [4]);
  });

  it('refuses what is huge or deep', () => {
    const refusal = (text: string) => (readHpcToml(text) as Fault[])[0]!.message;
    assert.match(refusal('#'.repeat(1_000_001)), /over 1 MB/);
    assert.match(refusal(`a = ${'['.repeat(900_000)}`), /nests more than/);
    assert.match(refusal(`a = [${'1,'.repeat(200_000)}]`), /over 100,000 keys/);
    const runs = Array.from({ length: 501 }, (_, index) => `runs.r${index}.command = "a"\n`);
    assert.match(refusal(runs.join('')), /over 500 runs/);
    assert.match(
      refusal(runs.join('').replaceAll('runs.', 'runs.a.clusters.')),
      /over 50 clusters/,
    );
  });

  it('never throws, and reads whatever the checks pass', () => {
    const pieces = [
      ...'\n"\'\\#=,.[]{} 0-$\r\0é',
      '"""',
      '\\u0041',
      '{lr}',
      'true',
      '1.5',
      '__proto__',
      '1979-05-27',
      '[]',
      '{}',
      '\ufeff',
      ...EXAMPLE.split('\n').map((line) => `\n${line}\n`),
    ];
    const splice = fc.tuple(fc.nat(), fc.nat(6), fc.constantFrom('', ...pieces));
    const context = { ...ON_CLUSTER, site: new Sites().get('alliance/trillium') };
    let passed = 0;
    const property = fc.property(fc.array(splice, { minLength: 1, maxLength: 3 }), (splices) => {
      const text = splices.reduce((before, [position, length, piece]) => {
        const index = position % before.length;
        return before.slice(0, index) + piece + before.slice(index + length);
      }, EXAMPLE);
      const errors = findingsOf(hpcToml, text, context).filter(
        ({ severity }) => severity === 'error',
      );
      const read = readHpcToml(text);
      const expected = errors.map(({ span }) => text.slice(0, span.start).split('\n').length);
      assert.deepEqual(Array.isArray(read) ? read.map(({ line }) => line) : [], expected);
      if (errors.length === 0) passed++;
      runsIn(text);
    });
    fc.assert(property, { seed: 19, numRuns: casesOf(2000) });
    assert.ok(passed > 20);
  });

  it('splits an option from its value at the first space, and joins them again', () => {
    const entries = ['--time 2:00:00', '-J my job', '--comment=a b', '--requeue', '-n4'];
    const words = ['--time', '2:00:00', '-J', 'my job', '--comment=a b', '--requeue', '-n4'];
    assert.deepEqual(sbatchWords(entries), words);
    assert.deepEqual(sbatchEntries(words), entries);
    assert.deepEqual(sbatchEntries(['-Jmy job']), ['-J my job']);
  });
});
