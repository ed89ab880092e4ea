import { HpcError } from '../../base/errors';
import { formatBytes } from '../../base/units';

export const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** What a command has printed on one stream. */
export class Capture {
  length = 0;
  private readonly chunks: Buffer[] = [];

  constructor(private readonly buffer?: Buffer) {}

  add(chunk: Buffer): void {
    if (this.buffer) {
      this.length += chunk.copy(this.buffer, this.length);
    } else {
      // A channel may use the chunk's memory again.
      this.chunks.push(Buffer.from(chunk));
      this.length += chunk.length;
    }
  }

  toBuffer(): Buffer {
    return this.buffer?.subarray(0, this.length) ?? Buffer.concat(this.chunks);
  }
}

export function tooMuchOutput(command: string): HpcError {
  const summary = `A command printed more than ${formatBytes(MAX_OUTPUT_BYTES)} and was stopped.`;
  return new HpcError('command-failed', summary, {
    command,
    nextStep: 'Run it in a terminal to see why. The HPC Workbench output names it.',
  });
}
