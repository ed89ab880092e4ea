import { spawn, type ChildProcess } from 'node:child_process';
import { homedir } from 'node:os';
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

/** Runs a script of ours in a process that outlives this one. The editor's own program is its Node. */
export function spawnLasting(words: readonly string[], channel?: 'ipc'): ChildProcess {
  return spawn(process.execPath, words, {
    // On Windows, the folder that a process is in can't be deleted.
    cwd: homedir(),
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'ignore', 'ignore', ...(channel ? [channel] : [])],
  });
}
