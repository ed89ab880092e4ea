import type { RemoteCommand } from '../remote/command';
import { clusterOption, idOn, jobOptions, slurmClusterOf, type SlurmCluster } from './clusterIds';
import { totalGpus } from './gpus';
import { expandHostlist } from './hostlist';
import { FAILED_STATES, isLive, type Job } from './job';
import { defaultLogPattern, type Run } from './logPath';
import { present, slurmError, slurmRequest } from './query';
import { newSeparator, rowsOf, type Row } from './rows';
import { parseTime } from './time';
import { exitOf, megabytesIn } from './values';

const NOT_FOUND = 127;
const UNAVAILABLE = /accounting storage is disabled|Invalid field requested/i;

/** Undefined where the site has no accounting, or its Slurm lacks one of the fields. */
export function sacct<Field extends string, T>(
  options: readonly string[],
  fields: readonly Field[],
  fromRows: (rows: Iterable<Row<Field>>) => T,
): RemoteCommand<T | undefined> {
  const separator = newSeparator();
  const format = [
    '--noheader',
    '--parsable',
    `--delimiter=${separator}`,
    `--format=${fields.join()}`,
  ];
  return {
    ...slurmRequest(['sacct', ...options, ...format], `sacct ${options.join(' ')}`),
    parse(output) {
      if (output.exitCode === NOT_FOUND || UNAVAILABLE.test(output.stderr)) return undefined;
      if (output.exitCode !== 0) throw slurmError(output, "Slurm's accounting is not answering.");
      return fromRows(rowsOf(output.stdout, fields, separator));
    },
  };
}

/** All exist from Slurm 20.11 on. */
const FIELDS = [
  'JobID',
  'JobIDRaw',
  'JobName',
  'State',
  'Partition',
  'NodeList',
  'NCPUS',
  'AllocTRES',
  'ElapsedRaw',
  'TimelimitRaw',
  'Submit',
  'Start',
  'End',
  'ExitCode',
  'WorkDir',
] as const;

/** A time that began and ended so many seconds ago, on one cluster. */
export interface Period {
  readonly seconds: number;
  readonly untilSeconds: number;
  readonly slurmCluster?: SlurmCluster;
}

function during({ seconds, untilSeconds, slurmCluster }: Period): string[] {
  const ago = (time: number): string => `now${time < 0 ? '+' : '-'}${Math.abs(Math.ceil(time))}`;
  return [
    `--starttime=${ago(seconds)}`,
    `--endtime=${ago(untilSeconds)}`,
    ...clusterOption(slurmCluster),
  ];
}

/** The user's jobs that ended in a period, or those that have an id. */
export function finishedJobs(
  user: string,
  which: Period | { readonly id: string },
): RemoteCommand<Iterable<Job> | undefined> {
  const states = [...FAILED_STATES, 'CANCELLED', 'COMPLETED'].join();
  const filter = 'id' in which ? jobOptions(which.id) : [`--state=${states}`, ...during(which)];
  const cluster = 'id' in which ? slurmClusterOf(which.id) : which.slurmCluster;
  const command = sacct([`--user=${user}`, '--allocations', ...filter], FIELDS, function* (rows) {
    for (const row of rows) {
      const job = toJob(row, cluster);
      // Accounting lags the queue, which alone is believed about what is live.
      if (!isLive(job)) yield job;
    }
  });
  return 'id' in which ? command : { ...command, encoding: 'raw' };
}

/** For some seconds, accounting may know how a quick job ended, but not its name or its folder. */
export function isSketchy(job: Job): boolean {
  return job.workDir === '';
}

function toJob(row: Row<(typeof FIELDS)[number]>, cluster: SlurmCluster): Job {
  const nodes = row.NodeList === 'None assigned' ? [] : expandHostlist(present(row.NodeList) ?? '');
  return {
    id: idOn(cluster, row.JobID),
    rawId: idOn(cluster, row.JobIDRaw),
    name: row.JobName,
    // As in "CANCELLED by 1000".
    state: row.State.replace(/ .*/, ''),
    reason: null,
    partition: row.Partition,
    nodes,
    batchHost: nodes[0] ?? null,
    cpus: Number(row.NCPUS),
    gpus: totalGpus(row.AllocTRES),
    secondsUsed: Number(row.ElapsedRaw),
    secondsLeft: null,
    submitTime: parseTime(row.Submit),
    startTime: parseTime(row.Start),
    workDir: row.WorkDir,
    command: '',
    logPattern: defaultLogPattern(row.JobID),
    isLogAssumed: true,
    megabytes: megabytesIn(row.AllocTRES),
    secondsLimit: Number(row.TimelimitRaw) * 60 || undefined,
    endTime: parseTime(row.End) ?? undefined,
    ...exitOf(row.ExitCode),
  };
}

/** From Slurm 21.08 on. */
export function submitLine(jobId: string): RemoteCommand<string | undefined> {
  return sacct(['--allocations', ...jobOptions(jobId)], ['JobID', 'SubmitLine'], ([row]) =>
    present(row?.SubmitLine ?? ''),
  );
}

/** The same for several jobs and arrays, by the ids of their rows. */
export function submitLines(
  plainIds: readonly string[],
  cluster: SlurmCluster,
): RemoteCommand<[id: string, line: string][] | undefined> {
  const options = ['--allocations', `--jobs=${plainIds.join()}`, ...clusterOption(cluster)];
  const command = sacct(options, ['JobID', 'SubmitLine'], (rows) =>
    Array.from(rows, (row): [string, string] => [idOn(cluster, row.JobID), row.SubmitLine]),
  );
  return { ...command, encoding: 'zip' };
}

/** From Slurm 24.05 on. */
export function logPatterns(
  jobId: string,
): RemoteCommand<{ output?: string; error?: string } | undefined> {
  return sacct(['--allocations', ...jobOptions(jobId)], ['JobID', 'StdOut', 'StdErr'], ([row]) => ({
    output: present(row?.StdOut ?? ''),
    error: present(row?.StdErr ?? ''),
  }));
}

/** From Slurm 24.11 on. Null while accounting has not heard of this run. */
export function runOf(job: Pick<Job, 'id' | 'startTime'>): RemoteCommand<Run | null | undefined> {
  const fields = ['JobID', 'Start', 'Restarts', 'SLUID'] as const;
  return sacct(['--allocations', ...jobOptions(job.id)], fields, (rows) => {
    const row = [...rows].find(({ Start }) => parseTime(Start) === job.startTime);
    return row ? { restarts: Number(row.Restarts), sluid: row.SLUID } : null;
  });
}

/** One run of a job or a task, which has several if it was requeued. */
export interface RunTime extends Pick<Job, 'id' | 'name' | 'state' | 'workDir'> {
  readonly startTime: number;
  readonly endTime: number;
}

/** The runs that have ended: of the user's jobs in a period, or of those with these plain ids. */
export function runTimes(
  user: string,
  which: Period | { readonly ids: readonly string[]; readonly slurmCluster?: SlurmCluster },
): RemoteCommand<Iterable<RunTime> | undefined> {
  const { slurmCluster } = which;
  const filter =
    'ids' in which ? [`--jobs=${which.ids.join()}`, ...clusterOption(slurmCluster)] : during(which);
  const options = [`--user=${user}`, '--allocations', '--duplicates', ...filter];
  return sacct(
    options,
    ['JobID', 'JobName', 'State', 'Start', 'End', 'NodeList', 'WorkDir'],
    function* (rows) {
      for (const { WorkDir: workDir, ...row } of rows) {
        const id = idOn(slurmCluster, row.JobID);
        const [startTime, endTime] = [parseTime(row.Start), parseTime(row.End)];
        if (startTime !== null && endTime !== null && row.NodeList !== 'None assigned')
          yield { id, name: row.JobName, state: row.State, workDir, startTime, endTime };
      }
    },
  );
}

/** One run of a job, a task or a component, with what it held. */
export type Turn = Pick<Job, 'id' | 'state' | 'cpus' | 'gpus' | 'secondsUsed'>;

/** All that accounting has of one job, with the runs before each requeue. */
export function turnsOf(user: string, jobId: string): RemoteCommand<Turn[] | undefined> {
  return sacct(
    [`--user=${user}`, '--allocations', '--duplicates', ...jobOptions(jobId)],
    ['JobID', 'State', 'NCPUS', 'AllocTRES', 'ElapsedRaw'],
    (rows) =>
      Array.from(rows, (row) => ({
        id: row.JobID,
        state: row.State.replace(/ .*/, ''),
        cpus: Number(row.NCPUS),
        gpus: totalGpus(row.AllocTRES),
        secondsUsed: Number(row.ElapsedRaw),
      })),
  );
}
