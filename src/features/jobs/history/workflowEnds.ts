// The queue can't tell a workflow's end from a pause between two rules. Snakemake's own log can.
import type { Cluster } from '../../../cluster/cluster';
import { script, type RemoteCommand } from '../../../remote/command';
import { familyId } from '../../../slurm/arrays';
import { plainId } from '../../../slurm/clusterIds';
import { isOver } from '../../../slurm/job';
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
  readonly jobId: string;
  readonly movedAt: number;
}

export function isComplete({ steps }: WorkflowEnd): boolean {
  return steps !== undefined && steps.done === steps.all;
}

/** Looks for the ends of the workflows whose jobs this window has seen start or end. */
export class WorkflowEnds {
  private readonly awaited = new WeakMap<Cluster, Map<string, Awaited>>();

  constructor(private readonly context: Pick<JobContext, 'history' | 'jobEvents'>) {}

  note({ cluster, families }: Moves): void {
    const awaited = this.awaited.get(cluster) ?? new Map<string, Awaited>();
    this.awaited.set(cluster, awaited);
    const byAge = families.map(([job]) => job).sort((a, b) => parseInt(a.id) - parseInt(b.id));
    for (const job of byAge) {
      const workflow = workflowOf(job);
      if (workflow?.tool !== 'Snakemake') continue;
      const jobId = plainId(familyId(job.id));
      awaited.set(workflow.key, { workflow, jobId, movedAt: Date.now() });
    }
  }

  /** The ends that are wanted, and that no window has claimed. While jobs are live it asks nothing. */
  async claim(cluster: Cluster, isWanted: (end: WorkflowEnd) => boolean): Promise<WorkflowEnd[]> {
    const awaited = this.awaited.get(cluster);
    if (!awaited?.size || cluster.connection.state.status !== 'connected') return [];
    const { history, jobEvents } = this.context;
    const { jobs } = history.of(cluster);
    const ends: WorkflowEnd[] = [];
    for (const [key, one] of [...awaited]) {
      if (jobs.some((job) => !isOver(job) && workflowOf(job)?.key === key)) continue;
      const log = await cluster.run(readLog(one));
      const isSettled = !log || log.end || Date.now() - one.movedAt > PATIENCE_MS;
      if (isSettled && awaited.get(key) === one) awaited.delete(key);
      if (
        log?.end &&
        isWanted(log.end) &&
        (await jobEvents.claimOnce(cluster, `${key} ${log.name}`))
      )
        ends.push(log.end);
    }
    return ends;
  }
}

function readLog({
  workflow,
  jobId,
}: Awaited): RemoteCommand<{ name: string; end?: WorkflowEnd } | undefined> {
  return {
    ...script('snakemakeLog', snakemakeLogScript, [workflow.folder, jobId]),
    parse({ stdout }) {
      const [name, ended, count = ''] = stdout.toString().split('\n');
      if (!name) return undefined;
      const [, done, all] = /^(\d+) of (\d+)/.exec(count) ?? [];
      const steps = done ? { done: Number(done), all: Number(all) } : undefined;
      return { name, end: ended ? { workflow, steps } : undefined };
    },
  };
}
