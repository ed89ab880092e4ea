import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import * as v from 'valibot';
import { coalesce, oneAtATime, sleep } from '../../../src/base/async';
import { HpcError } from '../../../src/base/errors';
import { writeAtomically } from '../../../src/base/files';
import { Store } from '../../../src/base/store';
import { oneLine, slug } from '../../../src/base/text';
import { formatBytes, formatDuration } from '../../../src/base/units';
import { examples, scratchFolder } from '../../support/helpers';

describe('units and text', () => {
  examples(formatBytes, [
    [0, '0 B'],
    [1536, '1.5 KiB'],
    [1024 ** 2 - 1, '1 MiB'],
    [250.4 * 1024 ** 4, '250 TiB'],
  ]);
  examples(formatDuration, [
    [0, '0s'],
    [119, '1m'],
    [3600, '1h'],
    [11_100, '3h 5m'],
    [187_200, '2d 4h'],
  ]);
  examples(oneLine, [['a\r\nb\tc\u001b[0m\u202e', 'a↵b c [0m ']]);
  examples(
    (text: string) => slug(text, 'x'),
    [
      ['Grète GPU_01', 'grete-gpu-01'],
      ['实验', 'x'],
      ['../-a-', 'a'],
    ],
  );
});

describe('HpcError', () => {
  it("holds the summary, the program's words and the next step in its message", () => {
    const error = new HpcError('timeout', 'It failed.', {
      stderr: 'a\r\n b\n',
      nextStep: 'Retry.',
    });
    assert.equal(error.message, 'It failed. “a b” Retry.');
  });
});

describe('coalesce', () => {
  it('gives callers during a run one later run to share, also after a failure', async () => {
    let runs = 0;
    const refresh = coalesce(async () => {
      if (++runs === 1) throw new Error('first');
      return runs;
    });
    const results = await Promise.all([refresh().catch(String), refresh(), refresh()]);
    assert.deepEqual([...results, await refresh()], ['Error: first', 2, 2, 3]);
  });
});

describe('files', () => {
  const scratch = scratchFolder();

  it('leaves the old file, and no draft, when the check fails', async () => {
    fs.writeFileSync(scratch('f'), 'old');
    await assert.rejects(
      writeAtomically(scratch('f'), 'new', { check: () => Promise.reject(new Error('no')) }),
    );
    assert.deepEqual(
      [fs.readFileSync(scratch('f'), 'utf8'), fs.readdirSync(scratch())],
      ['old', ['f']],
    );
  });

  it('loses no change when windows write at once', async () => {
    const numbers = [...Array(12).keys()];
    const store = () => new Store(path.join(scratch('new'), 's.json'), v.number());
    await Promise.all(numbers.map((n) => store().update((records) => [...records, n])));
    assert.deepEqual(
      (await store().read()).sort((a, b) => a - b),
      numbers,
    );
  });

  for (const content of ['{ "version": 1, "reco', '{ "version": 2, "records": [] }']) {
    it(`never overwrites a store that it can't read: ${content}`, async () => {
      fs.writeFileSync(scratch('s.json'), content);
      await assert.rejects(
        new Store(scratch('s.json'), v.number()).update(() => []),
        { kind: 'local-file' },
      );
      assert.equal(fs.readFileSync(scratch('s.json'), 'utf8'), content);
    });
  }
});

describe('oneAtATime', () => {
  it('keeps the order, and goes on after a failure', async () => {
    const takeTurn = oneAtATime();
    const steps: string[] = [];
    const first = takeTurn(async () => {
      await sleep(1);
      steps.push('first');
      throw new Error('failed');
    });
    const second = takeTurn(async () => steps.push('second'));
    await assert.rejects(first, /failed/);
    assert.equal(await second, 2);
    assert.deepEqual(steps, ['first', 'second']);
  });
});
