import { systemCode } from './errors';

/** Whether a process on the laptop, such as another window's, is still there. */
export function isAlive(processId: number): boolean {
  try {
    return process.kill(processId, 0);
  } catch (error) {
    return systemCode(error) !== 'ESRCH';
  }
}

/** Whether the process that began some work is still at it. After `longestMs`, its id may be another's. */
export function isAtWork(owner: number | undefined, startedAt: number, longestMs: number): boolean {
  return owner !== undefined && isAlive(owner) && Date.now() - startedAt < longestMs;
}
