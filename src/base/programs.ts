import { execFile } from 'node:child_process';

export interface ProgramResult {
  readonly succeeded: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

export interface ProgramOptions {
  readonly signal?: AbortSignal;
  readonly input?: string;
  readonly timeoutMs?: number;
}

/** Runs a program on the laptop, with no shell. */
export function runProgram(
  program: string,
  args: readonly string[],
  { signal, input, timeoutMs = 30_000 }: ProgramOptions = {},
): Promise<ProgramResult> {
  return new Promise((resolve) => {
    const options = { signal, timeout: timeoutMs, windowsHide: true };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      resolve({ succeeded: !error, stdout, stderr: stderr || (error?.message ?? '') });
    });
    child.stdin?.on('error', () => undefined).end(input);
  });
}
