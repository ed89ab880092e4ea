// The most that Slurm may give a job. Where Slurm has a choice, the dearest counts.
import { largest } from '../../base/lists';
import { counted } from '../../base/text';
import { sum } from '../../base/units';
import { limitMinutes, megabytes, parseArray } from '../../languages/sbatch/quantities';
import type { SiteProfile } from '../../sites/profile';
import { countGpus } from '../../slurm/gpus';
import type { PartitionRules } from '../../slurm/grants';
import { expandTypedHostlist } from '../../slurm/hostlist';
import type { Budget } from './budget';
import { refusal } from './refusal';
import type { Request } from './request';

/** Slurm counts these by sockets and cores, in ways that differ between its versions. */
const BY_SHAPE = ['cores-per-socket', 'extra-node-info', 'ntasks-per-socket', 'sockets-per-node'];
/** A component that lacks one of these may get an earlier one's. */
const INHERITED = ['time', 'mem', 'mem-per-cpu', 'mem-per-gpu', 'hint', 'threads-per-core'];

export interface Setting {
  readonly site: SiteProfile;
  readonly partitions: readonly PartitionRules[];
}

/** What Slurm has said of a component, after a site's own rules have had their way with it. */
export interface Seen {
  readonly partitions: readonly string[];
  readonly cpus: number;
  readonly gpus?: number;
  readonly minutes?: number;
}

/** Of one task, in one turn. */
interface Grant {
  readonly cpus: number;
  readonly gpus: number;
  readonly minutes: number;
  /** Whether it needs more time than any of its partitions allows. */
  readonly isTooLong: boolean;
}

export interface Cost extends Budget, Grant {
  readonly tasks: number;
  readonly turns: number;
  /** Whether it names its own time limit. */
  readonly isTimed: boolean;
}

export function costOf(
  setting: Setting,
  requests: readonly [Request, ...Request[]],
  turns: number,
  seen: readonly (Seen | undefined)[] = [],
): Cost {
  const inherited = new Map<string, string>();
  const grants = requests.map((request, index) => {
    const whole = new Map([...inherited, ...request]);
    for (const [name, value] of whole) if (INHERITED.includes(name)) inherited.set(name, value);
    return grantOf(setting, whole, seen[index]);
  });
  const cpus = sum(grants.map((grant) => grant.cpus));
  const gpus = sum(grants.map((grant) => grant.gpus));
  const minutes = largest(grants, (grant) => grant.minutes);
  const array = requests[0].get('array');
  const { tasks, atOnce } = parseArray(array ?? '0') ?? unreadable('array');
  const hours = (tasks * turns * minutes) / 60;
  return {
    cpus,
    gpus,
    minutes,
    tasks,
    turns,
    isTooLong: grants.some((grant) => grant.isTooLong),
    isTimed: requests[0].has('time'),
    gpuHours: gpus * hours,
    cpuHours: cpus * hours,
    liveJobs: atOnce > 0 ? Math.min(atOnce, tasks) : tasks,
  };
}

/** What makes the hours, so that an agent knows what to lower. */
export function describeCosts(costs: readonly Cost[]): string {
  const parts = costs.map(({ cpus, gpus, minutes, tasks, turns, isTimed }) =>
    [
      `${counted(cpus, 'CPU')}${gpus > 0 ? ` and ${counted(gpus, 'GPU')}` : ''} for ${counted(minutes, 'minute')}`,
      tasks * turns > 1 && `${tasks * turns} times`,
      !isTimed && 'as it has no --time',
    ]
      .filter(Boolean)
      .join(', '),
  );
  return `Slurm may give it ${parts.join('; then ')}.`;
}

function grantOf({ site, partitions }: Setting, request: Request, seen?: Seen): Grant {
  const named = request.get('partition')?.split(',').filter(Boolean) ?? [];
  const names = [...new Set([...named, ...(seen?.partitions ?? [])])];
  // A site's own rules may take the place of one that is named.
  const candidates = partitions.filter(
    ({ name, isDefault, nodes }) => nodes[0] && (names[0] ? names.includes(name) : isDefault),
  );
  if (!candidates[0] || seen?.partitions.some((one) => !candidates.some((it) => it.name === one))) {
    throw refusal(
      `Slurm shows no nodes of ${names.join(' or ') || 'a default partition'}, so the job's cost has no known bound.`,
      'Give --partition one that the cluster lists.',
    );
  }
  const grants = candidates.map((partition) => grantIn(site, partition, request, seen));
  return {
    cpus: largest(grants, ({ cpus }) => cpus),
    gpus: largest(grants, ({ gpus }) => gpus),
    minutes: largest(grants, ({ minutes }) => minutes),
    isTooLong: grants.every(({ isTooLong }) => isTooLong),
  };
}

function grantIn(
  site: SiteProfile,
  partition: PartitionRules,
  request: Request,
  seen?: Seen,
): Grant {
  const { nodes: shapes, unit, maxMegabytesPerCpu } = partition;
  const { nodes, tasks, gpus } = sizeOf(partition, request);
  const allCpus = nodes * largest(shapes, (shape) => shape.cpus);
  const allGpus = nodes * largest(shapes, (shape) => shape.gpus);
  const threads = largest(shapes, (shape) => shape.threads);
  const step = unit === 'socket' ? largest(shapes, (one) => one.cpus / one.sockets) : threads;
  const count = (name: string): number => countIn(request, name);
  const cpusFor = (name: string): number => {
    const amount = request.has(name) ? (megabytes(request.get(name) ?? '') ?? unreadable(name)) : 1;
    if (maxMegabytesPerCpu === Infinity) return 1;
    return amount === 0 ? allCpus : Math.ceil(amount / maxMegabytesPerCpu);
  };

  const perTask = /\bcpu[=:](\d+)/.exec(request.get('tres-per-task') ?? '')?.[1] ?? 1;
  const perGpu = count('cpus-per-gpu') || (count('cpus-per-task') ? 0 : partition.cpusPerGpu);
  const forGpusMemory = request.has('mem-per-gpu') ? cpusFor('mem-per-gpu') : 0;
  const idlesThreads =
    /nomultithread|_bound/.test(request.get('hint') ?? '') ||
    request.has('threads-per-core') ||
    request.has('ntasks-per-core');
  const needed = (holders: number, each: number): number =>
    holders * roundUp(each * (idlesThreads ? threads : 1), threads);
  const cpus = Math.max(
    needed(tasks, Math.max(count('cpus-per-task'), Number(perTask)) * cpusFor('mem-per-cpu')),
    needed(gpus, Math.max(perGpu * cpusFor('mem-per-cpu'), forGpusMemory)),
    needed(nodes, Math.max(count('mincpus'), cpusFor('mem'))),
  );
  const isByShape = BY_SHAPE.some((name) => request.has(name));
  const inUnits = roundUp(cpus, step) + (unit === 'socket' ? (nodes - 1) * step : 0);
  const ownCpus = isByShape ? allCpus : Math.min(inUnits, allCpus);

  const sharing = request.get('exclusive');
  if (sharing === 'topo') unreadable('exclusive');
  const isWhole =
    unit === 'node' ||
    (sharing !== undefined && !['user', 'mcs'].includes(sharing)) ||
    request.has('core-spec') ||
    request.has('thread-spec') ||
    // A site's rule has made it so.
    (seen !== undefined && seen.cpus > ownCpus && shapes.some((one) => seen.cpus >= one.cpus));
  const getsAllGpus =
    isWhole ||
    request.has('gpus-per-socket') ||
    site.slurm.gpuRequest === 'none' ||
    (site.slurm.takesAllGpus && gpus > 0);
  return {
    cpus: Math.max(isWhole ? allCpus : ownCpus, seen?.cpus ?? 0),
    gpus: Math.max(getsAllGpus ? allGpus : 0, gpus, seen?.gpus ?? 0),
    minutes: minutesIn(partition, request, seen),
    isTooLong:
      (limitMinutes(request.get('time-min') ?? request.get('time') ?? '') ?? 0) >
      partition.maxMinutes,
  };
}

/** With no --nodes, each task and each GPU may get a node of its own. */
function sizeOf(
  { minNodes, nodes: shapes }: PartitionRules,
  request: Request,
): Record<'nodes' | 'tasks' | 'gpus', number> {
  const count = (name: string): number => countIn(request, name);
  const gpusIn = (name: string): number =>
    countGpus(request.get(name)?.replace(/^|(?<=,)/g, 'gpu:'));
  const devicesIn = (name: string): number => {
    const list = request.get(name) ?? '';
    // A share of a GPU counts as the whole.
    return countGpus(list) + Math.sign(countGpus(list, 'shard') + countGpus(list, 'mps'));
  };
  const perTask = Math.max(gpusIn('gpus-per-task'), devicesIn('tres-per-task'));
  const perNode = Math.max(gpusIn('gpus-per-node'), devicesIn('gres'));
  const ofJob = gpusIn('gpus');
  const hosts = request.get('nodelist');
  const listed = hosts ? expandTypedHostlist(hosts).length || unreadable('nodelist') : 0;

  const given = count('ntasks') || ofJob * count('ntasks-per-gpu');
  const spread = Math.max(given, ofJob, 1);
  const nodes = Math.min(
    Math.max(count('nodes') || spread, listed, minNodes),
    sum(shapes.map((shape) => shape.count)),
  );
  const forTasks = count('ntasks-per-gpu') && Math.ceil(count('ntasks') / count('ntasks-per-gpu'));
  const gpus = Math.max(ofJob, nodes * perNode, forTasks);
  const tasks = Math.max(
    count('ntasks') ||
      Math.max(gpus * count('ntasks-per-gpu'), perTask && Math.ceil(gpus / perTask), nodes),
    nodes * count('ntasks-per-node'),
  );
  return { nodes, tasks, gpus: Math.max(gpus, tasks * perTask) };
}

function minutesIn(partition: PartitionRules, request: Request, seen?: Seen): number {
  const { name, defaultMinutes, maxMinutes, overMinutes } = partition;
  const time = request.get('time');
  const asked = time === undefined ? defaultMinutes : (limitMinutes(time) ?? unreadable('time'));
  // Slurm would let it wait for ever, or with a QOS that beats the partition's limit, run for ever.
  if (time !== undefined && asked === Infinity)
    throw refusal(`With --time=${time} the job has no time limit.`, 'Give it a --time above 0.');
  const limit = Math.max(asked === Infinity ? maxMinutes : asked, seen?.minutes ?? 0);
  if (limit === Infinity)
    throw refusal(`The job has no time limit, and ${name} sets none.`, 'Give it a --time.');
  if (overMinutes === Infinity) {
    throw refusal(
      `Slurm lets a job in ${name} run past its limit without end, so its cost has no bound.`,
      'Use another partition, or ask the user to submit the job.',
    );
  }
  return limit + overMinutes;
}

/** The top of a range, and 0 for an option that is not given. */
function countIn(request: Request, name: string): number {
  return Number(/^(?:\d+-)?(\d+)$/.exec(request.get(name) ?? '0')?.[1] ?? unreadable(name));
}

function roundUp(amount: number, step: number): number {
  return Math.ceil(amount / step) * step;
}

function unreadable(name: string): never {
  throw refusal(
    `The value of --${name} leaves the job's cost with no known bound.`,
    "Write it in its plainest form. The login's SBATCH_ variables count too.",
  );
}
