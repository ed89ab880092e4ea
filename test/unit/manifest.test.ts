// package.json, held to the table of job actions and to VS Code's UX guidelines.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { globSync } from 'tinyglobby';
import { contributes } from '../../package.json';
import { JOB_ACTIONS, tagOf, type JobAction } from '../../src/features/jobs/vscode/actions';
import { arrayRow, jobRow } from '../../src/features/jobs/vscode/jobRows';
import { FIRST, FIRST_FOR_SEVERAL } from '../../src/features/jobs/vscode/menuOrder';
import { NEED_A_JOB } from '../../src/features/jobs/vscode/palette';
import type { Job } from '../../src/slurm/job';
import { aJob } from '../support/jobs';

interface Entry {
  readonly command: string;
  readonly when?: string;
  readonly group?: string;
}

const HAS_CLUSTER = "config.hpc.clusters != '[]'";
const SMALL_WORDS = /^(a|against|as|for|from|in|of|on|the|to|with|srun)$/;

const menus: Record<string, Entry[]> = contributes.menus;
const commands: { command: string; title: string; category: string; icon?: string }[] =
  contributes.commands;
const rowEntries = menus['view/item/context']!.filter((entry) => !('submenu' in entry));
const moreEntries = menus['hpc.jobMore']!;
const isButton = ({ group = '' }: Entry) => group.startsWith('inline');
const idsOf = (entries: Entry[]) => entries.map(({ command }) => command.replace('hpc.', ''));
const titleButtons = menus['view/title']!.filter(({ group }) => group?.startsWith('navigation'));

/** Whether a clause holds for one row. But for a selection, it joins its conditions with &&. */
function applies({ when = '' }: Entry, view: string, tags: readonly string[] = []): boolean {
  const forOneRow = when
    .replace(' && !listMultiSelection', '')
    .replace(/\((.*) \|\| listMultiSelection.*\)/, '$1');
  return forOneRow.split(' && ').every((condition) => {
    if (condition === HAS_CLUSTER) return true;
    const [, not, key, operator, value = ''] =
      /^(!\()?(view|viewItem) (==|!=|=~) (\S+?)\)?$/.exec(condition) ?? assert.fail(condition);
    const actual = key === 'view' ? view : tags.join(' ');
    const matches =
      operator === '=~' ? new RegExp(value.slice(1, -1)).test(actual) : actual === value;
    return matches === (!not && operator !== '!=');
  });
}

/** An app's row is in the Jobs view, and is no job's. */
const APP_TAG = /\\b(app|enteredApp|readyApp)\\b/;

describe('the job actions in the manifest', () => {
  function assertEntries(where: string, actual: Entry[], expected: Entry[]): void {
    const list = (verb: string, entries: Entry[], others: Entry[]) => {
      const lacking = entries.filter(
        (one) => !others.some((other) => isDeepStrictEqual(one, other)),
      );
      const text = lacking.map((entry) => `${JSON.stringify(entry, undefined, 2)},\n`).join('');
      return text && `${verb} "${where}" in package.json:\n${text}`;
    };
    const advice = list('Remove from', actual, expected) + list('Add to', expected, actual);
    assert.ok(advice === '', advice);
    assert.equal(actual.length, expected.length, `"${where}" has an entry twice.`);
  }
  const among = (expected: Entry[]) => (entry: Entry) =>
    expected.some(({ command }) => command === entry.command);
  const has = (tag: string) => String.raw`viewItem =~ /\b${tag}\b/`;

  it('are declared with their titles and icons', () => {
    const expected = JOB_ACTIONS.flatMap(({ command, title, button, palette }) => [
      { command, title, category: 'HPC', ...(button && { icon: `$(${button.icon})` }) },
      ...(palette ? [{ command: palette.command, title: palette.title, category: 'HPC' }] : []),
    ]);
    assertEntries('commands', commands.filter(among(expected)), expected);
  });

  it('are in the palette while they may have a job to act on', () => {
    const listed = JOB_ACTIONS.filter((action) => action.run ?? NEED_A_JOB.includes(action));
    const expected = listed.flatMap((action) => {
      const { command, palette, isJoined } = action;
      const when = NEED_A_JOB.includes(action)
        ? String.raw`${HAS_CLUSTER} && !(hpc.idle =~ /\b${tagOf(action)}\b/)`
        : HAS_CLUSTER;
      const isHidden = isJoined ?? command.startsWith('hpc.menu.');
      return [
        { command, when: isHidden ? 'false' : when },
        ...(palette ? [{ command: palette.command, when }] : []),
      ];
    });
    assertEntries('commandPalette', menus.commandPalette!.filter(among(expected)), expected);
  });

  const mayBeFirst = (action: JobAction) => Object.values(FIRST).flat().includes(tagOf(action));

  it("make up a job's submenu", () => {
    const expected = JOB_ACTIONS.flatMap((action) => {
      const { command, menu } = action;
      const tagged = has(tagOf(action));
      const shown = menu?.orAnySelection
        ? `(${tagged} || listMultiSelection && ${has('job')})`
        : tagged;
      const notFirst = `!(${has(`${tagOf(action)}First`)})`;
      const rest = mayBeFirst(action) ? `${shown} && (${notFirst} || listMultiSelection)` : shown;
      const when = FIRST_FOR_SEVERAL.includes(tagOf(action))
        ? `${tagged} && ${notFirst} && !listMultiSelection`
        : rest;
      return menu ? { command, when, group: menu.group } : [];
    });
    assertEntries('hpc.jobMore', moreEntries, expected);
  });

  it("make up the head of a job's menu, and its buttons", () => {
    const actual = rowEntries.filter(
      ({ when }) => when?.includes('hpc.jobs') && !APP_TAG.test(when),
    );
    const entriesOf = (action: JobAction, index: number): Entry[] => {
      const { command, menu, button } = action;
      if (!menu) return [];
      const entry = (group: string, ...conditions: string[]) => ({
        command,
        when: ['view == hpc.jobs', ...conditions].join(' && '),
        group,
      });
      const tagged = has(tagOf(action));
      // Its place there is for package.json to choose.
      const place = actual.find((one) => one.command === command && !isButton(one))?.group;
      const isFirst = has(`${tagOf(action)}First`);
      const heading = FIRST_FOR_SEVERAL.includes(tagOf(action))
        ? `(${isFirst} || listMultiSelection && ${has('job')})`
        : `${isFirst} && !listMultiSelection`;
      const head = mayBeFirst(action) ? [entry(place ?? '1_first', heading)] : [];
      if (!button) return head;
      const isFree = JOB_ACTIONS.slice(0, index)
        .filter((earlier) => earlier.button?.position === button.position)
        .map((earlier) => `!(${has(tagOf(earlier))})`);
      return [...head, entry(`inline@${button.position}`, tagged, ...isFree)];
    };
    assertEntries('view/item/context', actual, JOB_ACTIONS.flatMap(entriesOf));
  });
});

describe('the commands in the manifest', () => {
  it('have titles in title case, with one kind of ellipsis', () => {
    for (const { title, category } of commands) {
      const words = title.replace(/[…?]$/, '').split(' ');
      const isTidy = (word: string) => /^[A-Z][\w-]*$/.test(word) || SMALL_WORDS.test(word);
      assert.ok(words.every(isTidy), title);
      assert.equal(category, 'HPC');
    }
  });

  it('have an icon where they are buttons', () => {
    for (const entry of [...rowEntries.filter(isButton), ...titleButtons]) {
      assert.ok(commands.find(({ command }) => command === entry.command)?.icon, entry.command);
    }
  });

  it('are in the palette before there is a cluster only if they lead somewhere', () => {
    const limited = new Set(idsOf(menus.commandPalette!));
    const always = idsOf(commands).filter((id) => !limited.has(id));
    assert.deepEqual(always.sort(), [
      ...['addCluster', 'attach', 'getStarted', 'importSite', 'manageTokens', 'newDefinitionFile'],
      ...['newEdf', 'newJobScript', 'openSettings', 'removeAll', 'showOutput', 'submit'],
    ]);
  });

  it("stay out of the palette if they need a menu's argument, or are a choice of another", () => {
    const hidden = idsOf(menus.commandPalette!.filter(({ when }) => when === 'false'));
    const ofMenus = idsOf(commands).filter((id) => id.startsWith('menu.'));
    const joined = idsOf(JOB_ACTIONS.filter(({ isJoined }) => isJoined));
    assert.deepEqual(hidden.sort(), [...ofMenus, ...joined, 'cancelAll'].sort());
  });
});

describe('the menus in the manifest', () => {
  it("stay out of other files' menus until there is a cluster", () => {
    const entries = [...menus['explorer/context']!, ...menus['editor/context']!];
    const always = entries.filter(({ when }) => !when?.includes(HAS_CLUSTER));
    assert.deepEqual(idsOf(always), ['download', 'importSite']);
  });

  it("repeat each row's button in its context menu", () => {
    const listed = idsOf(rowEntries.filter((entry) => !isButton(entry)));
    for (const id of idsOf(rowEntries.filter(isButton))) assert.ok(listed.includes(id), id);
  });

  it('ask only for context keys that the code sets', () => {
    const code = globSync('src/**/vscode/**/*.ts').map((file) => readFileSync(file, 'utf8'));
    const clauses = Object.values(menus).flatMap((entries) => entries.map(({ when }) => when));
    const keys = clauses.join('\n').match(/(?<![.=] ?)\bhpc\.\w+/g) ?? [];
    assert.ok(keys.length > 0);
    for (const key of keys) {
      assert.ok(
        code.some((text) => text.includes(`setContext('${key}'`)),
        key,
      );
    }
  });

  for (const { id: view, name } of contributes.views.hpc) {
    it(`give the ${name} view at most three buttons in its title`, () => {
      const shown = titleButtons.filter((entry) => applies(entry, view));
      assert.ok(shown.length > 0 && shown.length <= 3, idsOf(shown).join());
    });
  }

  const context = { cluster: 'hlrn', aliasOf: () => undefined, matches: () => true };
  const buttonsOf = (view: string, tags?: readonly string[]) =>
    idsOf(rowEntries.filter((entry) => isButton(entry) && applies(entry, view, tags))).sort();

  const jobs: [Partial<Job>, string[]][] = [
    [{ state: 'RUNNING' }, ['menu.attach', 'menu.cancel', 'menu.openLog']],
    [{ state: 'PENDING' }, ['menu.cancel', 'menu.openLog', 'openJobPage']],
    [{ state: 'FAILED' }, ['menu.openLog', 'openJobPage']],
  ];
  for (const [changes, expected] of jobs) {
    it(`give a ${changes.state} job and such an array at most three buttons`, () => {
      assert.deepEqual(buttonsOf('hpc.jobs', jobRow(aJob(changes), context).tags), expected);
      const { tags } = arrayRow([aJob({ ...changes, id: '7_1' })], context);
      assert.ok(buttonsOf('hpc.jobs', tags).length <= 3);
    });
  }

  const heads: [string, Partial<Job>[], string][] = [
    ['running job', [{}], 'attach openLog openJobPage cancel'],
    ['pending job', [{ state: 'PENDING' }], 'openJobPage hold setTimeLimit cancel'],
    [
      'held job',
      [{ state: 'PENDING', reason: 'JobHeldUser' }],
      'openJobPage release setTimeLimit cancel',
    ],
    ['failed job', [{ state: 'FAILED' }], 'openLog openJobPage resubmit clearJob'],
    ['completed job', [{ state: 'COMPLETED' }], 'openLog downloadResults resubmit clearJob'],
    ['failed task', [{ id: '7_1', state: 'FAILED' }], 'openLog openJobPage resubmit'],
    [
      'running array',
      [{ id: '7_1', state: 'FAILED' }, { id: '7_2' }],
      'openLog openJobPage cancel',
    ],
    [
      'failed array',
      [
        { id: '7_1', state: 'FAILED' },
        { id: '7_2', state: 'COMPLETED' },
      ],
      'openLog openJobPage rerunFailed resubmit',
    ],
  ];
  for (const [kind, rows, expected] of heads) {
    it(`head the menu of a ${kind} with what fits it`, () => {
      const [first, ...others] = rows.map(aJob);
      const { tags } = others[0] ? arrayRow([first!, ...others], context) : jobRow(first!, context);
      const shown = rowEntries
        .filter((entry) => !isButton(entry) && entry.when?.includes('hpc.jobs'))
        .filter((entry) => applies(entry, 'hpc.jobs', tags))
        .sort((a, b) => a.group!.localeCompare(b.group!, 'en', { numeric: true }));
      assert.equal(idsOf(shown).join(' ').replaceAll('menu.', ''), expected);
    });
  }

  it('give no other row more than three buttons, whatever its tags', () => {
    const tags = rowEntries.flatMap(({ when = '' }) => when.match(/(?<=\\b|[(|])\w+/g) ?? []);
    const ofApps = tags.filter((tag) => APP_TAG.test(`\\b${tag}\\b`));
    for (const { id } of contributes.views.hpc) {
      for (const some of [ofApps, tags.filter((tag) => !ofApps.includes(tag))]) {
        const commandsShown = new Set(buttonsOf(id, some));
        assert.ok(commandsShown.size <= 3, `${id}: ${[...commandsShown].join()}`);
      }
    }
  });
});

describe('the sidebar before activation', () => {
  it('has words of our own in each view, or the editor says that it has no data provider', () => {
    const { views, viewsWelcome } = contributes;
    const loading = viewsWelcome.filter(({ when }) => when.startsWith('!hpc.isActive'));
    assert.deepEqual(
      loading.map(({ view }) => view),
      views.hpc.filter(({ when }) => !when).map(({ id }) => id),
    );
  });
});
