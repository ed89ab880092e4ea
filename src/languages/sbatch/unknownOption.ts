import { cited, error, warning, type Finding } from '../findings';
import type { Span } from '../spans';
import { spellerOf, suggesterOf } from '../spelling';
import { OPTIONS } from './options';

/** Names that people expect, often from another scheduler, and what Slurm calls them. */
const EXPECTED_NAMES = new Map(
  Object.entries({
    cores: 'cpus-per-task',
    'cpus-per-node': 'mincpus',
    cwd: 'chdir',
    email: 'mail-user',
    include: 'nodelist',
    'mem-per-node': 'mem',
    'mem-per-task': 'mem-per-cpu',
    memory: 'mem',
    name: 'job-name',
    ncpus: 'cpus-per-task',
    ngpus: 'gpus',
    queue: 'partition',
    stderr: 'error',
    stdout: 'output',
    'time-limit': 'time',
    timelimit: 'time',
    walltime: 'time',
    workdir: 'chdir',
  }),
);

const SRUN_ONLY = new Set(
  'cpu-bind exact kill-on-bad-exit label mpi multi-prog overlap pty unbuffered'.split(' '),
);

const closestOption = spellerOf(OPTIONS.map(({ name }) => name));
const SUGGESTERS = new Map(OPTIONS.map(({ name }) => [name, suggesterOf(`--${name}`)]));

/** A site's plugin may add any option, but none would pick a name this close to Slurm's own. */
export function unknownOption(name: string, span: Span): Finding {
  // Joined, a message is one piece of memory. From a template it is a tree of a dozen.
  const saying = (advice: string): string =>
    ['sbatch has no option ', cited(`--${name}`), '. ', advice].join('');
  if (SRUN_ONLY.has(name)) {
    return error('unknown-option', span, saying('Put it on the srun command.'));
  }
  const plain = name.replaceAll('_', '-');
  const meant = EXPECTED_NAMES.get(plain) ?? closestOption(plain);
  const suggestion = SUGGESTERS.get(meant ?? '')?.(span);
  if (suggestion) return error('unknown-option', span, saying(suggestion.advice), suggestion.fix);
  if (!/^\w[\w.-]*$/.test(name)) {
    return error('unknown-option', span, saying('Put "=" between a name and its value.'));
  }
  const message = saying('The job is refused unless a plugin of your site adds it.');
  return warning('unknown-option', span, message);
}
