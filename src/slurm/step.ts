import { labelOf, type RemoteCommand } from '../ssh/command';

/** By this name, our steps are left out of what a job has used. */
export const OUR_STEP = 'hpc-workbench';

export interface StepPlace {
  readonly rawId: string;
  readonly node: string;
}

/** A step that shares all that the job has on a node, and so never makes the job's own wait. */
export function stepOptions({ rawId, node }: StepPlace, name: string, seesGpus = false): string[] {
  const place = [`--jobid=${rawId}`, `--nodelist=${node}`, `--job-name=${name}`];
  const shape = ['--nodes=1', '--ntasks=1', '--cpu-bind=none', '--mpi=none', '--quiet'];
  return [...place, ...shape, '--overlap', '--mem=0', ...(seesGpus ? [] : ['--gres=none'])];
}

/** What to put before a short command so that it runs inside a job. */
export function srunIn(place: StepPlace, seesGpus = false): string[] {
  const options = stepOptions(place, OUR_STEP, seesGpus);
  return ['srun', ...options, '--immediate=10', '--chdir=/', '--input=none'];
}

/** Before Slurm 22.05, a step that sees the GPUs keeps them from the job's own steps. */
export function stepsShareGpus(): RemoteCommand<boolean> {
  return {
    argv: ['srun', '--version'],
    parse: ({ stdout }) => Number(/\b(\d+)\.\d+/.exec(stdout.toString())?.[1]) >= 22,
  };
}

export function onNode<T>(place: StepPlace, command: RemoteCommand<T>): RemoteCommand<T> {
  return {
    ...command,
    argv: [...srunIn(place), ...command.argv],
    label: `srun --jobid=${place.rawId} ${labelOf(command)}`,
  };
}
