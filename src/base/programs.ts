import { execFile } from 'node:child_process';

export interface ProgramResult {
  readonly succeeded: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program on the laptop, with no shell and no input. */
export function runProgram(
  program: string,
  args: readonly string[],
  { signal, timeoutMs = 30_000 }: { signal?: AbortSignal; timeoutMs?: number } = {},
): Promise<ProgramResult> {
  return new Promise((resolve) => {
    const options = { signal, timeout: timeoutMs, windowsHide: true };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      resolve({ succeeded: !error, stdout, stderr: stderr || (error?.message ?? '') });
    });
    child.stdin?.end();
  });
}
