import { HpcError } from '../../base/errors';

export function unconfirmed(stderr: string): HpcError {
  return new HpcError('submit-unconfirmed', 'It is not known yet whether Slurm took the job.', {
    stderr,
    nextStep: 'You will be told once the cluster answers. Submitting it again checks first.',
  });
}

export function mayHaveRun(): HpcError {
  return new HpcError(
    'submit-unconfirmed',
    'The last try is not in the queue, but it may have run.',
    {
      nextStep: 'Look for it with sacct. If it is not there, submit once more.',
    },
  );
}

export function neverRan(): HpcError {
  return new HpcError('connection-lost', 'The job did not reach Slurm.', {
    nextStep: 'Submit it again.',
  });
}
