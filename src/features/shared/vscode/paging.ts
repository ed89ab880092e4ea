import type { Row } from '../row';

/** The editor handles all of a level's rows in one go, and would stall on thousands. */
const PAGE_ROWS = 100;
const MAX_PAGES = 50;

/** An array, or something that makes its items on demand. */
export interface Items<T> {
  readonly length: number;
  slice(from: number, to: number): T[];
}

/** A row for each of the first items. The rest are in pages, which are drawn when they are opened. */
export function paged<T>(id: string, items: Items<T>, toRow: (item: T) => Row): Row[] {
  const pages = (from: number, to: number): Row[] => {
    if (to - from <= PAGE_ROWS) return items.slice(from, to).map(toRow);
    let size = PAGE_ROWS;
    while (size * MAX_PAGES < to - from) size *= MAX_PAGES;
    return Array.from({ length: Math.ceil((to - from) / size) }, (_, page) => {
      const start = from + page * size;
      const end = Math.min(start + size, to);
      return {
        id: `${id}/page/${size}/${start}`,
        label: `${(start + 1).toLocaleString()} to ${end.toLocaleString()}`,
        expand: () => pages(start, end),
      };
    });
  };
  const first = pages(0, Math.min(items.length, PAGE_ROWS));
  if (items.length <= PAGE_ROWS) return first;
  const more = {
    id: `${id}/more`,
    label: `${(items.length - PAGE_ROWS).toLocaleString()} more`,
    icon: { id: 'ellipsis' },
    expand: () => pages(PAGE_ROWS, items.length),
  };
  return [...first, more];
}
