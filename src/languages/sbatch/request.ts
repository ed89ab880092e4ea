// A job's options as numbers. What is absent or unreadable is undefined.
import { sum } from '../../base/units';
import { parseGpus, type Gpus } from '../../slurm/gpus';
import { expandTypedHostlist } from '../../slurm/hostlist';
import { megabytes } from './quantities';
import type { Component } from './script';

export type Request = ReturnType<typeof requestOf>;

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- it is the type
export function requestOf({ final }: Pick<Component, 'final'>) {
  const text = (name: string): string => final.get(name)?.value?.text ?? '';
  const count = (name: string): number | undefined =>
    /^\+?\d+$/.test(text(name)) ? Number(text(name)) || undefined : undefined;
  const gpus = (name: string): Gpus[] => {
    if (!/^[\w.,:/+-]+$/.test(text(name))) return [];
    const gres = name === 'gres' ? text(name) : text(name).replace(/^|(?<=,)/g, 'gpu:');
    return parseGpus(gres).filter((one) => one.count > 0 && one.type !== '');
  };
  const [, least, most = least] = /^(\d+)(?:-(\d+))?$/.exec(text('nodes')) ?? [];
  const isOneThread = text('hint') === 'nomultithread' && !final.has('ntasks-per-core');
  return {
    minNodes: Number(least) || undefined,
    maxNodes: Number(most) || undefined,
    tasks: count('ntasks'),
    tasksPerNode: count('ntasks-per-node'),
    tasksPerGpu: count('ntasks-per-gpu'),
    cpusPerTask: count('cpus-per-task'),
    cpusPerGpu: count('cpus-per-gpu'),
    cpusPerNode: count('mincpus'),
    sockets: count('sockets-per-node'),
    coresPerSocket: count('cores-per-socket'),
    threadsPerCore: count('threads-per-core') ?? (isOneThread ? 1 : undefined),
    memory: megabytes(text('mem')),
    memoryPerCpu: megabytes(text('mem-per-cpu')),
    memoryPerGpu: megabytes(text('mem-per-gpu')),
    disk: megabytes(text('tmp')),
    gpus: gpus('gpus'),
    // Where both name one type, --gres counts.
    gpusPerNode: gpus('gres')[0] ? gpus('gres') : gpus('gpus-per-node'),
    gpusPerTask: gpus('gpus-per-task'),
    gpusPerSocket: gpus('gpus-per-socket'),
    constraint: text('constraint'),
    required: [...new Set(expandTypedHostlist(text('nodelist')))],
    excluded: expandTypedHostlist(text('exclude')),
    overcommits: final.has('overcommit'),
  };
}

export function countOf(gpus: readonly Gpus[]): number {
  return sum(gpus.map(({ count }) => count));
}

/** The least that Slurm can give it. sbatch asks for no more nodes than there are tasks. */
export function totalsOf(request: Request): Record<'nodes' | 'tasks' | 'cpus' | 'gpus', number> {
  const { minNodes = 1, tasksPerNode, tasksPerGpu, cpusPerTask = 1, cpusPerGpu = 0 } = request;
  const [perJob, perNode] = [countOf(request.gpus), countOf(request.gpusPerNode)];
  const perTask = countOf(request.gpusPerTask);
  const nodes = Math.max(
    Math.min(Math.max(minNodes, request.required.length), request.tasks ?? Infinity),
    tasksPerNode ? Math.ceil((request.tasks ?? 0) / tasksPerNode) : 0,
    perNode ? Math.floor(perJob / perNode) : 0,
  );
  const onSockets = countOf(request.gpusPerSocket);
  const asked = Math.max(perJob, perNode * nodes, onSockets * nodes);
  const tasks =
    request.tasks ??
    Math.max(
      nodes * (tasksPerNode ?? 1),
      asked * (tasksPerGpu ?? 0),
      perTask ? Math.floor(asked / perTask) : 0,
    );
  const gpus = Math.max(asked, perTask * tasks, tasksPerGpu && !asked ? tasks / tasksPerGpu : 0);
  const cpus = request.overcommits ? nodes : Math.max(tasks * cpusPerTask, gpus * cpusPerGpu);
  return { nodes, tasks, cpus, gpus: Math.ceil(gpus) };
}
