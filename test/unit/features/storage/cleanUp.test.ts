import assert from 'node:assert/strict';
import { warningDays } from '../../../../src/features/storage/purge';
import { safeAreas } from '../../../../src/features/storage/questions';
import type { Part } from '../../../../src/features/storage/scan';
import { describeRemoval } from '../../../../src/features/files/deleteQuestions';
import { Handles } from '../../../../src/features/shared/vscode/html';
import { drawPurge } from '../../../../src/features/storage/vscode/purgePage';
import { drawSpace, drawTreemap } from '../../../../src/features/storage/vscode/spacePage';
import { examples } from '../../../support/helpers';

const MARKUP = `"><img src=x onerror='1'>`;
const part = (path: string, bytes: number, files: number, parts: Part[] = []): Part => ({
  path,
  bytes,
  files,
  parts,
  isFolder: true,
});

describe('the days of warning before a purge', () => {
  examples(warningDays, [
    [1, 1],
    [14, 7],
    [30, 8],
    [60, 15],
  ]);
});

describe('the areas that are offered as safe storage', () => {
  it('leave out a scratch for which no rule is known', () => {
    const areas = ['Home', 'Scratch', 'Project'].map((name) => ({ name, path: `/${name}` }));
    const offered = safeAreas([...areas, { name: 'Fast', path: '/fast', purgeDays: 14 }]);
    assert.deepEqual(offered, [areas[0], areas[2]]);
  });
});

describe('what a deletion shows', () => {
  const measured = { realPath: '/a\nb', bytes: 2048, files: 1200, isWhole: true, isLink: false };
  examples(
    (change: object) => describeRemoval({ ...measured, ...change }),
    [
      [{}, '/a↵b (2 KiB in 1,200 files)'],
      [{ isWhole: false }, '/a↵b (at least 2 KiB in 1,200 files)'],
      [{ files: 1 }, '/a↵b (2 KiB)'],
      [{ isLink: true }, '/a↵b (only the link)'],
    ],
  );
});

describe('the clean-up pages', () => {
  it('give each tile its share of the picture, by either measure', () => {
    const root = part('/h', 1000, 100, [part('/h/big', 750, 10), part('/h/many', 200, 90)]);
    const shares = (measure: 'bytes' | 'files') => {
      const { markup } = drawTreemap(root, measure, new Handles());
      const tiles = markup.matchAll(
        /width="([\d.]+)%"\s+height="([\d.]+)%"\s+data[^]*?<title>(.*?):/g,
      );
      return [...tiles].map(([, width, height, path]) => [
        path,
        Math.round((+width! * +height!) / 100),
      ]);
    };
    assert.deepEqual(shares('bytes'), [
      ['/h/big', 75],
      ['/h/many', 20],
    ]);
    assert.deepEqual(shares('files'), [
      ['/h/many', 90],
      ['/h/big', 10],
    ]);
  });

  it('keep names as text, and say when they have not seen everything', () => {
    const inner = part(`/${MARKUP}/${MARKUP}`, 10, 1);
    const culprit = {
      ...inner,
      realPath: inner.path,
      kind: 'pip',
      isWhole: true,
      isLink: false,
    } as const;
    const scan = { ...part(`/${MARKUP}`, 10, 1, [inner]), ending: 'cut' } as const;
    const space = drawSpace({ scan, culprits: [culprit] }, new Handles()).markup;
    const due = {
      files: [{ path: `${MARKUP}/a`, size: 1, daysLeft: 0 }],
      withinDays: 7,
      isWhole: false,
    };
    const area = { name: MARKUP, path: MARKUP, purgeDays: 14, purgeNote: MARKUP };
    const purge = drawPurge(area, due, new Handles()).markup;
    for (const markup of [space, purge]) {
      assert.doesNotMatch(markup, /<img|'1'/);
      assert.match(markup, /&#60;img/);
    }
    assert.match(space, /At least[^]*has not seen everything/);
    assert.match(purge, /may\s+be\s+more/);
  });

  it('draw an empty folder', () => {
    const scan = { ...part('/h', 0, 0), ending: 'whole' } as const;
    const { markup } = drawSpace({ scan, culprits: [] }, new Handles());
    assert.match(markup, /0 B in 0 files/);
    assert.doesNotMatch(markup, /NaN/);
  });
});
