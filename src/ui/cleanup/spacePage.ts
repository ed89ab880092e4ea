import { posix } from 'node:path';
import { formatBytes, sum } from '../../base/units';
import { CULPRITS, type CulpritKind } from '../../storage/cleanup/culprits';
import { SCAN_BOUNDS, type Part, type Scan } from '../../storage/cleanup/scan';
import type { Culprit, SpaceReport } from '../../workflows/files/cleanup';
import { describeAmount, describeCount } from './amounts';
import { html, table, type Handles, type Html } from './html';
import { drawTreemap, type Measure } from './treemap';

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
      <button class="primary" data-action="delete">Delete Ticked…</button>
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
