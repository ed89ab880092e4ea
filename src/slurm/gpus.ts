import { sum } from '../base/units';
import type { Row } from './rows';

export interface Gpus {
  readonly type: string | undefined;
  readonly count: number;
}

/**
 * The GPUs in a list of resources, in the spelling of any Slurm version: `gpu:a100:2(S:0-1)`,
 * `gres:gpu:2`, `gres/gpu:a100=2`. The type and the count are both optional.
 */
export function parseGpus(resources: string): Gpus[] {
  if (!resources.includes('gpu')) return [];
  return resources
    .replace(/\([^)]*\)?/g, '')
    .split(',')
    .flatMap((resource) => {
      const [name, ...rest] = resource.replace(/^gres[:/]/, '').split(/[:=]/);
      if (name !== 'gpu') return [];
      const count = /^\d+$/.test(rest.at(-1) ?? '') ? Number(rest.pop()) : 1;
      return [{ type: rest[0], count }];
    });
}

export function countGpus(resources: string): number {
  return sum(parseGpus(resources).map(({ count }) => count));
}

export interface GpuRequest {
  /** The job's totals. They list GPUs only where the site's accounting tracks them. */
  readonly totals: string;
  readonly perJob: string;
  readonly perNode: string;
  readonly perSocket: string;
  readonly perTask: string;
  readonly nodes: number;
  readonly socketsPerNode: number;
  readonly tasks: number;
}

/** How many GPUs a job has or wants, however it asked for them. */
export function jobGpus(request: GpuRequest): number {
  const totals = parseGpus(request.totals);
  // A typed total repeats a part of the untyped one.
  const tracked = totals.find(({ type }) => type === undefined)?.count;
  return (
    tracked ??
    Math.max(
      countGpus(request.totals),
      countGpus(request.perJob),
      countGpus(request.perNode) * request.nodes,
      countGpus(request.perSocket) * request.socketsPerNode * request.nodes,
      countGpus(request.perTask) * request.tasks,
    )
  );
}

/** What squeue has to print for `gpusInRow`. All exist from Slurm 20.11 on. */
export const GPU_FIELDS = [
  'NumNodes',
  'NumTasks',
  'Sockets',
  'tres-alloc',
  'tres-per-job',
  'tres-per-node',
  'tres-per-socket',
  'tres-per-task',
] as const;

export function gpusInRow(row: Row<(typeof GPU_FIELDS)[number]>): number {
  // The low end of a range, and 1 where the job left it open.
  const count = (text: string): number => parseInt(text, 10) || 1;
  return jobGpus({
    totals: row['tres-alloc'],
    perJob: row['tres-per-job'],
    perNode: row['tres-per-node'],
    perSocket: row['tres-per-socket'],
    perTask: row['tres-per-task'],
    nodes: count(row.NumNodes),
    socketsPerNode: count(row.Sockets),
    tasks: count(row.NumTasks),
  });
}
