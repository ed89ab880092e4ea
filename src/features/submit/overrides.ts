// Putting a user's options over a preset's, so that the two don't contradict each other.
import { optionNames, optionValue } from '../../languages/sbatch/directives';
import { limitMinutes } from '../../languages/sbatch/quantities';
import { GPU_OPTIONS, rivalsOf } from '../../languages/sbatch/rivals';
import { expandTypedHostlist } from '../../slurm/hostlist';
import { withoutOptions } from '../jobs/submitLine';

const TASKS_PER = ['ntasks-per-node', 'ntasks-per-gpu', 'ntasks-per-socket', 'ntasks-per-core'];
const GPU_ITEM = /^gpu\b/;

/** The least of a range, and NaN for an option that is not given. */
export function countIn(words: readonly string[], name: string): number {
  return parseInt(optionValue(words, name)?.replace(/.*:/, '') ?? '', 10);
}

/** The later of two uses of one option wins by itself. What else would clash is left out. */
export function overridden(base: readonly string[], later: readonly string[]): string[] {
  const gresIn = (words: readonly string[]): string[] =>
    optionValue(words, 'gres')?.split(',') ?? [];
  // --gres may ask for other things than GPUs.
  const given = optionNames(later).filter(
    (name) => name !== 'gres' || gresIn(later).some((item) => GPU_ITEM.test(item)),
  );
  const listed = expandTypedHostlist(optionValue(later, 'nodelist') ?? '').length;
  const nodes = countIn(later, 'nodes') || listed;
  const minutes = (words: readonly string[], name: string): number =>
    limitMinutes(optionValue(words, name) ?? '') ?? NaN;
  const clashes = {
    ntasks: countIn(base, 'ntasks') < nodes || TASKS_PER.some((name) => given.includes(name)),
    nodes: countIn(base, 'nodes') > countIn(later, 'ntasks') || countIn(base, 'nodes') < listed,
    'ntasks-per-node': given.includes('ntasks'),
    'time-min': minutes(base, 'time-min') > minutes(later, 'time'),
    gpus: countIn(base, 'gpus') < nodes,
  };
  const dropped = [
    ...given.flatMap(rivalsOf),
    ...Object.entries(clashes).flatMap(([name, isClash]) => (isClash ? name : [])),
  ];
  const otherGres = dropped.includes('gres')
    ? gresIn(base).filter((item) => !GPU_ITEM.test(item))
    : [];
  // Slurm wants a GPU on each node of a job that has any.
  const keepsGpus = clashes.gpus && !GPU_OPTIONS.some((name) => given.includes(name));
  return [
    ...withoutOptions(base, dropped),
    ...(otherGres.length > 0 ? [`--gres=${otherGres.join()}`] : []),
    ...(keepsGpus ? [`--gpus-per-node=${optionValue(base, 'gpus') ?? ''}`] : []),
    ...later,
  ];
}
