import type { RemoteCommand, Request } from '../../remote/command';
import { slurmOutput, slurmRequest } from '../../slurm/query';
import { onNode, stepIdentity, type StepPlace } from '../../slurm/step';

const HELPER_TIMEOUT_MS = 120_000;

/** Runs a request on the node. A job that may have queued for hours is worth a wait for the step. */
export function helperStep(place: StepPlace, request: Request): Request {
  return onNode(place, { ...request, timeoutMs: HELPER_TIMEOUT_MS }, { isPatient: true });
}

/** Whether a step's srun runs on this login node. It costs the scheduler nothing to ask. */
export function hasSrun(user: string, place: StepPlace, name: string): RemoteCommand<boolean> {
  const pattern = `^[^ ]*srun ${stepIdentity(place, name).join(' ')} `;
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
