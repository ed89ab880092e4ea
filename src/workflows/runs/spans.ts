// When one job ran, and which others ran in its folder.
import type { Cluster } from '../../cluster/cluster';
import { submittedId } from '../../slurm/job';
import { runTimes } from '../../slurm/sacct';
import { unlessRefused } from '../jobs/origins';
import type { Workbench } from '../workbench';
import type { Span } from './activity';
import { JobsIn } from './jobsIn';
import { findSightings, SECOND_MS } from './sightings';

/** Between the clocks of Slurm's controller and of a file server. */
const CLOCK_SKEW_MS = 2000;

export interface Spans {
  readonly ours: readonly Span[];
  readonly concurrent: readonly Span[];
  readonly later: readonly Span[];
}

export interface Subject {
  /** The job, after the runs that it repeats. */
  readonly ids: readonly string[];
  /** Of its folder. */
  readonly spellings: readonly string[];
  /** What we noted of the project's folder. */
  readonly noted: readonly Span[];
}

export async function findSpans(
  { history, jobRecords }: Workbench,
  cluster: Cluster,
  { ids, spellings, noted }: Subject,
): Promise<Spans> {
  const { user } = await cluster.connect();
  const [accounted, records] = await Promise.all([
    unlessRefused(cluster.run(runTimes(user, { ids }))),
    jobRecords.of(cluster),
    cluster.jobs.tryRefresh().then(history.of(cluster).update),
  ]);
  const { jobs } = history.of(cluster);
  const byId = new Map(records.map((record) => [record.jobId, record]));
  const own = await findSightings(jobs, accounted ?? [], byId, ({ id }) =>
    ids.includes(submittedId(id)),
  );
  const here = await new JobsIn(spellings, records).sightings(jobs, []);

  const known = new Map(noted.map((span) => [span.jobId, span]));
  const refined = (sighting: Span): Span => {
    const { from, to, wrote } = known.get(sighting.jobId) ?? sighting;
    // What we noted is finer than Slurm's seconds, unless the job has run again since.
    const end =
      sighting.to === Infinity || (sighting.to ?? Infinity) - SECOND_MS <= (to ?? 0)
        ? to
        : sighting.to;
    return { jobId: sighting.jobId, from: Math.min(from, sighting.from), to: end, wrote };
  };
  const others = here.filter(({ jobId }) => !ids.includes(jobId)).map(refined);
  const ours = own.map(refined);
  const overlaps = ({ from, to = Infinity }: Span): boolean =>
    ours.some((span) => from < (span.to ?? Infinity) && span.from < to);
  const later = others.filter(
    (span) => !overlaps(span) && ours.some(({ from }) => from < span.from),
  );
  // A file that is missed is worse than one too many, but the next job's are not ours.
  const lenient = (span: Span): Span => {
    const { to = Infinity } = span;
    const next = others.find((other) => (other.to ?? Infinity) > to)?.from ?? Infinity;
    return { ...span, to: Math.max(to, Math.min(to + CLOCK_SKEW_MS, next)) };
  };
  return { ours: ours.map(lenient), concurrent: others.filter(overlaps), later };
}
