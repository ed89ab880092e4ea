import { posix } from 'node:path';
import { submittedId, type Job } from './job';

export type LogFacts = Pick<Job, 'id' | 'rawId' | 'name' | 'batchHost' | 'workDir' | 'logPattern'>;

/** What tells one run of a job from the next, in a log's name from Slurm 25.11 on. */
export interface Run {
  readonly restarts: number;
  readonly sluid: string;
}

/** What Slurm puts for %a outside an array. */
const NO_ARRAY_TASK = 4294967294;
const MAX_PADDING = 10;

export function defaultLogPattern(id: string): string {
  return id.includes('_') ? 'slurm-%A_%a.out' : 'slurm-%j.out';
}

export function namesRun(pattern: string): boolean {
  return /%\d*[rS]/.test(pattern.replaceAll('%%', ''));
}

/** The file that a job writes its output to. Undefined if it has none, or none that is known yet. */
export function logPath(job: LogFacts, user: string, run?: Run): string | undefined {
  if (job.logPattern === null || job.id.includes('[')) return undefined;
  const letters = job.logPattern.replaceAll('%%', '');
  if (/%\d*j/i.test(letters) && !/^\d+$/.test(job.rawId)) return undefined;
  if (/%\d*N/.test(letters) && job.batchHost === null) return undefined;
  const task = Number(/_(\d+)$/.exec(job.id)?.[1] ?? NO_ARRAY_TASK);
  const path = expandPattern(job.logPattern, {
    A: Number(job.id.includes('_') ? submittedId(job.id) : job.rawId),
    a: task,
    b: task % 10,
    j: Number(job.rawId),
    J: Number(job.rawId),
    n: 0,
    t: 0,
    r: run?.restarts,
    s: 'batch',
    S: run?.sluid,
    u: user,
    x: job.name,
    N: job.batchHost?.split('.')[0],
  });
  return posix.resolve(job.workDir, path);
}

/** Fills in a file name pattern as slurmstepd does. Letters with no value stay as they are. */
export function expandPattern(
  pattern: string,
  values: Readonly<Record<string, string | number | undefined>>,
): string {
  // One backslash anywhere turns all replacement off.
  if (pattern.includes('\\')) return pattern.replace(/\\(.?)/gs, '$1');
  return pattern.replace(/%%|%(\d*)([a-zA-Z])/g, (match, width: string, letter: string) => {
    if (match === '%%') return '%';
    const value = values[letter] ?? match;
    if (typeof value === 'string') return value;
    return String(value).padStart(Math.min(Number(width), MAX_PADDING), '0');
  });
}
