// Options that ask for one thing in different ways, of which a job can have only one.

export const MEMORY_OPTIONS = ['mem', 'mem-per-cpu', 'mem-per-gpu'] as const;
export const CPU_OPTIONS = ['cpus-per-task', 'cpus-per-gpu'] as const;
export const GPU_OPTIONS = [
  'gres',
  'gpus',
  'gpus-per-node',
  'gpus-per-task',
  'gpus-per-socket',
] as const;

const GROUPS: readonly (readonly string[])[] = [
  MEMORY_OPTIONS,
  CPU_OPTIONS,
  GPU_OPTIONS,
  ['ntasks-per-gpu', 'ntasks-per-node'],
  ['ntasks-per-gpu', 'gpus-per-task'],
  ['ntasks-per-gpu', 'gpus-per-socket'],
  ['exclusive', 'oversubscribe'],
  ['requeue', 'no-requeue'],
  ['core-spec', 'thread-spec'],
  ['nodelist', 'nodefile'],
];

export function rivalsOf(name: string): string[] {
  return GROUPS.filter((group) => group.includes(name))
    .flat()
    .filter((other) => other !== name);
}
