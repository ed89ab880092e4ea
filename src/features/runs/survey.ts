// What a project's folder on the cluster holds beside its code.
import { eachInSlices } from '../../base/slices';
import { script, stdoutOf, type RemoteCommand } from '../../remote/command';
import { joinScripts } from '../../remote/joinScripts';
import { records } from '../../remote/rawText';
import births from './births.sh';
import first from './first.sh';
import { FROZEN_COPIES, OWN_FOLDERS } from './project/paths';
import { withRecords } from './project/remote';
import { parentOf, type Items } from './project/version';
import listing from './survey.sh';

const surveyScript = joinScripts(listing, { 'births.sh': births, 'first.sh': first });

const PROBED_ENTRIES = 500;
const PROBED_FOLDERS = 200;
/** In all, of the folders that are full of results. */
const PROBED_RESULTS = 20_000;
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
  /** When it was made, which no touch or rename changes. It is 0 where that is not kept. */
  born: number;
  readonly children: Entry[];
  /** Whether it may hold more than was seen. */
  isCut: boolean;
}

export interface Survey {
  /** When it began, by the cluster's clock. */
  readonly at: number;
  /** By path, with the top folder as `.`. It has no entries for the version's own files. */
  readonly entries: ReadonlyMap<string, Entry>;
  /** The times of those of the version's files that were seen. */
  readonly code: ReadonlyMap<string, Entry['times']>;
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
  return listingOf(
    [folder, ...limits.map(String)],
    lines,
    new Set(folders.keys()),
    (path) => passed.includes(path) || (items.get(path)?.kind ?? 'folder') !== 'folder',
  );
}

/** More of what is in some folders than a survey sees, and nothing else. */
export function probeOf(folder: string, paths: readonly string[]): RemoteCommand<Promise<Survey>> {
  const limits = [Math.ceil(PROBED_RESULTS / paths.length), paths.length].map(String);
  const lines = paths.map((path) => `+ ./${path}`);
  return listingOf([folder, '', ...limits], lines, new Set(), () => false);
}

function listingOf(
  args: readonly [string, ...string[]],
  lines: readonly string[],
  listed: ReadonlySet<string>,
  isPassed: (path: string) => boolean,
): RemoteCommand<Promise<Survey>> {
  const isSkipped = (path: string): boolean =>
    isPassed(path) || /(^|\/)(__pycache__$|hpc-runs$|\.hpc-workbench)/.test(path);
  return {
    ...withRecords(script('survey', surveyScript, args), lines),
    encoding: 'zip',
    parse(output) {
      const summary = `Can't look into ${args[0]} on the cluster.`;
      stdoutOf(output, { summary, nextStep: 'Check that it is a folder of yours.' });
      return parseSurvey(output.stdout, listed, isSkipped);
    },
  };
}

/** A piece at a time, as decoding megabytes at once would stall the editor. */
export function* eachRecord(output: Buffer): Generator<string, undefined> {
  for (let start = 0; start < output.length;) {
    const end = output.indexOf(0, start + 100_000) + 1 || output.length;
    yield* records(output.subarray(start, end));
    start = end;
  }
}

/** A record that births.sh has added. */
export function readBirth(record: string): { path: string; time: number } | undefined {
  const [, seconds, path] = /^\* (\S+) \.\/(.*)/s.exec(record) ?? [];
  return path === undefined ? undefined : { path, time: 1000 * Number(seconds) || 0 };
}

async function parseSurvey(
  output: Buffer,
  listed: ReadonlySet<string>,
  isSkipped: (path: string) => boolean,
): Promise<Survey> {
  const lines = eachRecord(output);
  const at = Number(lines.next().value);
  const top = { path: '.', isFolder: true, isLink: false, isCut: false, size: 0, born: 0 };
  const entries = new Map<string, Entry>([['.', { ...top, times: [0, 0], children: [] }]]);
  const code = new Map<string, Entry['times']>();
  const bounded: { path: string; limit: number; count: number }[] = [];
  await eachInSlices(lines, (line) => {
    const birth = readBirth(line);
    if (birth) {
      const entry = entries.get(birth.path);
      if (entry) entry.born = birth.time;
      return;
    }
    const header = /^> (\d+) (?:\.\/)?(.+)/s.exec(line);
    if (header)
      return void bounded.push({ path: header[2] ?? '', limit: +(header[1] ?? 0), count: 0 });
    const [, own, type, size, modified, changed, path = ''] =
      /^(\S) (\S) (\d+) (\S+) (\S+) \.\/(.+)/s.exec(line) ?? [];
    const listing = bounded.at(-1);
    if (listing) listing.count++;
    if (!path) return;
    const isFolder = type === 'd';
    const times = [1000 * Number(modified), 1000 * Number(changed)] as const;
    if (isSkipped(path)) {
      if (own === 'f') code.set(path, times);
      return;
    }
    const isCut = isFolder && !listed.has(path);
    entries.set(path, {
      path,
      isFolder,
      isLink: own === 'l',
      size: Number(size),
      times,
      born: 0,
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
  return { at, entries, code, listed };
}
