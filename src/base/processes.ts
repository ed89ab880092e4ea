import { systemCode } from './errors';

/** Whether a process on the laptop, such as another window's, is still there. */
export function isAlive(processId: number): boolean {
  try {
    return process.kill(processId, 0);
  } catch (error) {
    return systemCode(error) !== 'ESRCH';
  }
}
