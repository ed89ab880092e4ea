// The jobs that Attach submits are known by their script's name, in any window and on any laptop.
import { posix } from 'node:path';
import { fingerprint, slug } from '../../base/text';
import { isOver, type Job } from '../../slurm/job';
import type { Recipe } from './presets';

/** A preset, and any image that replaces its environment. */
export interface Origin {
  readonly preset: string;
  readonly container?: string;
}

export function isAttachJob(job: Job): boolean {
  return /\/hpc-workbench\/attach\/\w+\.sh( |$)/.test(job.command);
}

/** After its preset, or else its project. It is for people alone, and safe in a directive. */
export function jobNameFor({ origin, recipe }: { origin?: Origin; recipe: Recipe }): string {
  const project = posix.basename(recipe.folder ?? '').replace(/-[\da-f]{6,12}$/, '');
  return slug(origin?.preset ?? '', slug(project, 'attach'));
}

/** How the name of a preset's script starts. */
export function markOf({ preset, container }: Origin): string {
  return `${fingerprint(preset, container ?? '')}_`;
}

/** What follows that in the name: it tells which environment and tokens the job started with. */
export function markOfEnvironment({ environment, tokens }: Recipe): string {
  return fingerprint(environment, tokens);
}

export function hasEnvironmentOf(job: Job, recipe: Recipe): boolean {
  return job.command.includes(`_${markOfEnvironment(recipe)}_`);
}

/** A preset's live jobs, oldest first. */
export function jobsOfPreset(jobs: readonly Job[], origin: Origin): Job[] {
  const mark = `/hpc-workbench/attach/${markOf(origin)}`;
  return jobs.filter((job) => !isOver(job) && job.command.includes(mark)).reverse();
}
