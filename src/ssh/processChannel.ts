import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Channel } from './transport';

const DRAIN_MS = 200;

/** A channel over a child process. Rejects if the program can't be started. */
export async function openProcess(
  program: string,
  args: readonly string[],
  cwd?: string,
): Promise<Channel> {
  const child = spawn(program, args, { cwd, windowsHide: true });
  // A write to a dead process fails, and `closed` already reports that.
  child.stdin.on('error', () => undefined);
  const closed = new Promise<number | undefined>((resolve) => {
    child.on('close', (code) => resolve(code ?? undefined));
    // A ProxyCommand can outlive ssh and hold its stderr open.
    child.on('exit', () => {
      setTimeout(() => child.stderr.destroy(), DRAIN_MS).unref();
    });
  });
  await once(child, 'spawn');
  const { stdin, stdout, stderr } = child;
  return {
    stdin,
    stdout,
    stderr,
    closed,
    close() {
      stdin.destroy();
      stdout.destroy();
      child.kill();
    },
  };
}
