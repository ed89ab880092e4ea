import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { win32 } from 'node:path';
import type { Channel } from './transport';

const DRAIN_MS = 200;

export interface ProcessOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  /** Ends the process and all that it started. */
  readonly signal: AbortSignal;
}

/** A channel over a child process. Rejects if the program can't be started. */
export async function openProcess(
  program: string,
  args: readonly string[],
  { cwd, env, signal }: ProcessOptions,
): Promise<Channel> {
  signal.throwIfAborted();
  // In a session of its own, ssh finds no terminal to prompt on, and a jump outlives the window.
  const detached = process.platform !== 'win32';
  const child = spawn(program, args, { cwd, env, detached, windowsHide: true });
  const { stdin, stdout, stderr } = child;
  signal.addEventListener('abort', () => killTree(child));
  // The streams of a dead process fail, and `closed` already reports that.
  for (const stream of [stdin, stdout]) stream.on('error', () => undefined);
  const closed = new Promise<number | undefined>((resolve) => {
    child.on('close', (code) => resolve(code ?? undefined));
    // A master or a ProxyCommand can outlive ssh and hold its output open.
    child.on('exit', (code) => setTimeout(() => resolve(code ?? undefined), DRAIN_MS).unref());
  });
  await once(child, 'spawn');
  return {
    stdin,
    stdout,
    stderr,
    closed,
    close() {
      stdin.destroy();
      stdout.destroy();
      stderr.destroy();
      child.kill();
    },
  };
}

function killTree({ pid, exitCode, signalCode }: ChildProcess): void {
  if (pid === undefined || exitCode !== null || signalCode !== null) return;
  if (process.platform !== 'win32') {
    try {
      process.kill(-pid, 'SIGKILL');
    } catch {
      // It has only just ended.
    }
    return;
  }
  const taskkill = win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  execFile(taskkill, ['/pid', String(pid), '/t', '/f'], { windowsHide: true }, () => undefined);
}
