// The table of a launch's page. Only the rows in sight exist, so that thousands scroll as ten do.
/* global build, document, ResizeObserver */

/** @typedef {import('../src/features/experiments/vscode/page/content').PageContent} Content */

/** As in results.css. */
const ROW_HEIGHT = 26;
const SPARE_ROWS = 10;

/** @type {(tag: string, attributes?: object, ...children: (Node | string)[]) => HTMLElement} */
function make(tag, attributes = {}, ...children) {
  const node = build({ tag, attributes, children: [] });
  node.append(...children);
  return node;
}

// eslint-disable-next-line @typescript-eslint/no-unused-vars -- results.js uses it
class ResultsTable {
  /** @type {Content['columns']} */
  columns = [];
  /** @type {Content['rows']} */
  rows = [];
  /** @type {Set<string>} */
  chosen = new Set();
  /** The keys of the row that the arrows move from, and of the one that a range starts at. */
  cursor = '';
  anchor = '';
  /** @type {Map<string, HTMLElement>} */
  drawn = new Map();
  drawnHead = '';
  head = make('div', { role: 'row', class: 'head', 'aria-rowindex': 1 });
  body = make('div', { role: 'rowgroup', class: 'body' });
  node = make(
    'div',
    {
      role: 'grid',
      class: 'grid',
      tabindex: 0,
      'aria-multiselectable': true,
      'aria-label': 'Points. Space selects a row, and Enter opens its log.',
    },
    this.head,
    this.body,
  );

  /** @param {{ choose(keys: string[]): void, sort(column: string): void, open(key: string): void }} on */
  constructor(on) {
    this.on = on;
    this.node.addEventListener('scroll', () => this.drawRows());
    this.node.addEventListener('click', (event) => this.click(event));
    this.node.addEventListener('keydown', (event) => this.press(event));
    this.body.addEventListener('dblclick', ({ target }) => {
      if (!target.closest('.tick')) on.open(this.cursor);
    });
    new ResizeObserver(() => this.drawRows()).observe(this.node);
  }

  /** @type {(content: Content, order?: { column: string, isDescending: boolean }) => void} */
  draw({ columns, rows }, order) {
    Object.assign(this, { columns, rows });
    const widths = columns.map(({ width }) => `minmax(calc(${width}ch + 1.5em), ${width + 6}fr)`);
    this.node.style.setProperty('--columns', `4.6em ${widths.join(' ')}`);
    this.node.setAttribute('aria-rowcount', rows.length + 1);
    this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.drawHead(order);
    this.drawRows();
  }

  drawHead(order) {
    const look = JSON.stringify([this.columns.map(({ key, kind }) => [key, kind]), order]);
    if (look === this.drawnHead) return;
    this.drawnHead = look;
    const focused = document.activeElement?.getAttribute('data-column');
    const all = make('input', { type: 'checkbox', 'aria-label': 'Select all rows' });
    const headers = this.columns.map(({ key, name, hint, kind }) => {
      const direction = order?.isDescending ? 'descending' : 'ascending';
      const sort = order?.column === key ? direction : 'none';
      const button = make('button', { 'data-column': key, title: hint }, name);
      return make('div', { role: 'columnheader', class: kind, 'aria-sort': sort }, button);
    });
    this.head.replaceChildren(
      make('div', { role: 'columnheader', class: 'tick' }, all),
      ...headers,
    );
    const buttons = [...this.head.querySelectorAll('button')];
    buttons.find(({ dataset }) => dataset.column === focused)?.focus({ preventScroll: true });
  }

  drawRows() {
    const { scrollTop, clientHeight } = this.node;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const shown = this.rows.slice(first, first + clientHeight / ROW_HEIGHT + 2 * SPARE_ROWS);
    const wanted = new Map(
      shown.map((row) => [row.key, this.drawn.get(row.key) ?? make('div', { role: 'row' })]),
    );
    for (const [key, node] of this.drawn) if (!wanted.has(key)) node.remove();
    this.drawn = wanted;
    this.node.removeAttribute('aria-activedescendant');
    shown.forEach((row, offset) => {
      const node = wanted.get(row.key);
      this.fill(node, row, first + offset);
      if (this.body.children[offset] !== node)
        this.body.insertBefore(node, this.body.children[offset] ?? null);
      if (row.key === this.cursor) this.node.setAttribute('aria-activedescendant', node.id);
    });
    const all = this.head.querySelector('input');
    const count = this.rows.filter(({ key }) => this.chosen.has(key)).length;
    if (all) all.checked = count > 0 && count === this.rows.length;
    if (all) all.indeterminate = count > 0 && !all.checked;
  }

  /** Its cells are changed in place, so that an update in the middle of a click doesn't swallow it. */
  fill(node, { key, cells, kind, tip }, index) {
    Object.assign(node, { id: `row-${index}`, className: kind, title: tip });
    node.classList.toggle('is-cursor', key === this.cursor);
    node.dataset.key = key;
    node.setAttribute('aria-rowindex', index + 2);
    node.setAttribute('aria-selected', this.chosen.has(key));
    node.style.top = `${index * ROW_HEIGHT}px`;
    if (node.children.length !== cells.length + 1) {
      const box = make('input', { type: 'checkbox', tabindex: -1, 'aria-hidden': true });
      const tick = make(
        'div',
        { role: 'gridcell', class: 'tick' },
        box,
        make('span', { role: 'img' }),
      );
      node.replaceChildren(tick, ...cells.map(() => make('div', { role: 'gridcell' })));
    }
    const [box, mark] = node.firstChild.children;
    box.checked = this.chosen.has(key);
    mark.setAttribute('aria-label', kind.includes('is-best') ? 'Best' : '');
    cells.forEach((text, column) => {
      const cell = node.children[column + 1];
      cell.className = this.columns[column].kind;
      if (cell.textContent !== text) cell.textContent = text;
      cell.title = text.length > this.columns[column].width ? text : tip;
    });
  }

  click({ target, shiftKey, ctrlKey, metaKey }) {
    const column = target.closest('[data-column]')?.dataset.column;
    const key = target.closest('[data-key]')?.dataset.key;
    if (column) this.on.sort(column);
    else if (key) this.pick(key, shiftKey, ctrlKey || metaKey || Boolean(target.closest('.tick')));
    else if (target.matches('input'))
      this.choose(target.checked ? this.rows.map((row) => row.key) : []);
  }

  press(event) {
    if (event.target !== this.node || this.rows.length === 0) return;
    const at = this.indexOf(this.cursor);
    const page = Math.floor(this.node.clientHeight / ROW_HEIGHT) - 1;
    const moves = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    };
    if (Object.hasOwn(moves, event.key)) {
      const { key } = this.rows[Math.min(Math.max(at + moves[event.key], 0), this.rows.length - 1)];
      if (event.shiftKey) this.pick(key, true, true);
      else this.cursor = this.anchor = key;
      this.reveal(key);
    } else if (event.key === ' ' && at >= 0) this.pick(this.cursor, event.shiftKey, true);
    else if (event.key === 'Enter' && at >= 0) this.on.open(this.cursor);
    else if (event.key === 'Escape') this.choose([]);
    else if (event.key === 'a' && (event.ctrlKey || event.metaKey))
      this.choose(this.rows.map(({ key }) => key));
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** @type {(key: string, isRange: boolean, keepsOthers: boolean) => void} */
  pick(key, isRange, keepsOthers) {
    const keys = new Set(keepsOthers ? this.chosen : []);
    const ends = [this.indexOf(this.anchor), this.indexOf(key)].sort((a, b) => a - b);
    if (isRange && ends[0] >= 0) {
      for (const row of this.rows.slice(ends[0], ends[1] + 1)) keys.add(row.key);
    } else {
      this.anchor = key;
      if (!keys.delete(key)) keys.add(key);
    }
    this.cursor = key;
    this.node.focus({ preventScroll: true });
    this.choose([...keys]);
  }

  choose(keys) {
    this.chosen = new Set(keys);
    this.drawRows();
    this.on.choose(keys);
  }

  reveal(key) {
    const top = this.indexOf(key) * ROW_HEIGHT;
    const least = top + ROW_HEIGHT + this.head.offsetHeight - this.node.clientHeight;
    this.node.scrollTop = Math.min(Math.max(this.node.scrollTop, least), top);
    this.drawRows();
  }

  indexOf(key) {
    return this.rows.findIndex((row) => row.key === key);
  }
}
