// A job's options that are in neither its script nor its command line, as those of SBATCH_* are.
import { hasOption, optionValue } from '../../../languages/sbatch/directives';
import { OPTION_BY_NAME } from '../../../languages/sbatch/options';
import { limitMinutes, megabytes } from '../../../languages/sbatch/quantities';
import { rivalsOf } from '../../../languages/sbatch/rivals';
import type { Job } from '../../../slurm/job';
import type { JobRequest, Variables } from '../../../slurm/jobRequest';
import { defaultLogPattern } from '../../../slurm/logPath';

/** No variable sets these, so a command line that is known tells all about them. */
const HAS_NO_VARIABLE = /^(nodes|ntasks.*|cpus-per-task|licenses|nodelist|exclude|mail-.*|nice)$/;
/** Slurm shows these in words of its own, which can't be compared with the script's. */
const IS_REWORDED =
  /^(gres|gpus.*|constraint|input|output|error|mail-type|nodelist|exclude|nodes)$/;

const OPTION_OF_VARIABLE: Readonly<Record<string, string>> = {
  ARRAY_INX: 'array',
  MEM_PER_NODE: 'mem',
  TIMELIMIT: 'time',
};

/** They beat the script's directives, and yield to the command line. */
export function optionsInVariables(variables: Variables): string[] {
  return [...variables].flatMap(([variable, value]) => {
    const [, rest = ''] = /^SBATCH_(\w+)$/.exec(variable) ?? [];
    const spec = OPTION_BY_NAME.get(
      OPTION_OF_VARIABLE[rest] ?? rest.toLowerCase().replaceAll('_', '-'),
    );
    return spec ? asOption(spec.name, spec.takes === 'nothing' ? '' : value) : [];
  });
}

/** The options that give a job what this one has. `line` is undefined where it is not known. */
export function lostOptions(
  job: Job,
  request: JobRequest,
  directives: readonly string[],
  line: readonly string[] | undefined,
): string[] {
  const given = [...directives, ...(line ?? [])];
  const isDefaultLog = job.isLogAssumed ?? job.logPattern === defaultLogPattern(job.id);
  const shown: JobRequest = {
    partition: job.partition || undefined,
    // Slurm may have shortened the limit, down to --time-min.
    time:
      job.secondsLimit && !hasOption(given, 'time-min')
        ? String(Math.ceil(job.secondsLimit / 60))
        : undefined,
    output: isDefaultLog ? undefined : (job.logPattern ?? undefined),
    error: job.errorPattern,
    ...request,
    qos: request.qos === 'normal' ? undefined : request.qos,
  };
  return Object.entries(shown).flatMap(([name, value]) => {
    if (value === undefined || rivalsOf(name).some((rival) => hasOption(given, rival))) return [];
    if (line && (hasOption(line, name) || HAS_NO_VARIABLE.test(name))) return [];
    if (!hasOption(directives, name)) return asOption(name, value);
    const isTrusted = line !== undefined && IS_REWORDED.test(name);
    const written = optionValue(directives, name) ?? '';
    return isTrusted || !value || isSame(name, written, value) ? [] : asOption(name, value);
  });
}

function isSame(name: string, written: string, shown: string): boolean {
  if (name === 'time') return limitMinutes(written) === limitMinutes(shown);
  if (name.startsWith('mem'))
    return megabytes(written) === 0 || megabytes(written) === megabytes(shown);
  // Of several partitions, a job shows the one that it got.
  return written === shown || written.split(',').includes(shown);
}

function asOption(name: string, value: string): string {
  return value ? `--${name}=${value}` : `--${name}`;
}
