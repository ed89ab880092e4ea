import { slurmOutput, slurmRequest } from '../slurm/query';
import { OUR_STEP, stepOptions, type StepPlace } from '../slurm/step';
import type { RemoteCommand, Request } from '../ssh/command';

/** Marks a process as ours, so that it never passes for the user's work. */
export const HELPER = ['env', 'HPC_WORKBENCH_HELPER=1'];

export function helperOptions(place: StepPlace): string[] {
  return [...stepOptions(place, OUR_STEP), '--chdir=/'];
}

/** Runs a short request on the node. */
export function helperStep(place: StepPlace, { argv, label }: Request): Request {
  return {
    argv: ['srun', ...helperOptions(place), ...HELPER, ...argv],
    label: `srun --jobid=${place.rawId} --nodelist=${place.node} ${label ?? argv.join(' ')}`,
    timeoutMs: 120_000,
  };
}

/** Whether a step's srun runs on this login node. It costs the scheduler nothing to ask. */
export function hasSrun(user: string, place: StepPlace, name: string): RemoteCommand<boolean> {
  const pattern = `^[^ ]*srun ${stepOptions(place, name).slice(0, 3).join(' ')} `;
  return {
    argv: ['pgrep', '-u', user, '-f', pattern],
    parse: ({ exitCode }) => exitCode === 0,
  };
}

export function hasStep({ rawId, node }: StepPlace, name: string): RemoteCommand<boolean> {
  const argv = ['squeue', '--noheader', '--steps', `--jobs=${rawId}`, '--format=%N %j'];
  return {
    ...slurmRequest(argv, 'squeue --steps'),
    parse: (output) =>
      slurmOutput(output, 'squeue failed.').split('\n').includes(`${node} ${name}`),
  };
}
