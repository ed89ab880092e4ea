import { readlinkSync } from 'node:fs';
import * as path from 'node:path';

/** As many as Linux follows. */
const MAX_HOPS = 40;

export interface LinkTarget {
  /** If it is inside: from the link's folder, with forward slashes. Else as the link has it. */
  readonly target: string;
  readonly isInside: boolean;
}

/** Where a link on the disk leads, through any others. Its target need not exist. */
export function readLink(link: string, root: string): LinkTarget | undefined {
  const text = linkText(link);
  if (text === undefined) return undefined;
  const folder = realPath(path.dirname(link));
  const stops = stopsOf(folder, text, { left: MAX_HOPS });
  return judgeLink(text, { root: realPath(root), folder, stops }, path);
}

/** Real places: the folder to stay in, the link's own, and where each step of its text leads. */
interface Places {
  readonly root: string;
  readonly folder: string;
  readonly stops: readonly string[];
}

export function judgeLink(
  text: string,
  { root, folder, stops }: Places,
  paths: typeof path.posix,
): LinkTarget {
  const isInside = (place: string): boolean => {
    const way = paths.relative(root, place);
    return way.split(paths.sep)[0] !== '..' && !paths.isAbsolute(way);
  };
  const end = stops.at(-1) ?? folder;
  if (!isInside(end)) return { target: text, isInside: false };
  // A way that goes out and comes back would lead elsewhere on the cluster.
  const way = paths.isAbsolute(text) || !stops.every(isInside) ? paths.relative(folder, end) : text;
  return { target: way.replaceAll(paths.sep, '/') || '.', isInside: true };
}

/** Unlike the system's call, it takes a path that leads to nothing, or in a circle. */
export function realPath(place: string): string {
  return stopsOf(place, path.resolve(place), { left: MAX_HOPS }).at(-1) ?? place;
}

/** The real place that each step of a way leads to. */
function stopsOf(from: string, way: string, hops: { left: number }): string[] {
  const { root } = path.parse(way);
  let here = path.resolve(from, root);
  const steps = way.slice(root.length).split(path.sep === '/' ? '/' : /[\\/]/);
  return steps.map((step) => {
    const next = path.join(here, step);
    const text = hops.left > 0 ? linkText(next) : undefined;
    if (text === undefined) return (here = next);
    hops.left--;
    return (here = stopsOf(here, text, hops).at(-1) ?? next);
  });
}

function linkText(place: string): string | undefined {
  try {
    return readlinkSync(place);
  } catch {
    return undefined;
  }
}
