import assert from 'node:assert/strict';
import {
  confirmIfLarge,
  folderAround,
  type LargeTransfer,
} from '../../../../src/features/files/largeTransfer';
import { hasKind } from '../../../../src/base/errors';
import type { Cluster } from '../../../../src/cluster/cluster';
import { Sites } from '../../../../src/sites/sites';
import { examples } from '../../../support/helpers';

const GIB = 1024 ** 3;
const NARVAL = 'a1713da6-098f-40e6-b3aa-034efe8b6e5b';

/** Takes one button. The folder is a link to `real`. */
async function ask(site: string, button: string, changes: Partial<LargeTransfer>, real = '/s') {
  const seen: { text?: string; buttons?: string[]; link?: string; goesOn?: boolean } = {};
  const dialogs = {
    async confirm(_question: string, text: string, ...buttons: string[]) {
      Object.assign(seen, { text, buttons });
      return button;
    },
    openLink: async (link: string) => (seen.link = link),
  };
  const cluster = { site: new Sites().get(site), run: (async () => [real]) as Cluster['run'] };
  const transfer = { bytes: 50 * GIB, folder: '/link', side: 'origin', ...changes } as const;
  seen.goesOn = await confirmIfLarge(dialogs, cluster, transfer).then(
    () => true,
    (error) => (assert.ok(hasKind(error, 'cancelled'), error), false),
  );
  return seen;
}

describe('very large data', () => {
  it("is pointed to the site's own way", async () => {
    assert.deepEqual(await ask('gwdg', '', { bytes: 49 * GIB }), { goesOn: true });
    const { text, goesOn, link } = await ask('gwdg', 'Use the Login Node', {});
    assert.match(text!, /transfer host, transfer\.hpc\.gwdg\.de/);
    assert.deepEqual([goesOn, link], [true, undefined]);
    assert.match((await ask('alliance/killarney', 'Learn More', {})).link!, /wiki\/Globus$/);
    assert.match((await ask('generic', 'Use the Login Node', {})).text!, /Ask your site/);
  });

  for (const [side, real, expected] of [
    ['origin', '/scratch/ann', '/scratch/ann/'],
    ['destination', '/scratch/a&b #1+ü', '/scratch/a&b #1+ü/'],
    ['origin', '/scratch/caf\udce9/raw', '/scratch/'],
    ['origin', '/', '/'],
  ] as const) {
    it(`opens Globus with ${expected} as its ${side}, and sends nothing itself`, async () => {
      const seen = await ask('alliance/narval', 'Open Globus', { side }, real);
      assert.deepEqual([seen.buttons, seen.goesOn], [['Open Globus', 'Use the Login Node'], false]);
      const { origin, pathname, searchParams } = new URL(seen.link!);
      assert.deepEqual(
        [origin + pathname, searchParams.get(`${side}_id`), searchParams.get(`${side}_path`)],
        ['https://app.globus.org/file-manager', NARVAL, expected],
      );
    });
  }

  examples(
    (paths: string[]) => folderAround(paths.map((path) => ({ path }))),
    [
      [['/a/b/c'], '/a/b'],
      [['/a/run/x', '/a/run-2/y'], '/a'],
      [['/a/x', '/b/y'], '/'],
    ],
  );
});
