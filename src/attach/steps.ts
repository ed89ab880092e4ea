import { slurmOutput, slurmRequest } from '../slurm/query';
import type { RemoteCommand, Request } from '../ssh/command';

/** One node of a running job. */
export interface Place {
  readonly rawId: string;
  readonly node: string;
}

/** Marks a process as ours, so that it never passes for the user's work. */
export const HELPER = ['env', 'HPC_WORKBENCH_HELPER=1'];

/** A step that shares all that the job has on a node, and so never makes the job's own wait. */
export function stepOptions({ rawId, node }: Place, name: string): string[] {
  const shape = [
    '--overlap',
    '--nodes=1',
    '--ntasks=1',
    '--mem=0',
    '--cpu-bind=none',
    '--mpi=none',
  ];
  return [`--jobid=${rawId}`, `--nodelist=${node}`, `--job-name=${name}`, ...shape];
}

/** Before Slurm 22.05, even an overlapping step waits for a GPU that another one holds. */
export function helperOptions(place: Place): string[] {
  return [...stepOptions(place, 'hpc-workbench'), '--gres=none', '--chdir=/', '--quiet'];
}

/** Runs a short request on the node. */
export function helperStep(place: Place, { argv, label }: Request): Request {
  return {
    argv: ['srun', ...helperOptions(place), ...HELPER, ...argv],
    label: `srun --jobid=${place.rawId} --nodelist=${place.node} ${label ?? argv.join(' ')}`,
    timeoutMs: 120_000,
  };
}

/** Whether a step's srun runs on this login node. It costs the scheduler nothing to ask. */
export function hasSrun(user: string, place: Place, name: string): RemoteCommand<boolean> {
  const pattern = `^[^ ]*srun ${stepOptions(place, name).slice(0, 3).join(' ')} `;
  return {
    argv: ['pgrep', '-u', user, '-f', pattern],
    parse: ({ exitCode }) => exitCode === 0,
  };
}

export function hasStep({ rawId, node }: Place, name: string): RemoteCommand<boolean> {
  const argv = ['squeue', '--noheader', '--steps', `--jobs=${rawId}`, '--format=%N %j'];
  return {
    ...slurmRequest(argv, 'squeue --steps'),
    parse: (output) =>
      slurmOutput(output, 'squeue failed.').split('\n').includes(`${node} ${name}`),
  };
}
