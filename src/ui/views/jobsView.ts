import { counted } from '../../base/text';
import { formatDuration } from '../../base/units';
import type { Snapshot } from '../../cluster/cluster';
import { isLive, isOver, type Job } from '../../slurm/job';
import { explainReason, stateInWords } from '../../slurm/reasons';
import type { JobEntry } from '../../ssh/config/entry';
import { isAttachJob } from '../../workflows/allocate';
import { bySection, ERROR, noticeFor, WARNING, type Notice } from './notices';
import { joinDetails, joinLines, tagsFor, type Icon, type Row, type ViewContent } from './row';

const NO_JOBS: Notice = {
  summary: 'No jobs in the queue.',
  nextStep: 'Right-click a script and choose Submit to Cluster.',
  icon: { id: 'info' },
};

const ICONS: Readonly<Record<string, Icon>> = {
  RUNNING: { id: 'play-circle', color: 'charts.green' },
  PENDING: { id: 'clock', color: 'charts.yellow' },
  SUSPENDED: { id: 'debug-pause' },
  COMPLETED: { id: 'pass' },
  CANCELLED: { id: 'circle-slash' },
};

export function jobsView(
  snapshots: readonly Snapshot[],
  aliases: readonly JobEntry[],
): ViewContent {
  return bySection(
    snapshots.map((snapshot) => {
      const { name, host } = snapshot.config;
      const jobs = snapshot.jobs.last?.value ?? [];
      const aliasOf = (job: Job): string | undefined =>
        aliases.find((alias) => alias.host === host && alias.jobId === job.id)?.alias;
      return {
        cluster: name,
        notice: noticeFor(snapshot, snapshot.jobs, NO_JOBS),
        rows: [...jobs.filter(isLive), ...jobs.filter((job) => !isLive(job))].map((job) =>
          jobRow(name, job, aliasOf(job)),
        ),
      };
    }),
  );
}

export function describeJob(job: Job): string {
  const gpus = job.gpus > 0 && counted(job.gpus, 'GPU');
  const [node, ...otherNodes] = job.nodes;
  const used = job.secondsUsed !== null && `${formatDuration(job.secondsUsed)} used`;
  const left = job.secondsLeft !== null && `${formatDuration(job.secondsLeft)} left`;
  const state = stateInWords(job.state);
  if (job.state === 'PENDING') {
    return joinDetails(`${state}: ${explainReason(job.reason).words}`, gpus);
  }
  const where = otherNodes.length > 0 ? `${node ?? ''} +${otherNodes.length}` : node;
  const ending = job.exitCode ? `${state} with exit code ${job.exitCode}` : state;
  return joinDetails(ending, used, !isOver(job) && left, gpus, where);
}

function jobRow(cluster: string, job: Job, alias: string | undefined): Row {
  const hasLog = job.logPattern !== null && job.logPattern !== '/dev/null';
  const tags = {
    job: true,
    live: !isOver(job),
    log: hasLog,
    attach: !isOver(job) && isAttachJob(job),
  };
  return {
    // An array's pending range keeps its raw id while it shrinks.
    id: `${cluster}/job/${job.rawId}`,
    label: `${job.id} ${job.name}`,
    description: describeJob(job),
    tooltip: joinLines(
      `Job ${job.id}: ${job.name}`,
      describeJob(job),
      job.reason !== null && `Slurm's reason: ${job.reason}`,
      `Partition ${job.partition}, ${counted(job.cpus, 'CPU')}`,
      job.nodes.length > 1 && `Nodes: ${job.nodes.join(', ')}`,
      `Folder: ${job.workDir}`,
      alias !== undefined && `From a terminal: ssh ${alias}`,
    ),
    icon: iconFor(job),
    tags: tagsFor(tags),
    cluster,
    job,
  };
}

function iconFor(job: Job): Icon {
  if (job.state === 'PENDING' && explainReason(job.reason).isHopeless) return WARNING;
  return ICONS[job.state] ?? (isLive(job) ? { id: 'sync' } : ERROR);
}
