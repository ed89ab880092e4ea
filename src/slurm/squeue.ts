import { mapInSlices } from '../base/slices';
import type { RemoteCommand } from '../ssh/command';
import { compressedRequest, decompressed } from './compressed';
import { jobGpus } from './gpus';
import { expandHostlist } from './hostlist';
import { isLive, type Job } from './job';
import { defaultLogPattern } from './logPath';
import { present, slurmOutput } from './query';
import { newSeparator, rowsOf, type Row } from './rows';
import { parseDuration, parseTime } from './time';
import { exitOf, megabytesIn } from './values';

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
  'TimeLimit',
  'SubmitTime',
  'StartTime',
  'EndTime',
  'exit_code',
  'Dependency',
  'Comment',
  'WorkDir',
  'Command',
  'StdOut',
  'StdErr',
] as const;

type JobRow = Row<(typeof FIELDS)[number]>;

/** The user's jobs, newest first, with those that ended in the last few minutes. */
export function squeue(user: string): RemoteCommand<Promise<Job[]>> {
  const argv = ['squeue', `--user=${user}`, '--all', '--states=all'];
  const separator = newSeparator();
  const format = FIELDS.map((field) => `${field}:${separator}`).join(',');
  return {
    ...compressedRequest([...argv, '--noheader', `--Format=${format}`], argv.join(' ')),
    async parse(output) {
      if (output.exitCode !== 0) slurmOutput(output, 'squeue failed.');
      const rows = rowsOf(await decompressed(output), FIELDS, separator);
      return newestFirst(await mapInSlices(rows, toJob));
    },
  };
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
    errorPattern: row.StdErr === row.StdOut ? undefined : present(row.StdErr),
    comment: present(row.Comment),
    dependency: present(row.Dependency),
    megabytes: megabytesIn(row['tres-alloc']),
    secondsLimit: parseDuration(row.TimeLimit) ?? undefined,
  };
  if (isLive(job)) return job;
  return { ...job, ...exitOf(row.exit_code), endTime: parseTime(row.EndTime) ?? undefined };
}

/** The low end of a range, and 1 where the job left it open. */
function count(text: string): number {
  return parseInt(text, 10) || 1;
}

function logPattern(row: JobRow): string {
  const reported = present(row.StdOut);
  // Slurm 22.05 reports a plain job's default name for an array's tasks too.
  const isDefault = reported === undefined || reported === `${row.WorkDir}/slurm-${row.JobID}.out`;
  return isDefault ? defaultLogPattern(row.JobArrayID) : reported;
}

async function newestFirst(jobs: readonly Job[]): Promise<Job[]> {
  const keyed = await mapInSlices(jobs, (job) => ({
    job,
    number: parseInt(job.id, 10),
    part: Number(/[_+]\[?(\d+)/.exec(job.id)?.[1] ?? 0),
  }));
  return keyed.sort((a, b) => b.number - a.number || a.part - b.part).map(({ job }) => job);
}
