// Whether an empty partition has room for a request. In doubt it has.
import { sum } from '../../base/units';
import type { ClusterFacts, NodeGroup } from '../../slurm/facts';
import { parseGpus, type Gpus } from '../../slurm/gpus';
import { expandHostlist } from '../../slurm/hostlist';
import { satisfies } from './constraint';
import { countOf, totalsOf, type Request } from './request';

/** What each of some nodes can give the job. */
interface Room {
  readonly nodes: number;
  readonly tasks: number;
  readonly gpus: number;
}

/** `groups` are those of one partition. */
export function fits(request: Request, groups: readonly NodeGroup[], facts: ClusterFacts): boolean {
  const { required, excluded } = request;
  const wanted = totalsOf(request);
  const unplaced = new Set(required);
  const shunned = new Set(excluded);
  const rooms = groups.flatMap((group): Room[] => {
    const room = roomOn(group, request, facts);
    if (!room) return [];
    if (required.length + excluded.length === 0) return [{ ...room, nodes: group.nodeCount }];
    const hosts = expandHostlist(group.hostlist).filter((host) => !shunned.has(host));
    const named = hosts.filter((host) => unplaced.delete(host));
    const isAll = required.length >= (request.maxNodes ?? Infinity);
    return [{ ...room, nodes: (isAll ? named : hosts).length }];
  });
  if (unplaced.size > 0 || sum(rooms.map(({ nodes }) => nodes)) < wanted.nodes) return false;

  const [perJob, perNode] = [countOf(request.gpus), countOf(request.gpusPerNode)];
  const mostNodes = Math.min(
    Math.max(request.maxNodes ?? Infinity, required.length),
    request.tasks ?? Infinity,
    groups[0]?.maxNodes ?? Infinity,
    perJob && perNode ? wanted.nodes : Infinity,
  );
  const most = (kind: 'tasks' | 'gpus'): number => {
    let [left, total] = [mostNodes, 0];
    for (const room of [...rooms].sort((a, b) => b[kind] - a[kind])) {
      const taken = Math.min(left, room.nodes);
      if (taken > 0) total += taken * room[kind];
      left -= taken;
    }
    return total;
  };
  return wanted.nodes <= mostNodes && most('tasks') >= wanted.tasks && most('gpus') >= wanted.gpus;
}

/** Undefined if such a node can't be one of the job's. */
function roomOn(
  group: NodeGroup,
  request: Request,
  { partitions, settings }: ClusterFacts,
): Omit<Room, 'nodes'> | undefined {
  const rules = partitions?.find(({ name }) => name === group.partition);
  const { sockets, threadsPerCore: threads = 1 } = group;
  const exceeds = (wanted = 0, has = Infinity): boolean => wanted > has;
  const memory = Math.min(group.megabytes, rules?.maxMegabytesPerNode ?? Infinity);
  if (
    !satisfies(group.features, request.constraint) ||
    exceeds(request.sockets, sockets) ||
    exceeds(request.coresPerSocket, sockets && group.cpus / sockets / threads) ||
    exceeds(request.threadsPerCore, group.threadsPerCore) ||
    exceeds(request.disk, group.diskMegabytes) ||
    exceeds(request.memory, memory)
  )
    return undefined;

  const saysMemory = request.memory !== undefined || request.memoryPerGpu !== undefined;
  const usual = rules?.defaultMegabytesPerCpu ?? settings?.defaultMegabytesPerCpu;
  const perCpu = request.memoryPerCpu ?? (saysMemory ? undefined : usual);
  const cpus = Math.min(
    (group.cpus / threads) * Math.min(request.threadsPerCore ?? threads, threads),
    rules?.maxCpusPerNode ?? Infinity,
    share(memory, perCpu),
  );

  const { gpusPerNode, gpusPerTask, gpusPerSocket, tasksPerGpu, cpusPerTask = 1 } = request;
  const asked = [...request.gpus, ...gpusPerNode, ...gpusPerTask, ...gpusPerSocket];
  const present = parseGpus(group.gres);
  const has = (wanted: readonly Gpus[]): number =>
    countOf(
      present.filter(
        ({ type }) => wanted.every((one) => !one.type) || wanted.some((one) => one.type === type),
      ),
    );
  const gpus = Math.min(
    has(asked),
    share(group.megabytes, request.memoryPerGpu),
    share(cpus, request.cpusPerGpu),
  );
  const leastGpus = Math.max(
    countOf(gpusPerNode),
    countOf(gpusPerSocket),
    asked[0] || tasksPerGpu ? 1 : 0,
  );
  if (gpus < leastGpus || gpusPerNode.some((one) => has([one]) < one.count)) return undefined;

  const tasks = Math.min(
    request.overcommits ? Infinity : share(cpus, cpusPerTask),
    share(gpus, countOf(gpusPerTask)),
    tasksPerGpu ? gpus * tasksPerGpu : Infinity,
  );
  const leastTasks = request.tasksPerNode ?? (countOf(gpusPerNode) * (tasksPerGpu ?? 0) || 1);
  if (tasks < leastTasks || exceeds(request.cpusPerNode, cpus)) return undefined;
  return { tasks: request.tasksPerNode ?? tasks, gpus };
}

/** How many times `each` goes into `all`. */
function share(all: number, each: number | undefined): number {
  return each ? Math.floor(all / each) : Infinity;
}
