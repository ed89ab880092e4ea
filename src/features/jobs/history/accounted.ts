import { unlessRefused } from '../../../base/errors';
import { eachInSlices, mapInSlices } from '../../../base/slices';
import { noteIfTooWide, widestQuery } from '../../../cluster/accounting';
import type { Cluster } from '../../../cluster/cluster';
import { familiesOf, familyId } from '../../../slurm/arrays';
import { bySlurmCluster, type SlurmCluster } from '../../../slurm/clusterIds';
import type { Job } from '../../../slurm/job';
import { finishedJobs, submitLines } from '../../../slurm/sacct';
import { lacksRule, withRuleFrom } from '../workflows';

/** A query takes time to get there, and the clocks of a site's hosts differ. */
const MARGIN_SECONDS = 60;

/** A site with a narrow limit wants little load, so older jobs are left unread. */
const MAX_RANGES = 100;

/** As many as the history keeps. Each of Snakemake's sbatch lines has over a kilobyte. */
const MAX_LINES = 1000;

export type Which = { readonly seconds: number } | { readonly id: string };

/** The jobs that ended in the last so many seconds, or have an id. Undefined with no accounting. */
export async function readFinished(
  cluster: Cluster,
  which: Which,
): Promise<Iterable<Job> | undefined> {
  const { user } = (await cluster.connection.resume()).account;
  if ('id' in which) return cluster.run(finishedJobs(user, which));
  const found = new Map<string, Job>();
  for (const slurmCluster of cluster.queue.clusters) {
    const isSilent = cluster.jobs.reading.last?.silent?.some((one) => one.cluster === slurmCluster);
    const reading = inRanges(cluster, user, slurmCluster, which.seconds);
    // It may have its own accounting, which is then down too.
    const answers = isSilent ? ((await unlessRefused(reading)) ?? []) : await reading;
    if (!answers) return undefined;
    // The ranges overlap, and of a requeued job the newest run counts.
    for (const jobs of answers.reverse()) await eachInSlices(jobs, (job) => found.set(job.id, job));
  }
  return found.values();
}

/** Finds the rules of those of Snakemake's jobs that were never `seen` in the queue. */
export async function withRules(
  cluster: Cluster,
  jobs: readonly Job[],
  seen: readonly Job[],
): Promise<readonly Job[]> {
  const unseen = new Set<string>();
  await eachInSlices(jobs, (job) => {
    if (!lacksRule(job)) return;
    const id = familyId(job.id);
    const known = familiesOf(seen).get(id);
    if (!known?.some(({ isLogAssumed }) => !isLogAssumed)) unseen.add(id);
  });
  if (unseen.size === 0) return jobs;
  const ids = [...unseen].sort((a, b) => parseInt(b) - parseInt(a)).slice(0, MAX_LINES);
  const lines = new Map<string, string>();
  for (const [slurmCluster, plainIds] of bySlurmCluster(ids)) {
    const rows = await unlessRefused(cluster.run(submitLines(plainIds, slurmCluster)));
    for (const [id, line] of rows ?? []) if (line) lines.set(familyId(id), line);
  }
  return mapInSlices(jobs, (job) => {
    const line = lines.get(familyId(job.id));
    return line ? withRuleFrom(line, job) : job;
  });
}

/** How many seconds back one reading gets, by what the site has refused so far. */
export function furthestBack(cluster: Cluster): number {
  return MAX_RANGES * secondsPerRange(cluster);
}

function secondsPerRange(cluster: Cluster): number {
  return (widestQuery(cluster) ?? Infinity) / 1000 - 2 * MARGIN_SECONDS;
}

/** The newest range first. */
async function inRanges(
  cluster: Cluster,
  user: string,
  slurmCluster: SlurmCluster,
  wanted: number,
): Promise<Iterable<Job>[] | undefined> {
  const answers: Iterable<Job>[] = [];
  let refusal: unknown;
  for (let done = 0; done < wanted && answers.length < MAX_RANGES;) {
    if (widestQuery(cluster) === undefined && refusal) throw refusal as Error;
    const seconds = Math.min(wanted, done + secondsPerRange(cluster));
    const range = { seconds, untilSeconds: done - MARGIN_SECONDS, slurmCluster };
    try {
      const jobs = await cluster.run(finishedJobs(user, range));
      if (!jobs) return undefined;
      answers.push(jobs);
      done = seconds;
    } catch (error) {
      if (!noteIfTooWide(cluster, error, 1000 * (seconds - range.untilSeconds))) throw error;
      refusal = error;
    }
  }
  return answers;
}
