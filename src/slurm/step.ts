import { labelOf, type RemoteCommand } from '../ssh/command';

/** By this name, our steps are left out of what a job has used. */
export const OUR_STEP = 'hpc-workbench';

export interface StepPlace {
  readonly rawId: string;
  readonly node: string;
}

/** What to put before a command so that it runs inside a job, and takes nothing from its steps. */
export function srunIn({ rawId, node }: StepPlace, seesGpus = false): string[] {
  const place = [`--jobid=${rawId}`, `--nodelist=${node}`, '--nodes=1', '--ntasks=1'];
  const modesty = ['--overlap', '--mem=0', '--immediate=10', ...(seesGpus ? [] : ['--gres=none'])];
  const plain = ['--cpu-bind=none', '--mpi=none', '--chdir=/', '--quiet', '--input=none'];
  return ['srun', ...place, ...modesty, ...plain, `--job-name=${OUR_STEP}`];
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
