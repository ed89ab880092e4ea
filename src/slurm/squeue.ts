import type { RemoteCommand } from '../ssh/command';
import { jobGpus } from './gpus';
import { expandHostlist } from './hostlist';
import { isLive, type Job } from './job';
import { present, table, type Row } from './query';
import { parseDuration, parseTime } from './time';

/** All exist from Slurm 20.11 on. */
const FIELDS = [
  'JobArrayID',
  'JobID',
  'Name',
  'State',
  'Reason',
  'Partition',
  'NodeList',
  'BatchHost',
  'BatchFlag',
  'NumNodes',
  'NumCPUs',
  'NumTasks',
  'Sockets',
  'tres-alloc',
  'tres-per-job',
  'tres-per-node',
  'tres-per-socket',
  'tres-per-task',
  'TimeUsed',
  'TimeLeft',
  'SubmitTime',
  'StartTime',
  'exit_code',
  'WorkDir',
  'Command',
  'StdOut',
] as const;

type JobRow = Row<(typeof FIELDS)[number]>;

/** The user's jobs, newest first, with those that ended in the last few minutes. */
export function squeue(user: string): RemoteCommand<Job[]> {
  return table(['squeue', `--user=${user}`, '--all', '--states=all'], FIELDS, (rows) =>
    rows.map(toJob).sort(newestFirst),
  );
}

function toJob(row: JobRow): Job {
  const job: Job = {
    id: row.JobArrayID,
    rawId: row.JobID,
    name: row.Name,
    state: row.State,
    reason: present(row.Reason) ?? null,
    partition: row.Partition,
    nodes: expandHostlist(present(row.NodeList) ?? ''),
    batchHost: present(row.BatchHost) ?? null,
    cpus: count(row.NumCPUs),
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
    secondsUsed: parseDuration(row.TimeUsed),
    secondsLeft: parseDuration(row.TimeLeft),
    submitTime: parseTime(row.SubmitTime),
    startTime: parseTime(row.StartTime),
    exitCode: null,
    workDir: row.WorkDir,
    command: present(row.Command) ?? '',
    logPattern: row.BatchFlag === '0' ? null : logPattern(row),
  };
  return isLive(job) ? job : { ...job, exitCode: exitCode(row.exit_code) };
}

/** The low end of a range, and 1 where the job left it open. */
function count(text: string): number {
  return parseInt(text, 10) || 1;
}

/** From `code:signal`, or from the raw wait status that Slurm 22.05 prints. */
function exitCode(status: string): number | null {
  const [, code] = /^(\d+):0$/.exec(status) ?? [];
  if (code !== undefined) return Number(code);
  return /^\d+$/.test(status) && (Number(status) & 0x7f) === 0 ? Number(status) >> 8 : null;
}

function logPattern(row: JobRow): string {
  const reported = present(row.StdOut);
  // Slurm 22.05 reports a plain job's default name for an array's tasks too.
  const isDefault = reported === undefined || reported === `${row.WorkDir}/slurm-${row.JobID}.out`;
  if (!isDefault) return reported;
  return row.JobArrayID.includes('_') ? 'slurm-%A_%a.out' : 'slurm-%j.out';
}

function newestFirst(a: Job, b: Job): number {
  const part = (job: Job): number => Number(/[_+]\[?(\d+)/.exec(job.id)?.[1] ?? 0);
  return parseInt(b.id, 10) - parseInt(a.id, 10) || part(a) - part(b);
}
