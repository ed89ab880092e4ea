import { sum } from '../base/units';
import type { RemoteCommand } from '../ssh/command';
import { jobGpus } from './gpus';
import { table, type Row } from './query';
import { parseDuration } from './time';

export interface GpuJob {
  readonly id: string;
  readonly gpus: number;
  readonly partition: string;
  readonly hostlist: string;
  readonly secondsLeft: number | null;
}

export interface GpuUser {
  readonly user: string;
  readonly gpus: number;
  /** The one that ends first comes first. */
  readonly jobs: readonly GpuJob[];
}

const FIELDS = [
  'JobArrayID',
  'UserName',
  'Partition',
  'NodeList',
  'TimeLeft',
  'NumNodes',
  'NumTasks',
  'Sockets',
  'tres-alloc',
  'tres-per-job',
  'tres-per-node',
  'tres-per-socket',
  'tres-per-task',
] as const;

type JobRow = Row<(typeof FIELDS)[number]>;

/** Those with the most come first. It reads everyone's jobs, so nothing may poll it. */
export function gpuUsers(): RemoteCommand<GpuUser[]> {
  return table(['squeue', '--all', '--states=RUNNING'], FIELDS, (rows) => {
    const jobsByUser = new Map<string, GpuJob[]>();
    for (const row of rows) {
      const job = toJob(row);
      if (job.gpus === 0) continue;
      if (jobsByUser.get(row.UserName)?.push(job) === undefined)
        jobsByUser.set(row.UserName, [job]);
    }
    const left = ({ secondsLeft }: GpuJob): number => secondsLeft ?? Number.MAX_SAFE_INTEGER;
    return [...jobsByUser]
      .map(([user, jobs]) => ({
        user,
        gpus: sum(jobs.map(({ gpus }) => gpus)),
        jobs: jobs.sort((a, b) => left(a) - left(b)),
      }))
      .sort((a, b) => b.gpus - a.gpus || a.user.localeCompare(b.user));
  });
}

function toJob(row: JobRow): GpuJob {
  const count = (text: string): number => parseInt(text, 10) || 1;
  return {
    id: row.JobArrayID,
    gpus: jobGpus({
      totals: row['tres-alloc'],
      perJob: row['tres-per-job'],
      perNode: row['tres-per-node'],
      perSocket: row['tres-per-socket'],
      perTask: row['tres-per-task'],
      nodes: count(row.NumNodes),
      socketsPerNode: count(row.Sockets),
      tasks: count(row.NumTasks),
    }),
    partition: row.Partition,
    hostlist: row.NodeList,
    secondsLeft: parseDuration(row.TimeLeft),
  };
}
