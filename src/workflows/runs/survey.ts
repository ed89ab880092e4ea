// What a project's folder on the cluster holds beside its code.
import { eachInSlices } from '../../base/slices';
import { script, stdoutOf, type RemoteCommand } from '../../ssh/command';
import { records } from '../../ssh/rawText';
import { FROZEN_COPIES, OWN_FOLDERS } from '../project/paths';
import { withRecords } from '../project/remote';
import { parentOf, type Items } from '../project/version';
import surveyScript from './survey.sh';

const PROBED_ENTRIES = 500;
const PROBED_FOLDERS = 200;
/** Beside a folder's code. The top one also collects the logs. */
const LISTED_ENTRIES = { top: 50_000, other: 2000 };

/** What people commit so that git keeps a folder for data or output. */
const PLACEHOLDER = /(^|\/)(\.gitkeep|\.keep|\.gitignore|\.empty|\.placeholder|readme(\.\w+)?)$/i;

export interface Entry {
  readonly path: string;
  /** So for a link to one too. */
  readonly isFolder: boolean;
  readonly isLink: boolean;
  readonly size: number;
  /** When it was modified, and when its status changed, by the cluster's clock. */
  readonly times: readonly [number, number];
  readonly children: Entry[];
  /** Whether it may hold more than was seen. */
  isCut: boolean;
}

export interface Survey {
  /** When it began, by the cluster's clock. */
  readonly at: number;
  /** By path, with the top folder as `.`. It has no entries for the version's own files. */
  readonly entries: ReadonlyMap<string, Entry>;
  /** The folders that were listed as holding code. */
  readonly listed: ReadonlySet<string>;
}

export function isPlaceholder(path: string): boolean {
  return PLACEHOLDER.test(path);
}

/** Counts an entry in its folder, and a folder that is new to `counts` in the one above. */
function countIn(counts: Map<string, number>, path: string): void {
  const parent = parentOf(path);
  const count = counts.get(parent);
  counts.set(parent, (count ?? 0) + 1);
  if (count === undefined) countIn(counts, parent);
}

export interface Scope {
  readonly items: Items;
  /** More paths whose folders are to be listed like those of code. */
  readonly alsoAround: readonly string[];
  /** Files beside the code are seen only if they have changed after this time. */
  readonly since?: number;
}

export async function surveyOf(
  folder: string,
  { items, alsoAround, since }: Scope,
): Promise<RemoteCommand<Promise<Survey>>> {
  const folders = new Map([['.', 0]]);
  const links: string[] = [];
  for (const path of alsoAround) countIn(folders, path);
  await eachInSlices(items, ([path, { kind }]) => {
    if (kind !== 'folder' && !isPlaceholder(path)) countIn(folders, path);
    if (kind === 'link') links.push(path);
  });
  const passed = [OWN_FOLDERS, FROZEN_COPIES];
  const lines = [
    ...[...folders].map(([path, count]) =>
      path === '.'
        ? `${count + LISTED_ENTRIES.top} .`
        : `${count + LISTED_ENTRIES.other} ./${path}`,
    ),
    ...[...passed, ...links].map((path) => `- ./${path}`),
  ];
  const limits = [
    since === undefined ? '' : Math.floor(since / 1000) - 1,
    PROBED_ENTRIES,
    PROBED_FOLDERS,
  ];
  const isSkipped = (path: string): boolean =>
    passed.includes(path) || /(^|\/)(__pycache__$|hpc-runs$|\.hpc-workbench)/.test(path);
  return {
    ...withRecords(script('survey', surveyScript, [folder, ...limits.map(String)]), lines),
    encoding: 'zip',
    parse(output) {
      const summary = `Can't look into ${folder} on the cluster.`;
      stdoutOf(output, { summary, nextStep: 'Check that it is a folder of yours.' });
      return parseSurvey(
        records(output.stdout),
        new Set(folders.keys()),
        (path) => isSkipped(path) || (items.get(path)?.kind ?? 'folder') !== 'folder',
      );
    },
  };
}

async function parseSurvey(
  [time, ...lines]: readonly string[],
  listed: ReadonlySet<string>,
  isSkipped: (path: string) => boolean,
): Promise<Survey> {
  const top = { path: '.', isFolder: true, isLink: false, isCut: false, size: 0 };
  const entries = new Map<string, Entry>([['.', { ...top, times: [0, 0], children: [] }]]);
  const bounded: { path: string; limit: number; count: number }[] = [];
  await eachInSlices(lines, (line) => {
    const header = /^> (\d+) (?:\.\/)?(.+)/s.exec(line);
    if (header)
      return void bounded.push({ path: header[2] ?? '', limit: +(header[1] ?? 0), count: 0 });
    const [, own, type, size, modified, changed, path = ''] =
      /^(\S) (\S) (\d+) (\S+) (\S+) \.\/(.+)/s.exec(line) ?? [];
    const listing = bounded.at(-1);
    if (listing) listing.count++;
    if (!path || isSkipped(path)) return;
    const isFolder = type === 'd';
    const times = [1000 * Number(modified), 1000 * Number(changed)] as const;
    const isCut = isFolder && !listed.has(path);
    entries.set(path, {
      path,
      isFolder,
      isLink: own === 'l',
      size: Number(size),
      times,
      children: [],
      isCut,
    });
  });

  const seenWhole = new Set<string>();
  for (const { path, limit, count } of bounded) {
    const entry = entries.get(path);
    if (entry) entry.isCut = count >= limit;
    if (count < limit && !listed.has(path)) seenWhole.add(path);
  }
  await eachInSlices(entries.values(), (entry) => {
    if (entry.path === '.') return;
    const parent = parentOf(entry.path);
    entries.get(parent)?.children.push(entry);
    // A folder is named before what is in it, and a link inside one is not followed.
    if (entry.isFolder && !entry.isLink && seenWhole.has(parent)) {
      entry.isCut = false;
      seenWhole.add(entry.path);
    }
  });
  return { at: Number(time), entries, listed };
}
