import assert from 'node:assert/strict';
import type { Row } from '../../../../src/features/shared/row';
import { DrawnRows } from '../../../../src/features/shared/vscode/drawnRows';

const row = (id: string, more: Partial<Row> = {}): Row => ({ id, label: id, ...more });
const group = (id: string, ...children: Row[]): Row => row(id, { children });

/** A view with all rows drawn that start open. */
function drawn(...rows: Row[]) {
  const view = new DrawnRows<Row>();
  view.latest = rows;
  const below = (parent?: Row): Row[] =>
    view.childrenOf(parent).flatMap((each) => [each, ...(each.children ? below(each) : [])]);
  below();
  return {
    view,
    held: (id: string) => below().find((each) => each.id === id)!,
    redrawnFor(...next: Row[]): string[] {
      view.latest = next;
      return view.update().map((each) => each?.id ?? 'the view');
    },
  };
}

describe('the rows that a view redraws', () => {
  it('are none for a poll that looks the same, though commands get its data', () => {
    const icon = () => ({ icon: { id: 'clock' }, tags: ['job'] });
    const { held, redrawnFor } = drawn(row('a', { ...icon(), path: '/old', preset: 'small' }));
    const given = held('a');
    assert.deepEqual(redrawnFor(row('a', { ...icon(), path: '/new' })), []);
    assert.deepEqual(given, row('a', { ...icon(), path: '/new' }));
  });

  const changes: Partial<Row>[] = [
    { label: 'other' },
    { description: 'Running' },
    { spoken: 'half full' },
    { tooltip: 'Started' },
    { icon: { id: 'pass' } },
    { tags: ['held'] },
    { children: [] },
    { expand: () => [] },
  ];
  for (const change of changes) {
    it(`are the one whose ${Object.keys(change).join()} changed, which keeps its object`, () => {
      const { held, redrawnFor } = drawn(group('g', row('a'), row('b')));
      const given = held('a');
      assert.deepEqual(redrawnFor(group('g', row('a', change), row('b'))), ['a']);
      assert.equal(held('a'), given);
      assert.deepEqual(redrawnFor(group('g', row('a'), row('b'))), ['a']);
    });
  }

  for (const ids of ['abc', 'a', 'ba', 'ac']) {
    it(`are the parent alone when its rows go from ab to ${ids}`, () => {
      const { view, held, redrawnFor } = drawn(group('g', row('a'), row('b')), group('h'));
      const given = held('a');
      const next = ids.split('').map((id) => row(id, { description: 'new' }));
      assert.deepEqual(redrawnFor(group('g', ...next), group('h')), ['g']);
      assert.deepEqual(view.childrenOf(held('g')), next);
      assert.equal(held('a'), given);
    });
  }

  it('are the whole view only when a top row comes or goes', () => {
    const { held, redrawnFor } = drawn(group('g', row('a')));
    const given = held('a');
    assert.deepEqual(redrawnFor(row('b'), group('g', row('a'))), ['the view']);
    assert.equal(held('a'), given);
  });

  it('are both parents of a row that moves', () => {
    const { view, held, redrawnFor } = drawn(group('pending', row('a')), group('running'));
    assert.deepEqual(redrawnFor(group('pending'), group('running', row('a'))), [
      'pending',
      'running',
    ]);
    assert.equal(view.parentOf(held('a')), held('running'));
  });

  it('are the parent of a changed row that takes a click', () => {
    const action = (label: string) => group('g', row('a', { label, command: 'hpc.connect' }));
    assert.deepEqual(drawn(action('Connect')).redrawnFor(action('Reconnect')), ['g']);
  });

  it('leave out those of a closed row, which are not even made until it opens', () => {
    const array = (expand: Row['expand']) => row('array', { expand });
    const { view, held, redrawnFor } = drawn(array(assert.fail));
    assert.deepEqual(redrawnFor(array(assert.fail)), []);
    assert.deepEqual(redrawnFor(array(() => [row('task')])), []);
    assert.deepEqual(view.childrenOf(held('array')), [row('task')]);
    assert.deepEqual(redrawnFor(array(() => [row('task', { label: 'failed' })])), ['task']);
  });

  it('are a folder whose listing was dropped, once, even if it was empty', () => {
    const folder = (listing?: Row[]) => row('folder', { expand: () => listing });
    const { view, held, redrawnFor } = drawn(folder([]));
    assert.deepEqual(view.childrenOf(held('folder')), []);
    assert.deepEqual(redrawnFor(folder()), ['folder']);
    assert.deepEqual(redrawnFor(folder([row('file')])), []);
    assert.deepEqual(view.childrenOf(held('folder')), [row('file')]);
  });

  it('are none before the editor has asked for any', () => {
    const view = new DrawnRows<Row>();
    view.latest = [row('a')];
    assert.deepEqual(view.update(), []);
    assert.deepEqual(view.childrenOf(undefined), [row('a')]);
  });
});

describe('the rows that a view holds', () => {
  it('are copies, so that an update changes no row that a view made', () => {
    const constant = Object.freeze(row('a'));
    assert.deepEqual(drawn(constant).redrawnFor(row('a', { label: 'other' })), ['a']);
  });

  it('take in a row that moves to a new group, before the editor asks', () => {
    const { view, redrawnFor } = drawn(group('pending', row('a')));
    assert.deepEqual(redrawnFor(group('running', row('a'))), ['the view']);
    assert.deepEqual(
      view.firstRowsBelow(undefined).map(({ id }) => id),
      ['running', 'a'],
    );
  });

  it('have nothing below a row that is gone', () => {
    const { view, held, redrawnFor } = drawn(group('g', row('a')));
    const gone = held('g');
    redrawnFor();
    assert.deepEqual(view.childrenOf(gone), []);
  });

  it('give one row of each drawn level, each after its parent', () => {
    const closed = row('closed', { expand: assert.fail });
    const { view, held } = drawn(closed, group('g', row('a'), group('h', row('b'))), group('none'));
    const ids = (parent?: Row) => view.firstRowsBelow(parent).map(({ id }) => id);
    assert.deepEqual([ids(), ids(held('h')), ids(held('a'))], [['closed', 'a', 'b'], ['b'], []]);
  });
});
