import { posix } from 'node:path';
import { hierarchy, treemap, type HierarchyRectangularNode } from 'd3-hierarchy';
import { formatBytes, sum } from '../../../base/units';
import { html, table, type Handles, type Html } from '../../shared/vscode/html';
import { CULPRITS, type CulpritKind } from '../culprits';
import type { Culprit, SpaceReport } from '../operations';
import { SCAN_BOUNDS, type Part, type Scan } from '../scan';
import { describeAmount, describeCount } from '../usageText';

const MAX_ROWS = 30;
const COLUMNS = ['Delete', 'Name', 'Share', 'Size', 'Files'];

const CAVEATS: Record<Scan['ending'], string | undefined> = {
  whole: undefined,
  closed: "Some folders can't be read, so there may be more.",
  cut: `The scan stops after ${SCAN_BOUNDS.seconds} s or ${describeCount(SCAN_BOUNDS.files)}, and has not seen everything. Scan the folders inside one at a time.`,
};

export function drawSpace({ scan, culprits }: SpaceReport, handles: Handles<string>): Html {
  const caveat = CAVEATS[scan.ending];
  return html`<h1>${breadcrumbs(scan.path, handles)}</h1>
    <p>${scan.ending === 'whole' ? '' : 'At least '}${describeAmount(scan)}.</p>
    ${caveat !== undefined && html`<p class="warning">${caveat}</p>`}
    <div class="actions">
      <span role="radiogroup" aria-label="Measure">
        <label><input type="radio" name="measure" value="bytes" checked /> By size</label>
        <label><input type="radio" name="measure" value="files" /> By file count</label></span
      >
      <button data-action="open" data-handle="${handles.for(scan.path)}">Scan Again</button>
      <button class="primary" data-action="delete">Delete Selected</button>
    </div>
    ${(['bytes', 'files'] as const).map(
      (measure) => html`<div class="by-${measure}">${drawTreemap(scan, measure, handles)}</div>`,
    )}
    ${culprits.length > 0 && html`<h2>Usual culprits</h2>`}
    ${[...new Set(culprits.map(({ kind }) => kind))].map((kind) =>
      culpritGroup(
        kind,
        culprits.filter((culprit) => culprit.kind === kind),
        scan,
        handles,
      ),
    )}
    <h2>Largest</h2>
    ${(['bytes', 'files'] as const).map((measure) => largest(scan, measure, handles))}`;
}

function breadcrumbs(path: string, handles: Handles<string>): Html[] {
  const names = path.split('/').slice(1);
  return names.map((name, index) => {
    const folder = `/${names.slice(0, index + 1).join('/')}`;
    return html`/${folder === path ? name : opener(name, folder, handles)}`;
  });
}

function opener(label: string, folder: string, handles: Handles<string>): Html {
  return html`<button class="link" data-action="open" data-handle="${handles.for(folder)}">
    ${label}
  </button>`;
}

function row(
  part: Omit<Part, 'parts'>,
  scan: Scan,
  measure: Measure,
  handles: Handles<string>,
): Html {
  const name = posix.relative(scan.path, part.path);
  return html`<tr>
    <td><input type="checkbox" aria-label="${name}" value="${handles.for(part.path)}" /></td>
    <td class="name">${part.isFolder ? opener(`${name}/`, part.path, handles) : name}</td>
    <td>
      <progress aria-label="Share" value="${part[measure]}" max="${scan[measure]}"></progress>
    </td>
    <td class="number">${formatBytes(part.bytes)}</td>
    <td class="number">${describeCount(part.files)}</td>
  </tr>`;
}

function culpritGroup(
  kind: CulpritKind,
  culprits: readonly Culprit[],
  scan: Scan,
  handles: Handles<string>,
): Html {
  const { name, advice } = CULPRITS[kind];
  const bytes = sum(culprits.map((culprit) => culprit.bytes));
  const rows = culprits.map((culprit) =>
    row({ ...culprit, path: culprit.realPath, isFolder: true }, scan, 'bytes', handles),
  );
  return html`<h3>${name} <span class="note">${formatBytes(bytes)}. ${advice}</span></h3>
    ${table(name, COLUMNS, rows)}`;
}

function largest(scan: Scan, measure: Measure, handles: Handles<string>): Html {
  const parts = scan.parts.toSorted((one, other) => other[measure] - one[measure]);
  const rows = parts.slice(0, MAX_ROWS).map((part) => row(part, scan, measure, handles));
  return html`<div class="by-${measure}">${table('Largest', COLUMNS, rows)}</div>`;
}

export type Measure = 'bytes' | 'files';

/** Of the picture, in units that are about a pixel each. It is stretched to the page's width. */
const [WIDTH, HEIGHT] = [800, 280];
const HEADING = 20;
const COLORS = 6;
const SPOKEN_TILES = 3;

function describeMeasure(part: Part, measure: Measure): string {
  return measure === 'bytes' ? formatBytes(part.bytes) : describeCount(part.files);
}

/** Two levels of a folder, as tiles whose areas are their shares. What is too small stays blank. */
export function drawTreemap(root: Part, measure: Measure, handles: Handles<string>): Html {
  const tree = hierarchy(root, ({ parts }) => parts)
    .sum((part) => Math.max(0, part[measure] - sum(part.parts.map((inner) => inner[measure]))))
    .sort((one, other) => (other.value ?? 0) - (one.value ?? 0));
  const layout = treemap<Part>()
    .size([WIDTH, HEIGHT])
    .paddingInner(2)
    .paddingOuter(({ depth }) => (depth ? 2 : 0))
    .paddingTop(({ depth }) => (depth ? HEADING : 0));

  function tile(
    { data, x0, y0, x1, y1 }: HierarchyRectangularNode<Part>,
    color: number,
  ): Html | false {
    const [width, height] = [x1 - x0, y1 - y0];
    if (!(width >= 2 && height >= 2)) return false;
    const share = (length: number, of: number): string => `${((100 * length) / of).toFixed(2)}%`;
    const label = `${posix.basename(data.path)} · ${describeMeasure(data, measure)}`;
    const opens = data.isFolder && html`data-action="open" data-handle="${handles.for(data.path)}"`;
    return html`<svg
      class="tile color-${color % COLORS}"
      x="${share(x0, WIDTH)}"
      y="${share(y0, HEIGHT)}"
      width="${share(width, WIDTH)}"
      height="${share(height, HEIGHT)}"
      ${opens}
    >
      <title>${data.path}: ${describeAmount(data)}</title>
      <rect width="100%" height="100%" rx="3" />
      ${width > 40 && height >= HEADING - 2 && html`<text x="6" y="14">${label}</text>`}
    </svg>`;
  }

  const tops = layout(tree).children ?? [];
  const tiles = tops.map((top, color) => top.descendants().map((node) => tile(node, color)));
  const largest = tops
    .slice(0, SPOKEN_TILES)
    .map(({ data }) => `${posix.basename(data.path)}, ${describeMeasure(data, measure)}`);
  const words = ['The table "Largest" as a map', ...largest].join('. ');
  return html`<svg class="treemap" height="${HEIGHT}" role="img" aria-label="${words}">
    ${tiles}
  </svg>`;
}
