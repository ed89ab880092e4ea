import { commandError, script, type RemoteCommand } from './command';
import readRangeScript from './readRange.sh';

export interface Wanted {
  readonly from: number;
  readonly maxBytes: number;
  /** `latest` gives the file's end if more than `maxBytes` follow `from`, or if it has shrunk. */
  readonly mode: 'exact' | 'latest';
}

export interface FileRange {
  readonly content: Buffer;
  /** How much of the file comes before `content`. */
  readonly start: number;
  readonly size: number;
  readonly modifiedAt: number;
}

export type Missing = 'no-file' | 'no-folder';

/** On a node, a site's task prolog may print before us. */
const HEADER = /hpc-workbench (?:(no-file|no-folder)|(\d+) (\d+) (-?\d+))\n/;
const MAX_PREAMBLE_BYTES = 16_384;

export function readRange(file: string, wanted: Wanted): RemoteCommand<FileRange | Missing> {
  const { from, maxBytes, mode } = wanted;
  return {
    ...script('read-range', readRangeScript, [file, String(from), String(maxBytes), mode]),
    parse(output) {
      const header = HEADER.exec(output.stdout.toString('latin1', 0, MAX_PREAMBLE_BYTES));
      if (output.exitCode !== 0 || !header) {
        throw commandError(output, {
          summary: `Can't read ${file} on the cluster.`,
          nextStep: 'Check that it is a file that you may read.',
        });
      }
      const [line, missing, size, start, seconds] = header;
      if (missing !== undefined) return missing as Missing;
      return {
        content: output.stdout.subarray(header.index + line.length),
        start: Number(start),
        size: Number(size),
        modifiedAt: Number(seconds) * 1000,
      };
    },
  };
}
