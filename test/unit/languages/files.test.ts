import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import * as path from 'node:path';
import fc from 'fast-check';
import { hpcLint, type Row } from '../../../src/hosts/cli/hpcLint';
import { languageOf, LANGUAGES, lint } from '../../../src/languages';
import { decode } from '../../../src/languages/source';
import type { Span } from '../../../src/languages/spans';
import { kindBegun } from '../../../src/languages/starters';
import { Sites } from '../../../src/sites/sites';
import { examples } from '../../support/helpers';
import { findingsOf, ON_CLUSTER, snippetsOf } from '../../support/languages';

describe('which files are ours', () => {
  examples(
    ([file, text]: string[]) => languageOf(file!, text!)?.id,
    [
      [['/a/job.slurm', ''], 'sbatch'],
      [['/a/train.py', '#!/usr/bin/env python\n#SBATCH -t 5'], 'sbatch'],
      [['/a/late.sh', '#!/bin/sh\nls\n#SBATCH -t 5'], 'sbatch'],
      [['/a/plain.sh', '#!/bin/sh\nls'], undefined],
      [['/a/launch.sh', '#!/bin/sh\nsbatch <<END\n#SBATCH -t $1\nEND'], undefined],
      [['/a/README.md', '# Jobs\n#SBATCH -t 5'], undefined],
      [['/home/me/.edf/a.toml', ''], 'edf'],
      [['/a/a.edf.toml', ''], 'edf'],
      [['/a/a.toml', 'image = "ubuntu"\nmount = [\n[env]\nA = '], 'edf'],
      [['/a/pyproject.toml', '[project]\nname = "a"\nimage = "b"'], undefined],
      [['/a/hugo.toml', 'title = "a"\nbaseURL = "/"\nimage = "b"'], undefined],
      [['/a/post.toml', 'image = "cover.png"'], undefined],
      [['/a/Singularity', ''], 'apptainer'],
      [['/a/Singularity.cuda', 'bootstrap: docker'], 'apptainer'],
      [['/a/a.def', '# note\n%post\n'], 'apptainer'],
      [['/a/a.def', 'FROM ubuntu:24.04\nRUN ls'], 'apptainer'],
      [['/a/Singularity.md', 'Bootstrap: docker'], undefined],
      [['/a/Singularity.sh', '#!/bin/sh\ncat >a.def <<END\nBootstrap: docker\nEND'], undefined],
      [['/a/singularity.yaml', 'bootstrap: docker'], undefined],
      [['/a/Make.def', 'CC = gcc\nbootstrap: all'], undefined],
      [['/a/zlib.def', 'LIBRARY zlib\nEXPORTS\n  inflate'], undefined],
      [['/a/ops.def', '#define OP(a)\n#undef OP'], undefined],
      [['/a/tex.def', '%% A package\n%post-processing\n\\def\\a{}'], undefined],
      [['/a/Lists.def', 'DEFINITION MODULE Lists;\nFROM Storage IMPORT ALLOCATE;'], undefined],
    ],
  );
});

describe('what a file that is only begun may become', () => {
  examples(
    ([file, text, site]: string[]) => kindBegun(file!, text!, new Sites().get(site)),
    [
      [['/a/torch.def', ''], 'apptainer'],
      [['/a/torch.def', '# note\nBoo'], 'apptainer'],
      [['/a/zlib.def', 'LIBRARY zlib'], undefined],
      [['/a/env.toml', 'ima'], 'edf'],
      [['/a/env.toml', 'name = "a"'], undefined],
      [['/a/torch.toml', ''], undefined],
      [['/a/torch.toml', '', 'cscs'], 'edf'],
      [['/a/pyproject.toml', '', 'cscs'], undefined],
    ],
  );
});

describe('files as people save them', () => {
  const SAMPLES = {
    'a.sbatch': '#!/bin/bash\n# Größe 模型\n#SBATCH -J 実験 -o ~/a\nls\n',
    'a.toml': '# Größe 模型\nimage = "ubuntu"\nworkdir = "~/実験"\n',
    'a.def': '# Größe 模型\nBootstrap: docker\nFrom: a\n%post\n  yum install 実験\n',
  };
  const utf16 = (text: string): Buffer => Buffer.from(text, 'utf16le');
  const ERROR = 'error encoding';
  /** What each adds to the clean file's findings, for the three samples in turn. */
  const WAYS: [string, (text: string) => string | Buffer, (string | undefined)[]][] = [
    ['CRLF', (text) => text.replaceAll('\n', '\r\n'), ['error line-ends']],
    ['a byte order mark', (text) => `\ufeff${text}`, [ERROR, 'warning encoding', ERROR]],
    ['UTF-16', (text) => utf16(`\ufeff${text}`), [ERROR, ERROR, ERROR]],
    ['big-endian UTF-16 with no mark', (text) => utf16(text).swap16(), [ERROR, ERROR, ERROR]],
    ['Latin-1', (text) => Buffer.from(text.replace(/[^\0-\xff]/g, 'é'), 'latin1'), []],
    ['tabs', (text) => text.replaceAll(' ', '\t'), []],
    ['no last newline', (text) => text.trimEnd(), []],
  ];
  const read = (file: string, content: string | Buffer): string[] => {
    const source = decode(Buffer.from(content));
    return lint(languageOf(file, source.text)!, source).map(
      ({ severity, code }) => `${severity} ${code}`,
    );
  };

  for (const [way, save, additions] of WAYS) {
    it(way, () => {
      for (const [index, [file, text]] of Object.entries(SAMPLES).entries()) {
        const clean = read(file, text);
        assert.equal(clean.length, 1);
        assert.deepEqual(read(file, save(text)), [additions[index] ?? [], clean].flat(), file);
      }
    });
  }

  it('names carriage returns alone as the cause', () => {
    assert.deepEqual(
      Object.entries(SAMPLES).map(([file, text]) => read(file, text.replaceAll('\n', '\r'))),
      [['warning line-ends'], ['error line-ends'], ['error line-ends']],
    );
  });
});

describe('any text at all', () => {
  const PIECES = [
    ...'\n\n\r\t "\'`\\#%=:,-[]{}()<>$|&\0–“\u00a0😀',
    '<<',
    '${',
    '{{',
    'constructor',
    '__proto__',
  ];
  const context = { ...ON_CLUSTER, site: new Sites().get('dei'), folderEntries: ['a/'] };
  const splices = fc.array(fc.tuple(fc.nat(), fc.nat(12), fc.constantFrom('', ...PIECES)), {
    maxLength: 12,
  });

  for (const language of Object.values(LANGUAGES)) {
    it(`makes no ${language.id} feature throw or point outside the text`, () => {
      const seeds = fc.constantFrom('', ...snippetsOf(language.id).map(([, text]) => text));
      const property = fc.property(seeds, splices, fc.nat(), (seed, changes, place) => {
        const text = changes.reduce((before, [position, length, piece]) => {
          const index = position % (before.length + 1);
          return before.slice(0, index) + piece + before.slice(index + length);
        }, seed);
        const offset = place % (text.length + 1);
        const findings = findingsOf(language, text, context);
        const completions = language.complete(text, offset, context);
        const spans: Span[] = [
          ...findings.flatMap(({ span, fix }) => [
            span,
            ...(fix && 'edits' in fix ? fix.edits : []),
          ]),
          ...[...completions, ...language.outline(text)].map(({ span }) => span),
          language.hover(text, offset)?.span ?? { start: 0, end: 0 },
        ];
        for (const { start, end } of spans)
          assert.ok(0 <= start && start <= end && end <= text.length);
        for (const { span } of completions) assert.ok(span.start <= offset && offset <= span.end);
        language.hints?.(text, '/a');
        language.remotePaths?.(text);
        language.remoteFolderAt?.(text, offset);
      });
      fc.assert(property, { seed: 5, numRuns: 1500 });
    });
  }
});

describe("real users' files", () => {
  const corpus = path.resolve('../shared/corpus');
  const index = path.join(corpus, 'index.tsv');

  for (const folder of ['sbatch', 'edf', 'def']) {
    it(`in ${folder} get the real parser's verdict`, function () {
      if (!existsSync(index)) this.skip();
      const rows = readFileSync(index, 'utf8')
        .split('\n')
        .map((row) => row.split('\t'));
      const files = rows.filter(([file]) => file!.startsWith(`${folder}/`));
      assert.ok(files.length > 50);
      for (const [file = '', verdict, message = ''] of files) {
        const { stdout, stderr } = hpcLint(['--format=json', path.join(corpus, file)]);
        const lines = readFileSync(path.join(corpus, file), 'utf8').toLowerCase().split('\n');
        const errors = (JSON.parse(stdout) as Row[]).filter(({ severity }) => severity === 'error');
        const culprit = CULPRIT.exec(message)?.slice(1).find(Boolean)?.toLowerCase() ?? '';
        const tomlLine = Number(/at line (\d+)/.exec(message)?.[1] ?? 0);
        const atFault = errors.filter(
          ({ line }) => lines[line - 1]!.includes(culprit) && (!tomlLine || line === tomlLine),
        );
        if (verdict !== 'either') assert.equal(stderr, '', `${file} is not recognised`);
        if (verdict === 'accepted') assert.deepEqual(errors, [], file);
        if (verdict === 'site-option') assert.deepEqual(atFault, [], file);
        if (verdict === 'refused') assert.notDeepEqual(atFault, [], `${file}: ${message}`);
      }
    });
  }
});

/** The word that a real parser's message blames. */
const CULPRIT =
  /(?:script|found|specified): (\S+)|option '(--[\w-]+)|value "(.*)"|Invalid (--[\w-]+)/;
