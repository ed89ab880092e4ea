// What may have led a job away from its code or its folder while it ran. The job notes some of it
// itself, in job/watch.sh. We add what can be seen afterwards, and the cluster keeps both.
import { firstFew } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { script } from '../../remote/command';
import { joinScripts } from '../../remote/joinScripts';
import { records } from '../../remote/rawText';
import { plainId } from '../../slurm/clusterIds';
import { isLive, isPending, submittedId, type Job } from '../../slurm/job';
import type { Origin } from '../jobs/records';
import type { RunContext } from './context';
import { findEditsDuring } from './editsDuring';
import first from './first.sh';
import noticesScript from './notices.sh';
import { pointFolder } from './project/paths';
import { withRecords } from './project/remote';
import type { Move } from './spare';

const MAX_KEPT_EDITS = 50;

const WORDS = {
  edited: (paths) =>
    `Its code was edited while it ran: ${paths} changed or vanished on the cluster, so it may have run other code than was submitted.`,
  used: (paths) =>
    `It has its own folder, but used ${paths} in the project's, so it may have run other code than was submitted.`,
  wrote: (paths) => `It has its own folder, but wrote ${paths}, which other jobs share.`,
  input: (paths) => `${paths} changed while it ran, and is shared with other jobs through a link.`,
  changed: (paths) =>
    `${paths} changed or vanished on the cluster while it ran. Unless it did that itself, it may have read other content from then on.`,
  saved: (paths) =>
    `${paths} was saved on the cluster while it ran, with the submitted content. If it held an edit before that, the job may have run the edit.`,
} satisfies Record<string, (paths: string) => string>;

type Kind = keyof typeof WORDS;

const KINDS = Object.keys(WORDS) as Kind[];

export interface Notice {
  readonly kind: Kind;
  /** From the project's folder. */
  readonly paths: readonly string[];
}

/** The tasks of an array share theirs. The gravest comes first. */
export async function findNotices(
  context: Pick<RunContext, 'projects'>,
  cluster: Cluster,
  job: Job,
  { run, folder }: Origin,
  move: Move | undefined,
): Promise<Notice[]> {
  if (!run || isPending(job)) return [];
  const own = move?.folder ?? folder;
  const isOwn = own !== run.projectFolder;
  const edits = isOwn ? [] : await findEditsDuring(context, cluster, job, run);
  const seen = edits.slice(0, MAX_KEPT_EDITS).map(({ kind, path }) => `${kind} ${path}`);
  const seconds = (time: number | null): string => String(Math.floor((time ?? 0) / 1000));
  // Slurm tells a job's end to the second.
  const end = isLive(job) ? Number.MAX_SAFE_INTEGER : (job.endTime ?? 0) + 1000;
  const args = [
    ...[run.projectFolder, plainId(submittedId(job.id)), seconds(run.placedAt)],
    ...(isOwn
      ? [pointFolder(own, run.request.namedRun, job.id), seconds(job.startTime), seconds(end)]
      : []),
  ];
  const all = await cluster.run({
    ...withRecords(
      script('notices', joinScripts(noticesScript, { 'first.sh': first }), args),
      seen,
    ),
    parse: ({ stdout }) => [...new Set(records(stdout))].sort(),
  });

  const told: string[] = [];
  return KINDS.flatMap((kind) => {
    const paths = all
      .flatMap((one) => (one.startsWith(`${kind} `) ? one.slice(kind.length + 1) : []))
      .filter((path) => !told.some((other) => `${other}/`.startsWith(`${path}/`)));
    told.push(...paths);
    return paths[0] ? { kind, paths } : [];
  });
}

export function describeNotice({ kind, paths }: Notice): string {
  return WORDS[kind](firstFew(paths).join(', '));
}
