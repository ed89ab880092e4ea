import { counted } from '../../../base/text';
import { formatBytes, totalSize } from '../../../base/units';
import type { Area } from '../../../cluster/storage/areas';
import { html, table, type Handles, type Html } from '../../shared/vscode/html';
import type { DueFile, DueFiles } from '../purge';
import { describeAmount, describeCount, describePurge, type Amount } from '../usageText';

const MAX_GROUPS = 100;
const MAX_FILES_SHOWN = 50;
const COLUMNS = ['Copy', 'Folder', 'Due', 'Size', 'Files'];

export function amountOf(files: readonly DueFile[]): Amount {
  return { bytes: totalSize(files), files: files.length };
}

export function describeDue({ daysLeft }: DueFile): string {
  return daysLeft > 0 ? `in ${counted(daysLeft, 'day')}` : 'any time now';
}

/** By the top folder that they are in, the most urgent first. */
function groupsOf(files: readonly DueFile[]): Map<string, DueFile[]> {
  const groups = new Map<string, DueFile[]>();
  for (const file of files) {
    const top = /^[^/]*\//.exec(file.path)?.[0] ?? 'Files at the top';
    const name = groups.has(top) || groups.size < MAX_GROUPS ? top : 'All the rest';
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)?.push(file);
  }
  return groups;
}

export function drawPurge(
  area: Area,
  { files, withinDays, isWhole }: DueFiles,
  handles: Handles<readonly DueFile[]>,
): Html {
  const rows = [...groupsOf(files)].map(([name, group]) => groupRow(name, group, handles));
  return html`<h1>Due for purging in ${area.path}</h1>
    <p>${describeAmount(amountOf(files))} may go within ${counted(withinDays, 'day')}.</p>
    <p class="note">${describePurge(area)}. ${area.purgeNote}</p>
    ${!isWhole && html`<p class="warning">The search has not seen everything, so there may be more. Search single folders from the Files view.</p>`}
    <div class="actions">
      <button data-action="list">Open as Text</button>
      <button class="primary" data-action="copy">Copy Selected to Safe Storage…</button>
    </div>
    ${table('Folders with files that are due', COLUMNS, rows)}`;
}

function groupRow(
  name: string,
  files: readonly DueFile[],
  handles: Handles<readonly DueFile[]>,
): Html {
  const [first] = files;
  const hidden = files.length - MAX_FILES_SHOWN;
  const items = files
    .slice(0, MAX_FILES_SHOWN)
    .map(
      (file) =>
        html`<li>
          ${file.path} <span class="note">${formatBytes(file.size)}, ${describeDue(file)}</span>
        </li>`,
    );
  return html`<tr>
    <td><input type="checkbox" checked aria-label="${name}" value="${handles.for(files)}" /></td>
    <td class="name">
      <details>
        <summary>${name}</summary>
        <ul>
          ${items}${hidden > 0 && html`<li class="note">and ${hidden} more</li>`}
        </ul>
      </details>
    </td>
    <td class="number ${first?.daysLeft === 0 && 'warning'}">${first && describeDue(first)}</td>
    <td class="number">${formatBytes(amountOf(files).bytes)}</td>
    <td class="number">${describeCount(files.length)}</td>
  </tr>`;
}
