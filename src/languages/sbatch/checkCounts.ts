// Counts that contradict each other on any cluster. They are warnings, since the command line may
// add to them and Slurm's versions differ.
import { counted } from '../../base/text';
import { warning, type Finding } from '../findings';
import { deadlineFault } from './moments';
import { limitMinutes } from './quantities';
import { countOf, requestOf, type Request } from './request';
import { optionSpan, valueOf, type Component } from './script';

/** The options that may be at fault, of which the first one given is marked, and what is wrong. */
type Fault = readonly [options: readonly string[], message: string];

const PER_NODE = ['gres', 'gpus-per-node'];

export function checkCounts(component: Component, version?: number): Finding[] {
  const request = requestOf(component);
  const faults = [
    gpuFault(component, request),
    taskFault(request, version),
    timeFault(component),
    sharingFault(component),
  ];
  return faults.flatMap((fault) => {
    const option = fault?.[0].map((name) => component.final.get(name)).find(Boolean);
    return fault && option ? warning('conflicting-options', optionSpan(option), fault[1]) : [];
  });
}

function sharingFault({ final }: Component): Fault | undefined {
  if (!final.has('exclusive')) return undefined;
  return [
    ['oversubscribe'],
    'Newer versions of Slurm refuse this beside --exclusive. Keep one of them.',
  ];
}

function taskFault(
  { tasks, tasksPerNode, maxNodes, required }: Request,
  version?: number,
): Fault | undefined {
  if (maxNodes && required.length > maxNodes && (version ?? Infinity) < 23.02)
    return [['nodelist'], 'This names more nodes than --nodes allows. Name fewer, or raise it.'];
  if (!tasks || !tasksPerNode || !maxNodes || tasks <= tasksPerNode * maxNodes) return undefined;
  const room = `${counted(maxNodes, 'node')} with ${tasksPerNode} each`;
  return [['ntasks'], `${tasks} tasks don't fit on ${room}. Change one of the three counts.`];
}

function gpuFault({ final }: Component, request: Request): Fault | undefined {
  const { tasksPerNode, tasksPerGpu, sockets, maxNodes = Infinity } = request;
  const [job, node] = [countOf(request.gpus), countOf(request.gpusPerNode)];
  const [task, socket] = [countOf(request.gpusPerTask), countOf(request.gpusPerSocket)];
  const minNodes = Math.min(request.minNodes ?? 1, request.tasks ?? Infinity);
  const fixedNodes = request.minNodes === maxNodes ? maxNodes : undefined;
  const tasks = request.tasks ?? (tasksPerNode && tasksPerNode * minNodes);
  const saysTasks = ['ntasks', 'ntasks-per-node', 'gpus'].some((name) => final.has(name));

  if (socket && !final.has('sockets-per-node'))
    return [['gpus-per-socket'], '--gpus-per-socket needs --sockets-per-node. Add it.'];
  if (task && !saysTasks && !(fixedNodes && !final.has('cpus-per-task')))
    return [['gpus-per-task'], '--gpus-per-task needs a task count. Add --ntasks.'];
  if (tasksPerGpu && !job && !node && !final.has('ntasks') && !fixedNodes)
    return [['ntasks-per-gpu'], '--ntasks-per-gpu needs a count to go by. Add --gpus or --ntasks.'];
  if (tasksPerGpu && tasks && tasks > tasksPerGpu && tasks % tasksPerGpu !== 0)
    return [
      ['ntasks-per-gpu'],
      `${counted(tasks, 'task')} can't be split into groups of ${tasksPerGpu}. Change one of the counts.`,
    ];

  const all = [request.gpus, request.gpusPerNode, request.gpusPerTask, request.gpusPerSocket];
  const types = new Set(all.flat().map(({ type }) => type));
  if (types.size > 1 && types.has(undefined))
    return [
      ['gpus-per-task', 'gpus-per-socket', 'gpus', ...PER_NODE],
      "Slurm wants a type with each of a job's counts of GPUs, or with none. Write them alike.",
    ];
  // Slurm compares the counts of each type by themselves.
  if (types.size > 1) return undefined;
  const clash = (options: readonly string[], first: string, second: string): Fault => [
    options,
    `${first} don't agree with ${second}. Ask for the GPUs in one way, or make the counts agree.`,
  ];
  const [inAll, onNode] = [`The job's GPUs (${job})`, `The GPUs on each node (${node})`];
  if (job && node && (job % node !== 0 || job / node < minNodes || job / node > maxNodes))
    return clash(['gpus'], inAll, `${node} on each node`);
  if (job && task && (job % task !== 0 || (tasks && job / task !== tasks)))
    return clash(['gpus'], inAll, `${task} for each task`);
  if (job && tasksPerGpu && tasks && tasks > job * tasksPerGpu)
    return clash(['ntasks-per-gpu'], inAll, `${tasks} tasks at ${tasksPerGpu} for each`);
  if (job && socket > job) return clash(['gpus-per-socket'], inAll, `${socket} on each socket`);
  if (node && task && (node % task !== 0 || (tasksPerNode && node / task !== tasksPerNode)))
    return clash(['gpus-per-task'], onNode, `${task} for each task`);
  if (node && task && tasks) {
    const nodes = (tasks * task) / node;
    if (nodes < minNodes || nodes > maxNodes)
      return clash(['gpus-per-task'], onNode, `${task} for each of ${counted(tasks, 'task')}`);
  }
  if (node && socket && node !== socket * (sockets ?? 1))
    return clash(['gpus-per-socket', ...PER_NODE], onNode, `${socket} on each socket`);
  if (socket && task && socket % task !== 0)
    return clash(
      ['gpus-per-socket'],
      `The GPUs on each socket (${socket})`,
      `${task} for each task`,
    );
  if (job && job < minNodes)
    return [
      ['gpus'],
      `--gpus counts for the whole job, and ${minNodes} nodes need one each. Ask for more, or use --gpus-per-node.`,
    ];
  return undefined;
}

function timeFault(component: Component): Fault | undefined {
  const text = (name: string): string => valueOf(component, name)?.text ?? '';
  const [time, least] = [limitMinutes(text('time')), limitMinutes(text('time-min'))];
  if (time && least && least !== Infinity && least > time)
    return [['time-min'], '--time-min is longer than --time. Make it shorter.'];
  const message = deadlineFault(text('deadline'), least ?? time ?? 0);
  return message === undefined ? undefined : [['deadline'], message];
}
