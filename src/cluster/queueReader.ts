import { isPartlyHeld, separateTasks } from '../slurm/heldTasks';
import type { Job } from '../slurm/job';
import { readSetup, UNKNOWN_SETUP } from '../slurm/setup';
import { squeue } from '../slurm/squeue';
import type { Runner } from './runner';

/** Below this, a leaner command saves less than finding it costs. */
const LONG_QUEUE = 500;

/** Reads one user's queue. Once that is long, it asks for no more than this cluster needs. */
export function queueReader(runner: Runner, user: string): () => Promise<Job[]> {
  let command = squeue(user);
  let hasAskedForSetup = false;

  async function fitToCluster(): Promise<void> {
    hasAskedForSetup = true;
    command = squeue(user, await runner.run(readSetup()).catch(() => UNKNOWN_SETUP));
  }

  return async () => {
    const jobs = await runner.run(command);
    if (jobs.length >= LONG_QUEUE && !hasAskedForSetup) void fitToCluster();
    const mixed = jobs.filter(isPartlyHeld);
    if (mixed.length === 0) return jobs;
    const parts = await runner.run(separateTasks(mixed));
    return jobs.flatMap((job) => parts.get(job) ?? job);
  };
}
