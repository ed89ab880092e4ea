import { posix } from 'node:path';
import { hierarchy, treemap, type HierarchyRectangularNode } from 'd3-hierarchy';
import { formatBytes, sum } from '../../base/units';
import type { Part } from '../../storage/cleanup/scan';
import { describeAmount, describeCount } from './amounts';
import { html, type Handles, type Html } from './html';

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
