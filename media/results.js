// A launch's page. It keeps what the user has set (src/features/experiments/vscode/page/view.ts),
// and draws what the extension makes of that.
/* global acquireVsCodeApi, document, drawerOf, make, ResizeObserver, ResultsTable, window */

const GOALS = { lowest: 'Lowest is best', highest: 'Highest is best', '': 'Mark no best' };
const ACTIONS = {
  log: ['Open Log', 'Of the selected rows'],
  rerun: ['Rerun', 'The selected rows that have ended'],
  cancel: ['Cancel', 'The selected rows, or else all that are shown'],
  download: ['Download', 'The results of the selected rows, or else of all that are shown'],
  export: ['Export CSV', 'The selected rows, or else all that are shown'],
};

const editor = acquireVsCodeApi();
const main = document.querySelector('main');
let { view, scrollTop } = editor.getState() ?? {};
let isDrawn = false;

const table = new ResultsTable({
  choose: (chosen) => change({ chosen }),
  open: (key) => editor.postMessage({ view, action: 'log', keys: [key] }),
  sort(column) {
    const { order } = view;
    const isDescending = order?.column === column;
    change({ order: isDescending && order.isDescending ? undefined : { column, isDescending } });
  },
});
const lists = {
  metric: make('select'),
  goal: make('select', { 'aria-label': 'Which is best' }),
  parameter: make('select'),
};
const filter = make('input', {
  type: 'search',
  'aria-label': 'Filter',
  placeholder: 'Filter, as in: failed, or loss<0.5',
});
const status = make('span', { class: 'note', role: 'status' });
const buttons = Object.entries(ACTIONS).map(([action, [label, title]]) =>
  make('button', { 'data-action': action, title }, label),
);
const [sections, plots] = [make('div'), make('div', { class: 'plots' })];
const [drawSections, drawPlots] = [drawerOf(sections), drawerOf(plots)];
const choices = make(
  'div',
  { class: 'tools' },
  make('label', {}, 'Metric', lists.metric),
  make('label', {}, lists.goal),
  make('label', {}, 'Against', lists.parameter),
  make(
    'button',
    { 'data-action': 'compare', title: 'Add the points of other launches' },
    'Compare…',
  ),
);
const tools = make('div', { class: 'tools' }, filter, ...buttons);

function save() {
  editor.setState({ view, scrollTop });
}

function change(changes) {
  if (!view) return;
  view = { ...view, ...changes, width: main.clientWidth };
  table.chosen = new Set(view.chosen);
  save();
  editor.postMessage({ view });
}

/** Its options stay if they can, as new ones would close it. */
function drawList(name, { options, value }) {
  const list = lists[name];
  if (JSON.stringify([...list.options].map((one) => one.value)) !== JSON.stringify(options)) {
    const labelOf = (option) => (name === 'goal' ? GOALS[option] : option);
    list.replaceChildren(
      ...options.map((option) => make('option', { value: option }, labelOf(option))),
    );
  }
  if (list.value !== value) list.value = value;
  list.parentElement.hidden = options.length === 0;
}

/** @type {(content: import('../src/features/experiments/vscode/page/content').PageContent) => void} */
function draw(content) {
  drawSections(content.sections);
  drawPlots(content.plots);
  for (const [name, list] of Object.entries(content.lists)) drawList(name, list);
  for (const button of buttons) button.disabled = !content.actions[button.dataset.action];
  if (status.textContent !== content.status) status.textContent = content.status;
  main.classList.add('is-drawn');
  table.draw(content, view.order);
  if (isDrawn || content.isLoading) return;
  isDrawn = true;
  table.node.scrollTop = scrollTop ?? 0;
}

main.append(sections, choices, plots, tools, table.node, status);
filter.value = view?.filter ?? '';
filter.addEventListener('input', () => change({ filter: filter.value }));
lists.metric.addEventListener('change', () => change({ metric: lists.metric.value }));
lists.parameter.addEventListener('change', () => change({ parameter: lists.parameter.value }));
lists.goal.addEventListener('change', () =>
  change({ goals: [...new Map(view.goals).set(lists.metric.value, lists.goal.value)] }),
);
table.node.addEventListener('scroll', () => {
  scrollTop = table.node.scrollTop;
  save();
});
plots.addEventListener('click', ({ target }) => {
  const key = target.closest('[data-key]')?.dataset.key;
  if (!key) return;
  table.pick(key, false, true);
  table.reveal(key);
});
main.addEventListener('click', ({ target }) => {
  const action = target.closest('button')?.dataset.action;
  if (action) editor.postMessage({ view, action });
});
window.addEventListener('message', ({ data }) => {
  if (data.content) return view && draw(data.content);
  view = data.view;
  change({});
});
new ResizeObserver(() => view?.width !== main.clientWidth && change({})).observe(main);
if (view) change({});
else editor.postMessage({});
