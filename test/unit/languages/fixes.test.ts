import assert from 'node:assert/strict';
import { LANGUAGES } from '../../../src/languages';
import type { Finding } from '../../../src/languages/findings';
import type { Language } from '../../../src/languages/language';
import { closest } from '../../../src/languages/spelling';
import { casesOf } from '../../support/fullRun';
import { examples } from '../../support/helpers';
import { EXAMPLE } from '../../support/hpcToml';
import { findingsOf, offeredFixes, ON_CLUSTER, snippetsOf } from '../../support/languages';
import { Dice } from '../../support/mistakes/dice';
import { pairOf, scriptOf } from '../../support/mistakes/scripts';
import { SMALL } from '../../support/mistakes/shapes';

const { sbatch, edf } = LANGUAGES;
const script = (rest: string): string => scriptOf([rest]);

const SAMPLES: Record<string, string[]> = {
  sbatch: [
    script(
      '--partition=gpu:shared --account=science --qos=short --time=9 --gres=gpu:a100:1 --constraint=inet --dependency=afterok:12 --mail-type=BEGIN,FAIL --hint=nomultithread',
    ),
  ],
  edf: [
    'base_environment = "pytorch"\nwritable = true\nmounts = ["/a:/b:ro+private", "/c.sqsh:/c:sqsh"]\n',
  ],
  'hpc-toml': [EXAMPLE],
};

/** Right texts, each with one word mistyped or one mark put in or left out. */
function slipsIn(language: Language): { right: string; wrong: string; isWord: boolean }[] {
  const samples = [
    ...(SAMPLES[language.id] ?? []),
    ...snippetsOf(language.id).map(([, text]) => text),
  ];
  return Array.from({ length: casesOf(1600) }, (_, seed) => {
    const dice = new Dice(`${language.id} ${seed}`);
    const right = dice.pick(samples);
    const isWord = dice.chance(70);
    const { 0: found, index } = dice.pick([...right.matchAll(isWord ? /[a-z]{3,}/gi : /\W/g)]);
    const typed = isWord
      ? dice.mistype(found)
      : dice.pick(['', ' ', '–', '“', '\u00a0', '~', ',', found + found]);
    return {
      right,
      wrong: right.slice(0, index) + typed + right.slice(index + found.length),
      isWord,
    };
  });
}

/** Takes the first fix until there is none. */
function mendAll(language: Language, text: string): string {
  const seen = new Set<string>();
  for (let now = text; ;) {
    assert.ok(!seen.has(now) && seen.size < 20, `the fixes never end for:\n${text}`);
    seen.add(now);
    const [next] = offeredFixes(language, now, ON_CLUSTER);
    if (!next) return now;
    now = next.text;
  }
}

function assertClears(language: Language, text: string): number {
  const offered = offeredFixes(language, text, ON_CLUSTER);
  for (const { finding, text: after } of offered) {
    const isIt = ({ message }: Finding): boolean => message === finding.message;
    const count = (some: string): number =>
      findingsOf(language, some, ON_CLUSTER).filter(isIt).length;
    assert.ok(count(after) < count(text), `${finding.message} stays in:\n${after}`);
  }
  mendAll(language, text);
  return offered.length;
}

describe('quick fixes', () => {
  for (const language of Object.values(LANGUAGES)) {
    it(`in ${language.id} clear their finding, come to an end, and guess no other word`, function () {
      this.timeout(60_000);
      let restored = 0;
      for (const { right, wrong, isWord } of slipsIn(language)) {
        assertClears(language, wrong);
        if (!isWord) continue;
        const before = findingsOf(language, right, ON_CLUSTER).map(({ message }) => message);
        for (const { finding, text } of offeredFixes(language, wrong, ON_CLUSTER)) {
          const { span, message, fix } = finding;
          const isGuess = fix!.title.startsWith('Change to') && !before.includes(message);
          // Where a definition is mistyped, its uses are the ones to be marked.
          const slip = [...wrong].findIndex((char, index) => char !== right[index]);
          if (!isGuess || slip < span.start || slip > span.end) continue;
          assert.equal(text, right, `${message} in:\n${wrong}`);
          restored++;
        }
      }
      assert.ok(restored > 5, `only ${restored} slips were mended`);
    });
  }

  it("clear their finding in scripts with people's mistakes", function () {
    this.timeout(60_000);
    const texts = Array.from({ length: casesOf(1600) }, (_, seed) =>
      scriptOf(pairOf(SMALL, `fix ${seed}`).mistaken),
    );
    assert.ok(texts.filter((text) => assertClears(sbatch, text) > 0).length > 30);
  });

  examples(
    (rest: string) => /#SBATCH (.*)/.exec(mendAll(sbatch, script(rest)))![1],
    [
      ['-d afterOk=12,13', '-d afterok:12:13'],
      ['-d after_ok:12', '-d afterok:12'],
      ['--gres=gpus:1', '--gres=gpu:1'],
      ['--gres=a100:2', '--gres=gpu:a100:2'],
      ['--gres=gpu=2', '--gres=gpu:2'],
      ['--gres=gpu:2:a100', '--gres=gpu:a100:2'],
      ['--gpus=gpu:2', '--gpus=2'],
      ['--begin=now+2h', '--begin=now+2hours'],
      ['--begin=4pm', '--begin=4:00pm'],
      ['--hold=yes', '--hold'],
      ['-p cpus', '-p cpu'],
      // What is meant is not known, or is not what a fix could give.
      ...[
        '-d afterok',
        '-d afterok:',
        '-p gpu',
        '-p gpu:shared -G h100:1',
        '--hold=no',
        '--mem=1.5',
        '--cpus-per-socket=2',
        '--mem-per-task=1G',
        '--exclusive please',
        '--signal=B:USR@120',
        '--gres=gpu,2',
      ].map((rest): [string, string] => [rest, rest]),
    ],
  );

  examples(
    (flags: string) =>
      /:\/b:(.*)"/.exec(mendAll(edf, `image = "a"\nmounts = ["/a:/b:${flags}"]`))![1],
    [
      ['readonly', 'ro'],
      ['RO,privat', 'ro+private'],
      ['squashfs', 'sqsh'],
      ['rx', 'rx'],
      ['rw+sqsh', 'rw+sqsh'],
    ],
  );
});

describe('the name that a word is a slip for', () => {
  examples(
    ([word, ...names]: string[]) => closest(word!, names),
    [
      [['gup', 'cpu', 'gpu'], 'gpu'],
      [['A100', 'a100', 'h100'], 'a100'],
      [['gpu_short', 'gpu-short', 'cpu-short'], 'gpu-short'],
      [['gpu', 'cpu'], undefined],
      [['gpu-long', 'cpu-long'], undefined],
      [['v100', 'a100'], undefined],
      [['l40', 'l40s'], undefined],
      [['proj123', 'proj124'], undefined],
      [['shor', 'short', 'shore'], undefined],
    ],
  );
});
