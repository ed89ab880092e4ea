// Brings the ledger up to date with a cluster, so that a job that has ended gives back what it left.
import { unlessRefused } from '../../base/errors';
import { groupBy, largest } from '../../base/lists';
import { isAtWork } from '../../base/processes';
import { sum } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { silenceIn } from '../../cluster/queue';
import { countTasks } from '../../slurm/arrays';
import { isLive, type Job } from '../../slurm/job';
import { explainReason } from '../../slurm/reasons';
import { turnsOf, type Turn } from '../../slurm/sacct';
import { cancelJobs } from '../jobs/operations';
import type { AgentContext } from './context';
import { isJobOf, type Charge } from './ledger';

/** Longer than any submit takes, in case its process id has been used again. */
const ABANDONED_AFTER_MS = 2 * 3600_000;
/** For how long after a job's end accounting may still catch up. */
const ACCOUNTING_LAG_MS = 3600_000;

/** Whether settling it could change what it costs. */
export function isOpen({ isSettled }: Charge): boolean {
  return !isSettled;
}

export async function settle(context: AgentContext, cluster: Cluster): Promise<void> {
  const { agentLedger, submitter } = context;
  const open = async (): Promise<Charge[]> =>
    (await agentLedger.all()).filter((one) => one.host === cluster.config.host && isOpen(one));
  if ((await open()).some((one) => one.jobId === undefined)) {
    await submitter.settleAbandoned(cluster);
    await findJobs(context, await open());
  }
  // Before the queue is read, or a newer job would seem to have ended.
  const charges = (await open()).filter(({ jobId }) => jobId !== undefined);
  if (charges.length === 0) return;
  const queue = await cluster.jobs.refresh();
  const changes = new Map<string, Partial<Charge>>();
  for (const charge of charges) {
    if (silenceIn(cluster.jobs.reading.last, charge.jobId)) continue;
    const rows = queue.filter((job) => isJobOf(charge, job));
    // Slurm may tell of a limit only once it has tried to start the job.
    if (charge.jobId !== undefined && limitBarring(rows) !== undefined)
      await context.quietly(cancelJobs(context, cluster, [charge.jobId]));
    changes.set(charge.id, await changeOf(cluster, charge, rows));
  }
  await agentLedger.change(changes);
}

/** Why a limit of its QOS or account keeps a job from ever starting. A trial lets most of those pass. */
export function limitBarring(rows: readonly Job[]): string | undefined {
  // With several partitions, the reason is that of one.
  const isBarred = ({ reason, partition }: Job): boolean =>
    /^(QOS|Assoc)/.test(reason ?? '') &&
    explainReason(reason).isHopeless &&
    !partition.includes(',');
  return rows[0] && rows.every(isBarred) ? explainReason(rows[0].reason).words : undefined;
}

/** For the charges whose server did not learn their job, or did not live to note it. */
async function findJobs(context: AgentContext, charges: readonly Charge[]): Promise<void> {
  // In this order, since an attempt ends only once its job has a record.
  const attempts = await context.submitter.attempts.all();
  const records = await context.jobRecords.all();
  const changes = new Map<string, Partial<Charge> | null>();
  for (const { id, jobId, owner, chargedAt, isSent } of charges) {
    if (jobId !== undefined) continue;
    const record = records.find(({ origin }) => origin?.charge === id);
    const isOwned = isAtWork(owner, chargedAt, ABANDONED_AFTER_MS);
    if (record) changes.set(id, { jobId: record.jobId });
    else if (isOwned || attempts.some(({ origin }) => origin?.charge === id)) continue;
    // Nothing can tell any more whether it ran.
    else changes.set(id, isSent ? { liveJobs: 0, endedAt: Date.now(), isSettled: true } : null);
  }
  await context.agentLedger.change(changes);
}

async function changeOf(
  cluster: Cluster,
  charge: Charge,
  rows: readonly Job[],
): Promise<Partial<Charge>> {
  const { jobId = '', tasks, turns, liveJobs } = charge;
  const live = countTasks(rows.filter(isLive));
  if (live > 0) return { liveJobs: Math.min(live, liveJobs || live), endedAt: undefined };

  const endedAt =
    charge.endedAt ?? Math.min(largest(rows, (row) => row.endTime ?? 0) || Infinity, Date.now());
  const ended = { liveJobs: 0, endedAt };
  // The queue knows only a job's last turn, and forgets an array's early tasks.
  if (turns === 1 && countTasks(rows) >= tasks) return { ...ended, ...usedIn(charge, rows) };
  const { user } = await cluster.connect();
  const accounted = await unlessRefused(cluster.run(turnsOf(user, jobId)));
  if (accounted && hasCaughtUp(accounted)) return { ...ended, ...usedIn(charge, accounted) };
  return { ...ended, isSettled: Date.now() - endedAt > ACCOUNTING_LAG_MS };
}

export function hasCaughtUp(turns: readonly Turn[]): boolean {
  const isEnd = ({ state }: Turn): boolean => !isLive({ state });
  const ofTasks = [...groupBy(turns, ({ id }) => id).values()];
  return ofTasks.length > 0 && ofTasks.every((all) => isEnd(all.at(-1) ?? all[0]));
}

export function usedIn({ gpus }: Pick<Charge, 'gpus'>, turns: readonly Turn[]): Partial<Charge> {
  const hours = (held: (turn: Turn) => number): number =>
    sum(turns.map((turn) => held(turn) * (turn.secondsUsed ?? 0))) / 3600;
  const tellsGpus = turns.some((turn) => turn.gpus > 0);
  return {
    cpuHours: hours((turn) => turn.cpus),
    gpuHours: hours((turn) => (tellsGpus ? turn.gpus : gpus)),
    isSettled: true,
  };
}
