import { eachInSlices } from '../../../base/slices';
import type { Snapshot } from '../../../cluster/cluster';
import { findFamilies, isInArray } from '../../../slurm/arrays';
import { isLive, type Job } from '../../../slurm/job';
import { JOB_ACTIONS, tagOf, type JobAction } from './actions';

/** A cluster as the Jobs view has it, and its jobs with the cleared ones. */
export interface Seen {
  readonly snapshot: Snapshot;
  readonly all: readonly Job[];
}

/** Cancel stays, as stopping a job that is a minute old must not wait for a poll. */
export const NEED_A_JOB: readonly JobAction[] = JOB_ACTIONS.filter(
  ({ command, palette, isJoined, run }) =>
    command !== 'hpc.menu.cancel' &&
    !isJoined &&
    (run
      ? palette || !command.startsWith('hpc.menu.')
      : ['hpc.openShellInJob', 'hpc.forwardPort'].includes(command)),
);

/**
 * The commands that the palette leaves out, as they are known to have nothing to act on. Where a
 * queue has not been read, a command may find its job once it has logged in, and so it stays.
 */
export async function idleCommands(clusters: readonly Seen[]): Promise<string[]> {
  const snapshots = clusters.map(({ snapshot }) => snapshot);
  const shown = snapshots.map(({ jobs }) => jobs.last?.value ?? []);
  const isRead = snapshots.every(
    ({ jobs, connection }) =>
      jobs.last && !jobs.error && !jobs.isOld && connection.status !== 'disconnected',
  );
  const unfit = await Promise.all(clusters.map(({ all }) => unfitFor(all)));
  const hasNoJob = (action: JobAction): boolean => unfit.every((actions) => actions.has(action));
  const hasNoRows = isRead && shown.every((jobs) => jobs.length === 0);
  const isIdle = {
    connect: snapshots.every(({ connection }) => connection.status === 'connected'),
    disconnect: snapshots.every(({ connection }) => connection.status === 'disconnected'),
    renewCertificate: snapshots.every(({ site }) => site.login.renewCommand === undefined),
    actOnJob: isRead && clusters.every(({ all }) => all.length === 0),
    sortJobs: hasNoRows,
    groupJobs: hasNoRows,
    clearFinishedJobs: shown.every((jobs) => jobs.every(isLive)),
    showClearedJobs: clusters.every(
      ({ snapshot, all }) => (snapshot.jobs.last?.value ?? all).length === all.length,
    ),
  };
  return [
    ...Object.entries(isIdle).flatMap(([command, idle]) => (idle ? command : [])),
    ...NEED_A_JOB.filter((action) => isRead && hasNoJob(action)).map(tagOf),
  ];
}

const unfitByList = new WeakMap<readonly Job[], ReadonlySet<JobAction>>();

/** The view is drawn several times for each reading of the queue, which may be long. */
async function unfitFor(jobs: readonly Job[]): Promise<ReadonlySet<JobAction>> {
  const known = unfitByList.get(jobs);
  if (known) return known;
  const unfit = new Set(NEED_A_JOB);
  await eachInSlices((await findFamilies(jobs)).values(), (rows) => {
    const subject = { rows, isArray: isInArray(rows[0].id) };
    for (const action of unfit) if (action.appliesTo?.(subject) ?? true) unfit.delete(action);
  });
  unfitByList.set(jobs, unfit);
  return unfit;
}
