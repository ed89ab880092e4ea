import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Excerpt, PART_BYTES, type ReadRange } from '../../../../src/features/jobs/logs/excerpt';
import { locationsIn } from '../../../../src/features/jobs/logs/locations';
import { Terminal } from '../../../../src/features/jobs/logs/terminal';
import { logPath } from '../../../../src/slurm/logPath';
import { examples } from '../../../support/helpers';
import { aJob } from '../../../support/jobs';

function terminalText(...pieces: Buffer[]): string {
  const terminal = new Terminal();
  for (const piece of pieces) terminal.write(piece);
  return terminal.text;
}

describe('output meant for a terminal', () => {
  it('reads the same wherever it is cut', () => {
    const bytes = Buffer.from('\x1b[1;31mé\x1b[0m\r\n\x1b]0;t\x1b\\1%\n\rb\x1b[A\r界\b2%');
    for (let cut = 0; cut < bytes.length; cut++) {
      assert.equal(terminalText(bytes.subarray(0, cut), bytes.subarray(cut)), 'é\n2%\nb');
    }
  });

  examples(
    (bytes: string) => terminalText(Buffer.from(bytes, 'latin1')),
    [
      ['a\r\nb\r\n', 'a\nb\n'],
      ['\r 10%\r 50%\r100%\ndone', '100%\ndone'],
      ['50%\r', '50%'],
      ['\x1b[1;31mred\x1b[0m \x1b]0;title\x07\x1b(Bplain', 'red plain'],
      ['1/9\b\b\b9/9', '9/9'],
      ['\router 1\n\rinner 1\x1b[A\n\rinner 2\x1b[A\router 2', 'outer 2\ninner 2'],
      ['old\x1b[2K\x1b[1Gnew', 'new'],
      ['\0\0\0after a hole\ttab', 'after a hole\ttab'],
      ['bad \xff, cut \xc3', 'bad �, cut '],
      ['cut \x1b[3', 'cut '],
    ],
  );

  it('leaves no control character but tabs and line ends', () => {
    const byte = fc.constantFrom(...Buffer.from('\x1b[]A1;m\r\n\b\x07\0a\xff', 'latin1'));
    fc.assert(
      fc.property(fc.array(byte, { size: 'medium' }), (bytes) => {
        assert.doesNotMatch(terminalText(Buffer.from(bytes)), /[^\P{Cc}\n\t]/u);
      }),
      { seed: 1 },
    );
  });
});

describe('an excerpt of a log', () => {
  let file: Buffer;
  let fetched: number;
  let excerpt: Excerpt;
  /** As readRange.sh does it, which the cluster tests run. */
  const read: ReadRange = async ({ from, maxBytes, mode }) => {
    const size = file.length;
    const skips = mode === 'latest' && (from > size || size - from > maxBytes);
    const start = skips ? Math.max(0, size - maxBytes) : from;
    const content = file.subarray(start, start + maxBytes);
    fetched += content.length;
    return { content, start, size, modifiedAt: 0 };
  };
  const follow = async (text: string) => {
    [file, fetched] = [Buffer.from(text), 0];
    await excerpt.follow(read);
    return excerpt.text;
  };
  const lines = (count: number) =>
    Array.from({ length: count }, (_, index) => `${index}`.padEnd(1023) + '\n').join('');
  const numbers = () => excerpt.text.match(/^\d+/gm)!.map(Number);
  beforeEach(() => (excerpt = new Excerpt('log')));

  it('fetches only what is new, and a few bytes to compare', async () => {
    await follow(lines(100));
    assert.equal(await follow(lines(101)), lines(101));
    assert.equal(fetched, 1024 + 64);
  });

  for (const [kind, next] of Object.entries({
    shorter: 'x\n',
    longer: 'x'.repeat(9999),
    empty: '',
  })) {
    it(`notices a ${kind} file in its place`, async () => {
      await follow(lines(3));
      assert.equal((await follow(next)).replace(/^\[The file was truncated.*\n/, '!'), `!${next}`);
    });
  }

  it('stays bounded while it follows', async () => {
    const all = lines(12_000);
    for (let count = 1000; count <= 12_000; count += 1000) {
      assert.ok((await follow(all.slice(0, count * 1024))).length < 3.01 * PART_BYTES);
      assert.equal(numbers().at(-1), count - 1);
    }
    assert.doesNotMatch(excerpt.text, /truncated/);
  });

  it('pages to the start and back with no gap, and then follows again', async () => {
    await follow(lines(12_000));
    const checkWhole = () => {
      const shown = numbers();
      assert.equal(shown.at(-1)! - shown[0]!, shown.length - 1);
      assert.ok(excerpt.text.length < 3.01 * PART_BYTES);
    };
    while (excerpt.hasEarlier) await excerpt.show('earlier', read).then(checkWhole);
    assert.deepEqual([numbers()[0], excerpt.isAtEnd], [0, false]);
    while (!excerpt.isAtEnd) await excerpt.show('later', read).then(checkWhole);
    await follow(lines(12_001));
    assert.equal(numbers().at(-1), 12_000);
  });
});

describe("a log's name", () => {
  examples(
    (logPattern: string) => logPath(aJob({ id: '7_3', batchHost: null, logPattern }), 'me'),
    [
      ['logs/%x_%A_%3a.log', '/work/logs/train_7_003.log'],
      ['%%j', '/work/%j'],
      ['%j.out', undefined],
      ['%N.out', undefined],
    ],
  );
});

describe('places in a log', () => {
  examples(
    (text: string) => locationsIn(text).map(({ path, line }) => `${path}@${line}`),
    [
      ['[rank0]:   File "/a b/train.py", line 12, in <module>', ['/a b/train.py@12']],
      ['  File "<string>", line 1', []],
      ['src/main.cu:7:3: error', ['src/main.cu@7']],
      ['   @ Main /w/run.jl:4', ['/w/run.jl@4']],
      ['/var/spool/job7/slurm_script: line 5: x: not found', ['/var/spool/job7/slurm_script@5']],
      ['12:30:01 loss 0.5:1 https://a.org:80', []],
    ],
  );
});
