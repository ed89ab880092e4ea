import { isDeepStrictEqual } from 'node:util';
import type { Row } from '../row';

/** A row, or undefined for the view itself, which holds the top rows. */
export type Parent<R> = R | undefined;

/**
 * The rows that the editor has been given. It knows a row by its object, so each id keeps one, and
 * that object always has the row's latest data.
 */
export class DrawnRows<R extends Row> {
  /** What the view should show. The editor's rows follow at the next `update`. */
  latest: readonly R[] = [];
  private levels = new Map<Parent<R>, readonly R[]>();
  private parents = new Map<R, Parent<R>>();

  /** From now on, `update` follows these rows, and those below them that start open. */
  childrenOf(parent: Parent<R>): readonly R[] {
    const drawn = this.levels.get(parent);
    if (drawn) return drawn;
    if (parent && !this.parents.has(parent)) return [];
    const rows = (this.latestIn(parent) ?? []).map((row) => ({ ...row }));
    this.levels.set(parent, rows);
    for (const row of rows) {
      this.parents.set(row, parent);
      if (row.children) this.childrenOf(row);
    }
    return rows;
  }

  parentOf(row: R): Parent<R> {
    return this.parents.get(row);
  }

  /** The first row of each drawn level below `parent`, from the top down. */
  firstRowsBelow(parent: Parent<R>): R[] {
    const rows = this.levels.get(parent) ?? [];
    return [...rows.slice(0, 1), ...rows.flatMap((row) => this.firstRowsBelow(row))];
  }

  /** Catches up with `latest`, and returns what to draw again. That takes in all rows below it. */
  update(): Parent<R>[] {
    const before = this.levels;
    this.levels = new Map();
    this.parents = new Map();
    return this.updateLevel(undefined, before);
  }

  private updateLevel(parent: Parent<R>, before: Map<Parent<R>, readonly R[]>): Parent<R>[] {
    // A new group counts as drawn at once, since a row that is being clicked may have moved into it.
    const drawn = before.get(parent) ?? (parent?.children && []);
    if (!drawn) return [];
    const latest = this.latestIn(parent);
    if (!latest) return [parent];

    const byId = new Map(drawn.map((row) => [row.id, row]));
    const changed: Parent<R>[][] = [];
    let isWhole = latest.length !== drawn.length;
    const rows = latest.map((next, index) => {
      const row = byId.get(next.id) ?? { ...next };
      const isChanged = !looksAlike(row, next);
      // The editor drops the command of a row that it redraws alone, while a click may be on its way.
      isWhole ||= row !== drawn[index] || (isChanged && row.command !== undefined);
      overwrite(row, next);
      this.parents.set(row, parent);
      const below = this.updateLevel(row, before);
      changed.push(isChanged ? [row] : below);
      return row;
    });
    this.levels.set(parent, rows);
    return isWhole ? [parent] : changed.flat();
  }

  private latestIn(parent: Parent<R>): readonly R[] | undefined {
    if (!parent) return this.latest;
    return (parent.children ?? parent.expand?.()) as readonly R[] | undefined;
  }
}

const SHOWN = ['label', 'description', 'spoken', 'tooltip', 'icon', 'tags', 'command'] as const;

function looksAlike(one: Row, other: Row): boolean {
  return (
    SHOWN.every((key) => one[key] === other[key] || isDeepStrictEqual(one[key], other[key])) &&
    !one.children === !other.children &&
    !one.expand === !other.expand
  );
}

function overwrite(row: Row, next: Row): void {
  for (const key of Object.keys(row)) if (!(key in next)) Reflect.deleteProperty(row, key);
  Object.assign(row, next);
}
