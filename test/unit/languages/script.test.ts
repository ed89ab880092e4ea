import assert from 'node:assert/strict';
import { cleanScript } from '../../../src/languages/sbatch/clean';
import { directiveWords, optionValue } from '../../../src/languages/sbatch/directives';
import { setOption } from '../../../src/languages/sbatch/edit';
import { examples } from '../../support/helpers';
import { applyEdits } from '../../support/languages';

describe('directives', () => {
  examples(directiveWords, [
    ['#!/bin/sh\n\n# note\n#SBATCH -J "a b"c -t 5 # why\n##SBATCH -p x', ['-J', 'a bc', '-t', '5']],
    ["#SBATCH -o a\\ b -e 'x#y' -J a#b", ['-o', 'a b', '-e', 'x#y', '-J', 'a']],
    ['ls\n#SBATCH -H', []],
  ]);
});

describe("an option's value", () => {
  examples(
    (line: string) => optionValue(line.split(' '), 'clusters'),
    [
      ['-M a --clusters b', 'b'],
      ['--cluster=a', 'a'],
      ['--cluster-constraint=a', undefined],
    ],
  );
});

describe('an option that is set', () => {
  const script = (options: string[]) =>
    ['#!/bin/sh', ...options.map((option) => `#SBATCH ${option}`), 'ls'].join('\n');

  it('leaves the flags that it was bundled with', () => {
    const before = script(['-Ht5']);
    assert.equal(applyEdits(before, setOption(before, 'time', '9')), script(['-H --time=9']));
  });

  it("goes to a heterogeneous job's first component", () => {
    for (const first of [['-n 1'], []]) {
      const before = script([...first, 'hetjob', '-n 2']);
      assert.equal(
        applyEdits(before, setOption(before, 'mem', '4G')),
        script([...first, '--mem=4G', 'hetjob', '-n 2']),
      );
    }
  });
});

describe('the submitted copy', () => {
  it('keeps bytes that are not UTF-8, and a lone carriage return', () => {
    const cleaned = cleanScript(Buffer.from('caf\xe9\r\nprintf "\r"\r\n', 'latin1'));
    assert.equal(cleaned.toString('latin1'), 'caf\xe9\nprintf "\r"\n');
  });

  it('reads big-endian UTF-16', () => {
    assert.equal(cleanScript(Buffer.from('\ufeff#!é\r\n', 'utf16le').swap16()).toString(), '#!é\n');
  });
});
