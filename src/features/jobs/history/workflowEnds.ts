// The queue can't tell a workflow's end from a pause between two rules. Snakemake's own log can.
import type { Cluster } from '../../../cluster/cluster';
import { script, type RemoteCommand } from '../../../remote/command';
import { isOver, type Job } from '../../../slurm/job';
import type { JobContext } from '../context';
import { workflowOf, type Workflow } from '../workflows';
import type { Moves } from './history';
import snakemakeLogScript from './snakemakeLog.sh';

/** A Snakemake that was killed never writes its last line. */
const PATIENCE_MS = 24 * 3600_000;

export interface WorkflowEnd {
  readonly workflow: Workflow;
  /** Snakemake counts none before the first is done. */
  readonly steps?: { readonly done: number; readonly all: number };
}

interface Awaited {
  readonly workflow: Workflow;
  readonly jobId: number;
  readonly notedAt: number;
  wasUnderWay: boolean;
}

export function isComplete({ steps }: WorkflowEnd): boolean {
  return steps !== undefined && steps.done === steps.all;
}

/** Looks for the ends of workflows. One that had ended before this window looked is no news. */
export class WorkflowEnds {
  private readonly awaited = new WeakMap<Cluster, Map<string, Awaited>>();

  constructor(private readonly context: Pick<JobContext, 'history' | 'jobEvents'>) {}

  note({ cluster, families }: Moves): void {
    const jobs = families.map(([job]) => job);
    for (const [key, one] of awaitedAmong(jobs, true)) this.awaitedOn(cluster).set(key, one);
  }

  /** The ends that are wanted, and that no window has claimed. While jobs are live it asks nothing. */
  async claim(cluster: Cluster, isWanted: (end: WorkflowEnd) => boolean): Promise<WorkflowEnd[]> {
    const { history, jobEvents } = this.context;
    const { jobs, hasQueue } = history.of(cluster);
    if (!hasQueue || cluster.connection.state.status !== 'connected') return [];
    const awaited = this.awaitedOn(cluster);
    const ends: WorkflowEnd[] = [];
    for (const [key, one] of [...awaited]) {
      if (jobs.some((job) => !isOver(job) && workflowOf(job)?.key === key)) continue;
      const log = await cluster.run(readLog(one));
      const isSettled = !log || log.end || Date.now() - one.notedAt > PATIENCE_MS;
      if (isSettled && awaited.get(key) === one) awaited.delete(key);
      if (!log?.end) one.wasUnderWay = true;
      else if (one.wasUnderWay && isWanted(log.end)) {
        if (await jobEvents.claimOnce(cluster, `${key} ${log.name}`)) ends.push(log.end);
      }
    }
    return ends;
  }

  /** A window may open while Snakemake is still at work after its last job. */
  private awaitedOn(cluster: Cluster): Map<string, Awaited> {
    const isRecent = ({ endTime = 0 }: Job): boolean => Date.now() - endTime < PATIENCE_MS;
    const awaited =
      this.awaited.get(cluster) ??
      awaitedAmong(this.context.history.of(cluster).jobs.filter(isRecent), false);
    this.awaited.set(cluster, awaited);
    return awaited;
  }
}

/** Each workflow with its newest job, since the runs in one folder may share a key. */
function awaitedAmong(jobs: readonly Job[], wasUnderWay: boolean): Map<string, Awaited> {
  const awaited = new Map<string, Awaited>();
  for (const job of jobs) {
    const workflow = workflowOf(job);
    if (workflow?.tool !== 'Snakemake') continue;
    const jobId = parseInt(job.id, 10);
    if (jobId > (awaited.get(workflow.key)?.jobId ?? 0))
      awaited.set(workflow.key, { workflow, jobId, notedAt: Date.now(), wasUnderWay });
  }
  return awaited;
}

function readLog({
  workflow,
  jobId,
}: Awaited): RemoteCommand<{ name: string; end?: WorkflowEnd } | undefined> {
  return {
    ...script('snakemakeLog', snakemakeLogScript, [workflow.folder, String(jobId)]),
    parse({ stdout }) {
      const [name, ended, count = ''] = stdout.toString().split('\n');
      if (!name) return undefined;
      const [, done, all] = /^(\d+) of (\d+)/.exec(count) ?? [];
      const steps = done ? { done: Number(done), all: Number(all) } : undefined;
      return { name, end: ended ? { workflow, steps } : undefined };
    },
  };
}
