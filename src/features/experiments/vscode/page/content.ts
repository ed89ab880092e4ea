// A launch's page as plain data, which media/results.js draws.
import { largest } from '../../../../base/lists';
import { counted, oneLine } from '../../../../base/text';
import { clockTime } from '../../../../base/units';
import type { Job } from '../../../../slurm/job';
import { describeJob, standingOf } from '../../../jobs/describe';
import { button, element, note, type Element } from '../../../jobs/vscode/page/elements';
import { joinDetails } from '../../../shared/row';
import { isOnItsWay } from '../../launches';
import { blockageOf, countStandings } from '../../results/progress';
import type { Column } from '../../results/table';
import type { Watched } from '../../results/watch';
import { againstParameter, legend, overTime } from './plots';
import { launchName, type Sheet, type SheetRow } from './sheet';

const MAX_CELL_LENGTH = 40;
const MIN_PLOT_WIDTH = 300;
const PLOT_GAP = 24;

const HINTS: Readonly<Record<string, string>> = {
  'usage:Time': 'On a node, over all its turns',
  'usage:CPU': 'How busy its CPUs were. Empty where some of its work could not be measured.',
  'usage:GPU': 'The mean use of its GPUs',
};

export interface Facts {
  /** The history of the cluster of the page's own launch. */
  readonly jobs: readonly Job[];
  readonly problem?: string;
  readonly isLoading: boolean;
}

export interface PageContent {
  readonly sections: readonly Element[];
  readonly plots: readonly Element[];
  /** The choices of each list, and the one that it shows. */
  readonly lists: Readonly<Record<string, { options: readonly string[]; value: string }>>;
  readonly actions: Readonly<Record<string, boolean>>;
  readonly status: string;
  readonly isLoading: boolean;
  readonly columns: readonly {
    key: string;
    name: string;
    hint: string;
    kind: string;
    /** In characters. */
    width: number;
  }[];
  readonly rows: readonly { key: string; cells: string[]; kind: string; tip?: string }[];
}

export function hasEnded({ state }: SheetRow): boolean {
  return !['running', 'pending'].includes(standingOf({ state }));
}

export function hasBegun({ state, seconds }: SheetRow): boolean {
  return !['PENDING', 'CANCELLED'].includes(state) || seconds !== undefined;
}

export function contentOf(sheet: Sheet, facts: Facts): PageContent {
  const { columns, chosen, metric, best } = sheet;
  const styles = new Map(sheet.lines.map((row, index) => [row, index]));
  const rows = sheet.rows.map((row) => ({
    key: row.key,
    cells: columns.map(({ text }) => oneLine(text(row))),
    kind: [
      standingOf(row),
      best.has(row) && 'is-best',
      styles.has(row) && `has-line series-${String(styles.get(row))}`,
    ]
      .filter(Boolean)
      .join(' '),
    tip: joinDetails(
      `Job ${row.task.jobId}`,
      row.task.job?.state === row.state && describeJob(row.task.job),
    ),
  }));
  const names = (some: readonly Column[]): string[] => some.map(({ name }) => name);
  const acted = chosen[0] ? chosen : sheet.rows;
  return {
    sections: sectionsOf(sheet, facts),
    plots: plotsOf(sheet, styles),
    lists: {
      metric: {
        options: names(columns.filter(({ kind }) => kind === 'metric')),
        value: metric?.name ?? '',
      },
      goal: { options: metric ? ['lowest', 'highest', ''] : [], value: sheet.goal ?? '' },
      parameter: {
        options: metric ? names(sheet.parameters) : [],
        value: sheet.parameter?.name ?? '',
      },
    },
    actions: {
      log: (chosen[0] !== undefined || acted.length === 1) && acted.some(hasBegun),
      rerun: (chosen[0] !== undefined || acted.length === 1) && acted.some(hasEnded),
      cancel: acted.some((row) => !hasEnded(row) && isOnItsWay(row.task)),
      download: acted.some(hasBegun),
      export: acted.length > 0,
    },
    isLoading: facts.isLoading,
    status: sheet.filterProblem ?? statusOf(sheet),
    columns: columns.map((column, index) => {
      const isNumeric = sheet.all.every((row) =>
        ['number', 'undefined'].includes(typeof column.value(row)),
      );
      const longest = largest(rows, ({ cells }) => cells[index]?.length ?? 0);
      return {
        key: column.key,
        name: oneLine(column.name),
        hint:
          HINTS[column.key] ??
          (column.kind === 'about' ? column.name : `The ${column.kind} ${column.name}`),
        kind: [
          column.key === 'about:State' ? 'state' : column.kind,
          isNumeric && 'is-numeric',
          column === metric && 'is-judged',
          index > 0 && column.kind !== columns[index - 1]?.kind && 'is-first',
        ]
          .filter(Boolean)
          .join(' '),
        width: Math.min(
          MAX_CELL_LENGTH,
          Math.max(column.name.length + 1, longest + (column.key === 'about:State' ? 3 : 0)),
        ),
      };
    }),
    rows,
  };
}

function statusOf({ all, rows, chosen }: Sheet): string {
  const shown = rows.length < all.length ? `${rows.length} of ` : '';
  return joinDetails(
    shown + counted(all.length, 'point'),
    chosen.length > 0 && `${chosen.length.toLocaleString()} selected`,
  );
}

function sectionsOf(sheet: Sheet, { jobs, problem, isLoading }: Facts): Element[] {
  const [own, ...others] = sheet.launches;
  const blockage = own && blockageOf(own.launch, own.all, jobs);
  const notice = (text: string, action?: Element | false): Element =>
    element('div', { class: 'problem' }, element('span', { role: 'alert' }, text), action);
  const cut = sheet.all.filter(({ isCut }) => isCut).length;
  const isMute =
    !isLoading && !sheet.metric && sheet.all.some(({ state }) => state === 'COMPLETED');
  return [
    own && element('header', {}, heading(own), bestCard(sheet)),
    others[0] && element('div', { class: 'compared' }, others.map(comparison)),
    problem !== undefined && notice(problem, button('Try Again', 'connect')),
    blockage &&
      notice(
        blockage.isBlocked
          ? `${blockage.text}, which did not succeed.`
          : `It did not succeed. ${blockage.text}.`,
        blockage.canGoOn && button('Continue from Failure', 'goOn', true),
      ),
    isLoading && note('Reading the results…'),
    isMute &&
      !problem &&
      note('No metrics were found. Print lines such as loss=0.25, or write a metrics.json.'),
    cut > 0 &&
      note(`Only the end of the output of ${counted(cut, 'point')} was read, as there is so much.`),
  ].filter((section) => typeof section === 'object');
}

function heading(watched: Watched): Element {
  const { launch, results } = watched;
  const counts = countStandings(results);
  const starts = counts.map((_, index) =>
    counts.slice(0, index).reduce((all, [, count]) => all + count, 0),
  );
  const bars = counts.map(([standing, width], index) =>
    element('rect', { x: starts[index] ?? 0, width, height: 1, class: standing }),
  );
  const about = joinDetails(
    `Job ${launchName(watched)}`,
    clockTime(launch.record.submittedAt),
    `code ${launch.run.version.slice(0, 8)}`,
  );
  return element(
    'div',
    { class: 'about' },
    element('h1', {}, launch.namedRun.name, ' ', element('span', { class: 'note' }, about)),
    element(
      'svg',
      {
        viewBox: `0 0 ${results.length} 1`,
        preserveAspectRatio: 'none',
        class: 'bar',
        'aria-hidden': 'true',
      },
      bars,
    ),
    element(
      'p',
      {},
      counts.map(([standing, count]) =>
        element('span', { class: `legend ${standing}` }, `${count.toLocaleString()} ${standing}`),
      ),
    ),
  );
}

function bestCard({ best, metric, goal, rows, all, nameOf }: Sheet): Element | undefined {
  const [row] = best;
  if (!row || !metric || all.length < 2) return undefined;
  const scope = rows.every(hasEnded) ? '' : ' so far';
  return element(
    'div',
    { class: 'best' },
    element(
      'span',
      { class: 'note' },
      `${goal === 'lowest' ? 'Lowest' : 'Highest'} ${metric.name}${scope}`,
    ),
    element('strong', {}, metric.text(row)),
    element('span', {}, nameOf(row), best.size > 1 && `, and ${best.size - 1} more`),
  );
}

function comparison(other: Watched): Element {
  const name = launchName(other);
  return element(
    'p',
    {},
    element('span', {}, `Compared with job ${name}`),
    button('Show Code Diff', `diff ${name}`),
    button('Remove', `remove ${name}`),
  );
}

function plotsOf(sheet: Sheet, styles: ReadonlyMap<SheetRow, number>): Element[] {
  const { metric, parameter, nameOf, best, view, chosen, rows, lines } = sheet;
  if (!metric) return [];
  const hasSeries = sheet.all.some(({ series }) => (series.get(metric.name)?.count ?? 0) > 1);
  const half = (view.width - PLOT_GAP) / 2;
  const width = Math.floor(
    parameter && hasSeries && half >= MIN_PLOT_WIDTH ? half : Math.max(view.width, MIN_PLOT_WIDTH),
  );
  const plotted = { metric, width, nameOf, styles, best };
  const leading = `the ${sheet.goal ? 'leading' : 'first'} ${lines.length}`;
  const pool = (chosen[0] ? chosen : rows).filter(({ series }) => series.has(metric.name));
  const remark = chosen[0] ? `${leading} of the selected rows` : `${leading} points`;
  return [
    hasSeries && overTime(plotted, lines.length < pool.length ? remark : ''),
    parameter && againstParameter(plotted, parameter, rows),
    sheet.all.length > 1 && legend(plotted),
  ].filter((plot) => typeof plot === 'object');
}
