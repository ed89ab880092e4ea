import { script, type RemoteCommand } from '../command';
import { fromBytes, records } from '../rawText';
import { LONG_CHANGE_TIMEOUT_MS } from './change';
import { checkSuccess, fileOutput } from './faults';
import { withJournal } from './journal';
import removal from './removal.sh';

const removalScript = withJournal(removal);
const MEASURE_SECONDS = 30;

/** What deleting a path would take away. */
export interface Measured {
  /** With no link among its folders. */
  readonly realPath: string;
  readonly bytes: number;
  /** Folders count too, as they do in a quota. */
  readonly files: number;
  /** If not, there is more than could be counted. */
  readonly isWhole: boolean;
  readonly isLink: boolean;
}

/** A path with no link among its folders. Fails if there is nothing there, not even a link. */
export function locate(path: string): RemoteCommand<string> {
  return {
    ...script('removal', removalScript, ['locate', '-', path]),
    parse: (output) => fromBytes(fileOutput(output, `reach ${path}`)),
  };
}

/** Leaves out the paths that don't exist. */
export function measure(
  paths: readonly string[],
  seconds = MEASURE_SECONDS,
): RemoteCommand<Measured[]> {
  return {
    ...script('removal', removalScript, ['measure', String(seconds), ...paths]),
    timeoutMs: (seconds + paths.length + 30) * 1000,
    parse: (output) =>
      records(fileOutput(output, 'measure what there is')).map((record) => {
        const [kib, files, isWhole, isLink, ...path] = record.split(' ');
        return {
          realPath: path.join(' '),
          bytes: Number(kib) * 1024,
          files: Number(files),
          isWhole: isWhole === 'true',
          isLink: isLink === 'true',
        };
      }),
  };
}

/**
 * Follows no link, and stays on one file system. It refuses the home folder and those above it.
 * The user's own read-only folders go too, and a path that can't be deleted doesn't stop the rest.
 */
export function remove(realPaths: readonly string[], isRecursive = true): RemoteCommand<void> {
  return {
    ...script('removal', removalScript, ['remove', isRecursive ? '-r' : '-d', ...realPaths]),
    timeoutMs: LONG_CHANGE_TIMEOUT_MS,
    parse: (output) =>
      checkSuccess(output, `delete ${realPaths.length > 1 ? 'them all' : realPaths.join()}`),
  };
}
