import { mapInSlices } from '../base/slices';
import type { RemoteCommand } from '../ssh/command';
import { GPU_FIELDS, gpusInRow } from './gpus';
import { expandHostlist } from './hostlist';
import { isLive, type Job } from './job';
import { defaultLogPattern } from './logPath';
import { present, slurmError, slurmRequest } from './query';
import { newSeparator, parseRows, rowParser, type Row } from './rows';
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
  'NumCPUs',
  ...GPU_FIELDS,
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

interface Ranked {
  readonly job: Job;
  readonly number: number;
  /** Its task or component. */
  readonly part: number;
}

/**
 * The user's jobs, newest first, with those that ended in the last few minutes. Most rows of a long
 * queue stay the same, so a command that is run again parses only those that changed.
 */
export function squeue(user: string): RemoteCommand<Promise<Job[]>> {
  const argv = ['squeue', `--user=${user}`, '--all', '--states=all'];
  const separator = newSeparator();
  const format = FIELDS.map((field) => `${field}:${separator}`).join(',');
  const parseRow = rowParser(FIELDS, separator);
  let lastRows = new Map<string, Ranked>();
  return {
    ...slurmRequest([...argv, '--noheader', `--Format=${format}`], argv.join(' ')),
    encoding: 'zip',
    async parse(output) {
      if (output.exitCode !== 0) throw slurmError(output, 'squeue failed.');
      const rows = new Map<string, Ranked>();
      const parsed = parseRows(output.stdout, separator, (text) => {
        const ranked = lastRows.get(text) ?? rank(parseRow(text));
        if (ranked) rows.set(text, ranked);
        return ranked;
      });
      const all = await mapInSlices(parsed, (ranked) => ranked);
      lastRows = rows;
      return all.sort((a, b) => b.number - a.number || a.part - b.part).map(({ job }) => job);
    },
  };
}

function rank(row: JobRow | undefined): Ranked | undefined {
  if (!row) return undefined;
  const part = Number(/[_+]\[?(\d+)/.exec(row.JobArrayID)?.[1] ?? 0);
  return { job: toJob(row), number: parseInt(row.JobArrayID, 10), part };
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
    cpus: parseInt(row.NumCPUs, 10) || 1,
    gpus: gpusInRow(row),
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

function logPattern(row: JobRow): string {
  const reported = present(row.StdOut);
  // Slurm 22.05 reports a plain job's default name for an array's tasks too.
  const isDefault = reported === undefined || reported === `${row.WorkDir}/slurm-${row.JobID}.out`;
  return isDefault ? defaultLogPattern(row.JobArrayID) : reported;
}
