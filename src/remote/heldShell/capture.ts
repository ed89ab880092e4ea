import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { HpcError, systemCode } from '../../base/errors';
import { eachInSlices } from '../../base/slices';
import { formatBytes } from '../../base/units';

export const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const QUICK_TO_JOIN_BYTES = 1024 * 1024;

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

  async toBuffer(): Promise<Buffer> {
    if (this.buffer) return this.buffer.subarray(0, this.length);
    if (this.length <= QUICK_TO_JOIN_BYTES) return Buffer.concat(this.chunks);
    const joined = Buffer.allocUnsafe(this.length);
    let filled = 0;
    await eachInSlices(this.chunks, (chunk) => (filled += chunk.copy(joined, filled)));
    return joined;
  }
}

export function tooMuchOutput(command: string): HpcError {
  const summary = `A command printed more than ${formatBytes(MAX_OUTPUT_BYTES)} and was stopped.`;
  return new HpcError('command-failed', summary, {
    command,
    nextStep: 'Run it in a terminal to see why. The HPC Workbench output names it.',
  });
}

export async function unzip(output: Buffer, command: string): Promise<Buffer> {
  try {
    return await promisify(gunzip)(output, {
      maxOutputLength: MAX_OUTPUT_BYTES,
      chunkSize: 512 * 1024,
    });
  } catch (cause) {
    if (systemCode(cause) === 'ERR_BUFFER_TOO_LARGE') throw tooMuchOutput(command);
    throw new HpcError('command-failed', "The cluster's answer arrived damaged.", {
      command,
      nextStep: 'Try again.',
      cause,
    });
  }
}
