import { formatDuration } from '../../base/units';
import { describeWait, standingOf, type Standing } from '../../features/jobs/describe';
import { nameOf } from '../../features/jobs/workflows';
import { isPending, type Job } from '../../slurm/job';
import { table, type Colour } from './output';

export const STANDING_COLOURS: Readonly<Partial<Record<Standing, Colour>>> = {
  running: 'green',
  pending: 'yellow',
  failed: 'red',
  cancelled: 'dim',
};

function duration(seconds: number | null): string {
  return seconds === null ? '-' : formatDuration(seconds);
}

export function jobTable(jobs: readonly Job[]): string[] {
  const isRunning = (job: Job): boolean => standingOf(job) === 'running';
  return table<Job>(
    [
      { title: 'Id', text: ({ id }) => id },
      { title: 'Name', text: nameOf, yields: true },
      {
        title: 'State',
        text: ({ state, exitCode }) => (exitCode ? `${state} (${exitCode})` : state),
        colour: (job) => STANDING_COLOURS[standingOf(job)],
      },
      { title: 'Partition', text: ({ partition }) => partition, yields: true },
      { title: 'GPUs', text: ({ gpus }) => String(gpus) },
      { title: 'Used', text: (job) => duration(isPending(job) ? null : job.secondsUsed) },
      { title: 'Left', text: (job) => duration(isRunning(job) ? job.secondsLeft : null) },
      {
        title: 'Nodes or reason',
        text: (job) => (isPending(job) ? describeWait(job) : job.nodes.join()) || '-',
        yields: true,
      },
    ],
    jobs,
  );
}
