import { cited, error, warning, type Finding, type Fix, type Report } from '../findings';
import type { Span } from '../spans';
import { closest, didYouMean } from '../spelling';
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

const NAMES = OPTIONS.map(({ name }) => name);

/** A site's plugin may add any option, but none would pick a name this close to Slurm's own. */
export function unknownOption(name: string, span: Span): Finding {
  const saying = (report: Report, advice: string, fix?: Fix): Finding =>
    report('unknown-option', span, `sbatch has no option ${cited(`--${name}`)}. ${advice}`, fix);
  if (SRUN_ONLY.has(name)) return saying(error, 'Put it on the srun command.');
  const plain = name.replaceAll('_', '-');
  const meant = EXPECTED_NAMES.get(plain) ?? closest(plain, NAMES);
  if (meant !== undefined) {
    const { advice, fix } = didYouMean(span, `--${meant}`);
    return saying(error, advice, fix);
  }
  if (!/^\w[\w.-]*$/.test(name)) return saying(error, 'Put "=" between a name and its value.');
  return saying(warning, 'The job is refused unless a plugin of your site adds it.');
}
