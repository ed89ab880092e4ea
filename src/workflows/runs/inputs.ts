// What an own folder sees of the project's folder: the user's data, and no other job's results.
import type { Entry, Survey } from './survey';

/** A folder with no more entries gets a link for each, so that a job's new files stay its own. */
const MAX_MIRRORED = 100;

/** Beside code, more inputs than this are a data set, which gets one link. */
export const MAX_LINKS_IN_FOLDER = 1000;

export interface Knowledge {
  readonly isWritten: (entry: Entry) => boolean;
  /** Code that was sent, and that this version lacks. */
  readonly otherCode: ReadonlySet<string>;
  readonly handMade: ReadonlySet<string>;
  readonly shared: ReadonlySet<string>;
}

export interface Inputs {
  readonly links: string[];
  /** Made empty, like their namesakes. Each comes after the one that holds it. */
  readonly folders: string[];
  /** Folders of code that also hold a data set. They are among `links`. */
  readonly crowded: string[];
  /** The entries beside the code in which jobs wrote something that is left out. */
  readonly results: Entry[];
  /** All that is left out. */
  readonly leftOut: string[];
}

export function findInputs({ entries, listed }: Survey, knowledge: Knowledge): Inputs {
  const { isWritten, otherCode, handMade, shared } = knowledge;
  const inputs: Inputs = { links: [], folders: [], crowded: [], results: [], leftOut: [] };

  // A folder's own time also moves when a job makes a file in it and deletes that again.
  const hasResult = (entry: Entry): boolean =>
    !otherCode.has(entry.path) &&
    (entry.children.some(hasResult) ||
      ((entry.isCut || !entry.children[0]) && isWritten(entry) && !handMade.has(entry.path)) ||
      (entry.isCut && isWritten(entry)));
  const isInput = (entry: Entry): boolean => !otherCode.has(entry.path) && !hasResult(entry);
  const holdsInput = (entry: Entry): boolean =>
    handMade.has(entry.path) ||
    (entry.children[0] ? entry.children.some(holdsInput) : isInput(entry));
  const sizeOf = (entry: Entry): number =>
    entry.children.reduce((count, child) => count + sizeOf(child), entry.children.length);

  function take(entry: Entry): void {
    const { path, isFolder, isLink, isCut, children } = entry;
    const isOpen = isFolder && !isLink && !isCut;
    if (shared.has(path)) inputs.links.push(path);
    else if (isInput(entry) && !(isOpen && sizeOf(entry) <= MAX_MIRRORED)) inputs.links.push(path);
    else if (isOpen && holdsInput(entry)) {
      inputs.folders.push(path);
      children.forEach(take);
    } else {
      inputs.leftOut.push(path);
      if (isFolder && handMade.has(path)) inputs.folders.push(path);
    }
  }

  function visit(folder: Entry): void {
    for (const entry of folder.children) {
      const { path, children } = entry;
      if (!listed.has(path) || !entry.isFolder) {
        if (!shared.has(path) && hasResult(entry)) inputs.results.push(entry);
        take(entry);
        continue;
      }
      const free = children.filter((child) => !listed.has(child.path));
      const isCrowded = free.filter(isInput).length > MAX_LINKS_IN_FOLDER;
      if (isCrowded && (shared.has(path) || free.every(isInput))) {
        inputs.links.push(path);
        inputs.crowded.push(path);
      } else if (isCrowded) {
        inputs.results.push(entry);
        inputs.leftOut.push(path);
      } else visit(entry);
    }
  }

  const top = entries.get('.');
  if (top) visit(top);
  return inputs;
}
