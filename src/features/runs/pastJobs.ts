// Jobs that we never saw: from another laptop, from a terminal, or before the folder was ours.
import { hasKind } from '../../base/errors';
import { eachInSlices } from '../../base/slices';
import { noteIfTooWide, widestQuery } from '../../cluster/accounting';
import type { Cluster } from '../../cluster/cluster';
import { plainId } from '../../slurm/clusterIds';
import { runTimes, type RunTime } from '../../slurm/sacct';
import { during, type Range, type Span } from './activity';
import type { Survey } from './survey';
import type { Writes } from './writes';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

/** A job may write after the end that Slurm tells, and a query takes time to get there. */
const MARGIN = { before: 10 * MINUTE, after: 2 * MINUTE };
const MAX_QUERIES = 24;

/** Few sites let a job run for longer. */
const LONGEST_JOB = 7 * DAY;
const LOG = /(?:(?:^|\/)slurm-(\d+)|(?<![a-z\d])(\d{5,}))(?:_\d+)?\.(?:out|err)$/i;

export interface Answers {
  readonly accounted: readonly RunTime[];
  readonly asked: readonly Range[];
  /** Around those of the first times for which no query was left. */
  readonly unasked?: Range;
  /** The site has no accounting, or it is down. */
  readonly isRefused?: boolean;
}

export function toMinute(time: number): number {
  return time - (time % MINUTE);
}

/** The user's runs in these minutes, the newest first. `now` is by the cluster's clock. */
export async function askAccounting(
  cluster: Cluster,
  byImportance: readonly ReadonlySet<number>[],
  now: number,
  signal?: AbortSignal,
): Promise<Answers> {
  const { user } = await cluster.connect(signal);
  const skew = now - Date.now();
  const secondsSince = (time: number): number => (Date.now() + skew - time) / 1000;
  const answers = { accounted: [] as RunTime[], asked: [] as Range[] };
  const refused = { ...answers, isRefused: true };
  const queried: Range[] = [];
  let queriesLeft = MAX_QUERIES;
  for (const minutes of byImportance) {
    const isAsked = during(queried);
    let left = Float64Array.from(minutes)
      .filter((minute) => minute > 0 && minute <= now && !isAsked(minute))
      .sort();
    while (left.length > 0) {
      const to = (left.at(-1) ?? 0) + MINUTE;
      if (queriesLeft <= 0) {
        const isFirst = minutes === byImportance[0];
        return { ...answers, unasked: isFirst ? { from: left[0] ?? 0, to } : undefined };
      }
      const width = widestQuery(cluster);
      if (width === undefined) return refused;
      const reach = width - MARGIN.before - MARGIN.after - MINUTE;
      const first = left.findIndex((minute) => to - minute <= reach);
      const from = left[first] ?? 0;
      const range = {
        seconds: secondsSince(from - MARGIN.before),
        untilSeconds: secondsSince(to + MARGIN.after),
      };
      try {
        for (const slurmCluster of cluster.queue.clusters) {
          const runs = await cluster.run(runTimes(user, { ...range, slurmCluster }), signal);
          if (!runs) return refused;
          await eachInSlices(runs, (run) => answers.accounted.push(run));
        }
      } catch (error) {
        if (!hasKind(error, 'command-failed')) throw error;
        if (noteIfTooWide(cluster, error, 1000 * (range.seconds - range.untilSeconds))) continue;
        return refused;
      }
      queriesLeft--;
      queried.push({ from, to });
      // Accounting may not have heard of the last moments yet.
      answers.asked.push({ from, to: Math.min(to, toMinute(now) - MARGIN.after) });
      left = left.subarray(0, first);
    }
  }
  return answers;
}

/** The minutes in which something changed that these don't explain. A modification time may be any. */
export async function unexplainedMinutes(
  { entries, listed }: Survey,
  explained: readonly Range[],
): Promise<Set<number>[]> {
  const isExplained = during(explained);
  const [sure, claimed] = [new Set<number>(), new Set<number>()];
  await eachInSlices(entries.values(), ({ path, born, times: [modified, changed] }) => {
    if (listed.has(path)) return;
    for (const time of [born, changed]) if (!isExplained(time)) sure.add(toMinute(time));
    if (!isExplained(modified)) claimed.add(toMinute(modified));
  });
  return [sure, claimed];
}

/** When the jobs may have run of which only a log tells. A job may write long after its last line. */
export async function guessFromLogs(
  { entries, at }: Survey,
  spans: readonly Span[],
  writes: Writes,
  isOurs: (jobId: string) => boolean,
): Promise<Span[]> {
  const ids = new Set(spans.map(({ jobId }) => plainId(jobId)));
  const isInside = during(spans.filter(({ isGuess }) => !isGuess));
  const guesses = new Map<string, Span>();
  await eachInSlices(entries.values(), ({ path, born, times: [modified] }) => {
    const [, plain, other] = LOG.exec(path) ?? [];
    const jobId = plain ?? other;
    if (jobId === undefined || ids.has(jobId) || isOurs(jobId)) return;
    // The log of an array's task may have an id of its own.
    if ([modified, ...(writes.get(path) ?? [])].some(isInside)) return;
    const start = born > 0 && born <= modified ? born : modified - LONGEST_JOB;
    const end = Math.min(at, Math.min(modified, start + LONGEST_JOB) + LONGEST_JOB);
    const { from = start, to = end } = guesses.get(jobId) ?? {};
    guesses.set(jobId, {
      jobId,
      from: Math.min(from, start),
      to: Math.max(to, end),
      isGuess: true,
    });
  });
  return [...guesses.values()];
}
