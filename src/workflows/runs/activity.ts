// When jobs ran in a project's folder, by which their results are told from the user's data.
import * as path from 'node:path';
import * as v from 'valibot';
import { Store } from '../../base/store';
import { fingerprint } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import type { Sighting } from './sightings';
import type { Entry, Survey } from './survey';

/** Enough to tell that a later job has written over a result, for the jobs that one would ask about. */
const KEPT = { pathsOfJob: 200, jobsWithPaths: 50, spans: 5000 };

const words = v.array(v.string());

const span = v.object({
  jobId: v.string(),
  /** By the cluster's clock. There is no end while it runs. */
  from: v.number(),
  to: v.optional(v.number()),
  /** Some of what it had written when we first looked after its end, less what has its id in its name. */
  wrote: v.optional(words),
});

const activity = v.object({
  spans: v.array(span),
  /** Folders that no job made. A script may count on them, even if jobs have filled them since. */
  handMade: words,
  /** What jobs wrote and the user calls an input, and what they call a result. */
  shared: words,
  unshared: words,
  /** By job: whether other scripts' jobs start with what it left in its own folder. */
  followed: v.optional(v.record(v.string(), v.boolean())),
});

export type Span = v.InferOutput<typeof span>;
export type Activity = v.InferOutput<typeof activity>;

export class ActivityStore {
  private readonly store: Store<Activity>;

  constructor(storageFolder: string, cluster: Cluster, projectFolder: string) {
    const name = `${fingerprint(cluster.config.host, projectFolder)}.json`;
    this.store = new Store(path.join(storageFolder, 'activity', name), activity);
  }

  async read(): Promise<Activity> {
    const [known = { spans: [], handMade: [], shared: [], unshared: [] }] = await this.store.read();
    return known;
  }

  async update(change: (known: Activity) => Activity): Promise<Activity> {
    const known = await this.read();
    const changed = change(known);
    if (JSON.stringify(changed) === JSON.stringify(known)) return known;
    const [saved = changed] = await this.store.update(([now = known]) => [change(now)]);
    return saved;
  }

  /** Remembers the user's word on some entries. */
  answer(asked: readonly string[], shared: readonly string[]): Promise<Activity> {
    const others = (paths: string[]): string[] => paths.filter((one) => !asked.includes(one));
    return this.update((known) => ({
      ...known,
      shared: [...others(known.shared), ...shared],
      unshared: [...others(known.unshared), ...asked.filter((one) => !shared.includes(one))],
    }));
  }
}

export function isDuring({ from, to = Infinity }: Span, time: number): boolean {
  return from <= time && time < to;
}

/** A log, or the like: no other job would write to it. */
export function isNamedAfter(jobId: string, file: string): boolean {
  return file.includes(jobId) && new RegExp(`(^|\\D)0*${jobId}(\\D|$)`).test(file);
}

/** Tells whether a job may have written an entry, going by these spans. */
export function writtenDuring(spans: readonly Span[]): (entry: Entry) => boolean {
  const noted = new Set(spans.flatMap(({ wrote = [] }) => wrote));
  const sorted = spans.toSorted((a, b) => a.from - b.from);
  let end = 0;
  const ends = sorted.map(({ to = Infinity }) => (end = Math.max(end, to)));
  const isInside = (time: number): boolean => {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((sorted[middle]?.from ?? 0) <= time) low = middle + 1;
      else high = middle;
    }
    return time < (ends[low - 1] ?? -Infinity);
  };
  return ({ path: file, times }) => times.some(isInside) || noted.has(file);
}

/** Those that tell something that `spans` don't. */
export function newsAmong(sightings: readonly Sighting[], spans: readonly Span[]): Sighting[] {
  const known = new Map(spans.map((one) => [one.jobId, one]));
  return sightings.filter(({ jobId, from, to, endedAt }) => {
    const old = known.get(jobId);
    if (old?.to === undefined || to === undefined) return true;
    return from < old.from || endedAt > old.to;
  });
}

/** Takes in the news, and what the survey that followed it saw. */
export function withNews(known: Activity, news: readonly Sighting[], survey: Survey): Activity {
  const spans = new Map(known.spans.map((one) => [one.jobId, one]));
  const files = [...survey.entries.values()].filter(({ isFolder }) => !isFolder);
  const listed = new Set(news.slice(-KEPT.jobsWithPaths));
  for (const sighting of news) {
    const { jobId, to } = sighting;
    const old = spans.get(jobId);
    const from = Math.min(sighting.from, old?.from ?? Infinity);
    const run = { jobId, from, to: to === undefined ? to : Math.min(to, survey.at) };
    const wrote =
      to !== undefined && listed.has(sighting)
        ? files
            .filter(({ times }) => times.some((time) => isDuring(run, time)))
            .map((entry) => entry.path)
            .filter((file) => !isNamedAfter(jobId, file))
        : [];
    const all = [...new Set([...(old?.wrote ?? []), ...wrote])].slice(0, KEPT.pathsOfJob);
    spans.set(jobId, { ...run, wrote: all.length > 0 ? all : undefined });
  }
  const newest = [...spans.values()].sort((a, b) => a.from - b.from).slice(-KEPT.spans);
  const isWritten = writtenDuring(newest);
  const wasHandMade = new Set(known.handMade);
  const isHandMade = (entry: Entry): boolean =>
    entry.isFolder &&
    (wasHandMade.has(entry.path) || (!entry.isCut && !entry.children[0] && !isWritten(entry)));
  return {
    ...known,
    spans: newest.map((one, index) =>
      index < newest.length - KEPT.jobsWithPaths ? { ...one, wrote: undefined } : one,
    ),
    handMade: [...survey.entries.values()].filter(isHandMade).map((entry) => entry.path),
  };
}
