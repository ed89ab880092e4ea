import { groupBy } from '../base/lists';
import { sum } from '../base/units';
import type { RemoteCommand } from '../remote/command';
import { GPU_FIELDS, gpusInRow } from './gpus';
import { table } from './query';
import type { Row } from './rows';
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
  ...GPU_FIELDS,
] as const;
type JobRow = Row<(typeof FIELDS)[number]>;

/** Those with the most come first. It reads everyone's jobs, so nothing may poll it. */
export function gpuUsers(): RemoteCommand<GpuUser[]> {
  return table(['squeue', '--all', '--states=RUNNING'], FIELDS, (rows) =>
    [...groupBy(rows, (row) => row.UserName).values()]
      .map(toUser)
      .filter(({ gpus }) => gpus > 0)
      .sort((a, b) => b.gpus - a.gpus || a.user.localeCompare(b.user)),
  );
}

function toUser(rows: readonly [JobRow, ...JobRow[]]): GpuUser {
  const left = ({ secondsLeft }: GpuJob): number => secondsLeft ?? Number.MAX_SAFE_INTEGER;
  const jobs = rows
    .map(toJob)
    .filter(({ gpus }) => gpus > 0)
    .sort((a, b) => left(a) - left(b));
  return { user: rows[0].UserName, gpus: sum(jobs.map(({ gpus }) => gpus)), jobs };
}

function toJob(row: JobRow): GpuJob {
  return {
    id: row.JobArrayID,
    gpus: gpusInRow(row),
    partition: row.Partition,
    hostlist: row.NodeList,
    secondsLeft: parseDuration(row.TimeLeft),
  };
}
