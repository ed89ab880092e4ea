import assert from 'node:assert/strict';
import type { Snapshot } from '../../../src/cluster/cluster';
import { areaHolding } from '../../../src/cluster/storage/areas';
import { parseDf } from '../../../src/cluster/storage/df';
import { surveyStorage } from '../../../src/cluster/storage/survey';
import { toUsage, unknownUsage, type Usage } from '../../../src/cluster/storage/usage';
import { spokenText } from '../../../src/features/shared/row';
import { QuotaWarnings } from '../../../src/features/storage/warnings';
import { gauge } from '../../../src/features/storage/usageText';
import { storageView } from '../../../src/features/storage/vscode/storageView';
import type { RemoteCommand } from '../../../src/remote/command';
import { Sites } from '../../../src/sites/sites';
import { examples, scratchFolder } from '../../support/helpers';
import { LUSTRE_HEADER } from '../../support/quotas';

function usage(percent: number, path = '/h'): Usage {
  return toUsage(path, 'user', { space: { used: percent, soft: 100 }, files: { used: 3 } });
}

function rowsFor(...value: Usage[]) {
  const snapshot = {
    config: { name: 'c' },
    site: new Sites().get(),
    connection: { status: 'connected' },
    storage: { last: { value, at: 0 } },
  } as unknown as Snapshot;
  return storageView([snapshot]).rows;
}

function drawn(...value: Usage[]): string[] {
  return rowsFor(...value).map(
    (row) =>
      `${row.label}: ${row.description} [${row.icon?.id}, ${row.tags?.join(' ')}, ${row.path}]`,
  );
}

describe('the Storage view', () => {
  it("has an area's path in its tooltip", () => {
    assert.match(rowsFor(usage(50))[0]!.tooltip!, /^\/h\n/);
  });

  it('has one row for each area, with what is running out, and the rest in its tooltip', () => {
    const files = { used: 120, soft: 100, hard: 200, grace: '6d' };
    const quota = toUsage('/s', 'group', {
      owner: 'optics',
      space: { used: 20, hard: 100 },
      files,
    });
    const scratch = { ...quota, name: 'Scratch', purgeDays: 14 };
    const work = toUsage('/w', 'user', { space: { used: 7 }, files: { used: 3 } });
    assert.deepEqual(drawn(usage(50), scratch, { ...work, name: 'Work', purgeDays: 30 }), [
      'Home: 50% of 100 B [home, area, /h]',
      'Scratch: 120% of 100 files [error, area purged, /s]',
      'Work: 7 B used [history, area purged, /w]',
    ]);
    const [row] = rowsFor(scratch);
    assert.equal(row!.children, undefined);
    assert.deepEqual(row!.tooltip!.split('\n'), [
      '/s',
      '20 B of 100 B used (20%) · group optics',
      '120 of 100 files (120%) · group optics · Grace period: 6d left',
      'Purged after 14 days unused',
    ]);
  });

  it('says in words what its icons show', () => {
    assert.deepEqual(rowsFor(usage(94)).map(spokenText), [
      'Home, 94 B of 100 B used (94%), nearly full',
    ]);
  });

  it('shows no figure for output that was not read, and that output on a click', () => {
    const unread = unknownUsage('/h', 'Odd.', 'text');
    assert.deepEqual(drawn(unread), ['Home: usage unknown [question, area, /h]']);
    assert.match(rowsFor(unread)[0]!.tooltip!, /^Odd\.$/m);
    assert.equal(rowsFor(unread)[0]!.command, 'hpc.menu.showQuotaOutput');
  });

  it("says so when the figures are the whole file system's", () => {
    const cached =
      '{"path":"/h","scope":"filesystem","usedBytes":1,"limitBytes":10,"usedFiles":null,"limitFiles":null,"state":"ok"}';
    assert.deepEqual(drawn(JSON.parse(cached)), ['Home: 9 B free for all users [home, area, /h]']);
  });

  examples(gauge, [
    [0, '▱▱▱▱▱▱▱▱▱▱'],
    [0.999, '▰▰▰▰▰▰▰▰▰▱'],
    [7, '▰▰▰▰▰▰▰▰▰▰'],
  ]);
});

describe('a quota with no limits', () => {
  async function states(used: number, stderr: string): Promise<string[]> {
    const df = `Filesystem\nfs 100 ${used} ${100 - used} ${used}% /h\n`;
    const row = `${LUSTRE_HEADER} /h 1 0 0 - 1 0 0 -\n`;
    const fields = ['present', '/h', 'fs', 'g', '', df, 'lustre', 'user', row, ''];
    const host = {
      async run<T>({ label = '', parse }: RemoteCommand<T>): Promise<T> {
        const stdout = Buffer.from(label.startsWith('path-quota') ? fields.join('\0') : '');
        return parse({ command: label, exitCode: 0, stdout, stderr });
      },
    };
    const plain = new Sites().get();
    const site = { ...plain, quota: { ...plain.quota, reader: 'lustre' as const } };
    const usages = await surveyStorage(
      site,
      { user: 'ada', home: '/h' },
      { login: host, jump: host },
    );
    return usages.map(({ scope, state }) => `${scope} ${state}`);
  }

  it('is not trusted beside one that was refused', async () => {
    assert.deepEqual(await states(1, 'Permission denied.\n'), ['user unknown']);
    assert.deepEqual(await states(1, 'prj quotas are not enabled.\n'), ['user ok']);
  });

  it("doesn't hide a full file system", async () => {
    assert.deepEqual(await states(100, ''), ['filesystem over', 'user ok']);
  });
});

describe('the area that holds a path', () => {
  const areas = ['/a', '/a/b'].map((path) => ({ name: path, path, realPath: `/mnt${path}` }));
  examples(
    (path: string) => areaHolding(areas, path)?.path,
    [
      ['/a/b', '/a/b'],
      ['/a/bc/d', '/a'],
      ['/mnt/a/b/c', '/a/b'],
      ['/ab', undefined],
    ],
  );
});

describe('warnings of a full quota', () => {
  const scratch = scratchFolder();

  it('come once at 90% and once at the limit, and again only after a real drop', async () => {
    const warned = [];
    for (const percent of [89, 90, 95, 88, 91, 100, 96, 101, 60, 92]) {
      const due = await new QuotaWarnings(scratch()).takeDue('host', [usage(percent)]);
      if (due.length > 0) warned.push(percent);
    }
    assert.deepEqual(warned, [90, 100, 92]);
  });

  it('come in one window only, for each host, and are not reset by a failed reading', async () => {
    const take = async (host: string, ...usages: Usage[]): Promise<number> =>
      (await new QuotaWarnings(scratch()).takeDue(host, usages)).length;
    const together = await Promise.all([take('a', usage(95)), take('a', usage(95))]);
    assert.deepEqual(together.sort(), [0, 1]);
    await take('a', unknownUsage('/h', 'Hung.'));
    assert.deepEqual([await take('a', usage(95)), await take('b', usage(95), usage(91))], [0, 1]);
  });
});

describe('df', () => {
  const header = 'Filesystem 1024-blocks Used Available Capacity Mounted on\n';
  examples(
    (rows: string[]) => {
      const { usedBytes, limitBytes, limitFiles, state } = parseDf(
        '/h',
        rows.map((row) => `${header}${row}\n`).join(''),
      );
      return [usedBytes, limitBytes, limitFiles, state];
    },
    [
      [
        ['10.0.0.1@o2ib:/h 100 50 50 50% /h', 'x 0 0 0 - /h'],
        [51_200, 102_400, null, 'ok'],
      ],
      [['a 1 b 100 95 0 100% /my home'], [97_280, 102_400, null, 'over']],
      [
        ['x 100 1 99 1% /h', 'x 10 9 1 90% /h'],
        [1024, 102_400, 10, 'near'],
      ],
      [['x - - - - /h'], [null, null, null, 'unknown']],
    ],
  );
});
