import { eachInSlices } from '../base/slices';
import type { RemoteCommand } from '../ssh/command';
import { GPU_REQUEST_FIELDS, gpusInRow, type GpuRow } from './gpus';
import { expandHostlist } from './hostlist';
import { isLive, type Job } from './job';
import { defaultLogPattern } from './logPath';
import { present, slurmError, slurmRequest } from './query';
import { newSeparator, parseRows, rowParser, type Row } from './rows';
import { UNKNOWN_SETUP } from './setup';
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
  'tres-alloc',
  'TimeUsed',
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

type JobRow = Row<(typeof FIELDS)[number]> & GpuRow;

interface Ranked {
  readonly text: string;
  readonly job: Job;
  readonly number: number;
  /** Its task or component. */
  readonly part: number;
}

/**
 * The user's jobs, newest first, with those that ended in the last few minutes. Most rows of a long
 * queue stay the same, so a command that is run again parses only those that changed.
 */
export function squeue(user: string, setup = UNKNOWN_SETUP): RemoteCommand<Promise<Job[]>> {
  const argv = ['squeue', `--user=${user}`, '--all', '--states=all'];
  // Otherwise squeue first asks the controller for its federation.
  if (setup.standsAlone) argv.push('--local');
  const fields = setup.countsGpus ? FIELDS : [...FIELDS, ...GPU_REQUEST_FIELDS];
  const separator = newSeparator();
  const format = fields.map((field) => `${field}:${separator}`).join(',');
  const parseRow = rowParser(fields, separator);
  let known = new Map<string, Ranked>();

  function rank(partOfBlock: string): Ranked | undefined {
    const last = known.get(partOfBlock.slice(0, partOfBlock.indexOf(separator)));
    if (last?.text === partOfBlock) return last;
    // A part of a string keeps the whole in memory, and a job may be kept for days.
    const text = Buffer.from(partOfBlock).toString();
    const row = parseRow(text);
    if (!row) return undefined;
    const part = Number(/[_+]\[?(\d+)/.exec(row.JobArrayID)?.[1] ?? 0);
    const ranked = { text, job: toJob(row), number: parseInt(row.JobArrayID, 10), part };
    known.set(ranked.job.id, ranked);
    return ranked;
  }

  return {
    // Sorting by one key is less work for squeue than its usual three.
    ...slurmRequest([...argv, '--noheader', '--sort=-i', `--Format=${format}`], argv.join(' ')),
    encoding: 'zip',
    async parse(output) {
      if (output.exitCode !== 0) throw slurmError(output, 'squeue failed.');
      const all: Ranked[] = [];
      await eachInSlices(parseRows(output.stdout, separator, rank), (block) => all.push(...block));
      if (known.size > all.length) known = new Map(all.map((ranked) => [ranked.job.id, ranked]));
      return all.sort((a, b) => b.number - a.number || a.part - b.part).map(({ job }) => job);
    },
  };
}

function toJob(row: JobRow): Job {
  const [used, limit] = [parseDuration(row.TimeUsed), parseDuration(row.TimeLimit)];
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
    secondsUsed: used,
    secondsLeft: used === null || limit === null || used > limit ? null : limit - used,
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
    secondsLimit: limit ?? undefined,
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
