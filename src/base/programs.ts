import { execFile } from 'node:child_process';
import { systemCode } from './errors';

/** On each of its two streams. */
export const MAX_PROGRAM_OUTPUT_BYTES = 1024 * 1024;

export interface ProgramResult {
  readonly succeeded: boolean;
  readonly stdout: string;
  readonly stderr: string;
  /** Whether it was stopped for printing too much. */
  readonly isCut: boolean;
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
    const options = {
      signal,
      timeout: timeoutMs,
      maxBuffer: MAX_PROGRAM_OUTPUT_BYTES,
      windowsHide: true,
    };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      const isCut = systemCode(error) === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER';
      resolve({ succeeded: !error, isCut, stdout, stderr: stderr || (error?.message ?? '') });
    });
    child.stdin?.on('error', () => undefined).end(input);
  });
}
