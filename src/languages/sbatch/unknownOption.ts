import { cited, error, warning, type Finding } from '../findings';
import type { Span } from '../spans';
import { closest, didYouMean } from '../spelling';
import { OPTION_BY_NAME } from './options';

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

/** A site's plugin may add any option, but none would pick a name this close to Slurm's own. */
export function unknownOption(name: string, span: Span): Finding {
  const fault = `sbatch has no option ${cited(`--${name}`)}.`;
  if (SRUN_ONLY.has(name)) {
    return error('unknown-option', span, `${fault} Put it on the srun command.`);
  }
  const plain = name.replaceAll('_', '-');
  const meant = EXPECTED_NAMES.get(plain) ?? closest(plain, OPTION_BY_NAME.keys());
  if (meant !== undefined) {
    const { advice, fix } = didYouMean(span, `--${meant}`);
    return error('unknown-option', span, `${fault} ${advice}`, fix);
  }
  if (!/^\w[\w.-]*$/.test(name)) {
    return error('unknown-option', span, `${fault} Put "=" between a name and its value.`);
  }
  const message = `${fault} The job is refused unless a plugin of your site adds it.`;
  return warning('unknown-option', span, message);
}
