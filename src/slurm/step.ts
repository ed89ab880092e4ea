import { labelOf, type RemoteCommand } from '../ssh/command';

/** By this name, our steps are left out of what a job has used. */
export const OUR_STEP = 'hpc-workbench';

export interface StepPlace {
  readonly rawId: string;
  readonly node: string;
}

/** What to put before a command so that it runs inside a job, beside the job's own work. */
export function srunIn({ rawId, node }: StepPlace): string[] {
  const place = [`--jobid=${rawId}`, `--nodelist=${node}`, '--overlap', '--nodes=1', '--ntasks=1'];
  return ['srun', ...place, '--chdir=/', `--job-name=${OUR_STEP}`, '--quiet', '--input=none'];
}

export function onNode<T>(place: StepPlace, command: RemoteCommand<T>): RemoteCommand<T> {
  return {
    ...command,
    argv: [...srunIn(place), ...command.argv],
    label: `srun --jobid=${place.rawId} ${labelOf(command)}`,
  };
}
