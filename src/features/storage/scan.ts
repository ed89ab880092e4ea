import { posix } from 'node:path';
import { script, type RemoteCommand } from '../../remote/command';
import { fileOutput } from '../../remote/files/faults';
import { fromBytes } from '../../remote/rawText';
import scanScript from './scan.sh';

export interface Bounds {
  readonly seconds: number;
  readonly files: number;
}

/** A login node and its file servers are shared. */
export const SCAN_BOUNDS: Bounds = { seconds: 60, files: 2_000_000 };

export interface Part {
  readonly path: string;
  readonly isFolder: boolean;
  readonly bytes: number;
  /** Folders count too, as they do in a quota. */
  readonly files: number;
  /** Those that are large or many enough to matter. */
  readonly parts: readonly Part[];
}

export interface Scan extends Part {
  /** `cut` reached a bound, and `closed` met folders that the user may not read. */
  readonly ending: 'whole' | 'cut' | 'closed';
}

/** What takes the space in a folder, two levels deep. It follows no link and crosses no mount. */
export function scan(folder: string, { seconds, files } = SCAN_BOUNDS): RemoteCommand<Scan> {
  return {
    ...script('scan', scanScript, [folder, String(seconds), String(files)]),
    timeoutMs: (seconds + 30) * 1000,
    parse(output) {
      const [root = '', text = ''] = fromBytes(fileOutput(output, `scan ${folder}`)).split('\0');
      const rows = text
        .split('\n')
        .slice(0, -1)
        .map((line) => parseRow(root, line));
      const [top = parseRow(root, 'cut 0 0'), ...rest] = rows;
      const toPart = ({ kind, ...row }: ScanRow): Part => ({
        ...row,
        isFolder: kind === 'd',
        parts: rest.filter(({ path }) => posix.dirname(path) === row.path).map(toPart),
      });
      return { ...toPart(top), isFolder: true, ending: top.kind as Scan['ending'] };
    },
  };
}

interface ScanRow extends Pick<Part, 'path' | 'bytes' | 'files'> {
  readonly kind: string;
}

function parseRow(root: string, line: string): ScanRow {
  const [kind = '', kib, files, ...words] = line.split(' ');
  const path = posix.join(root, words.join(' ').replaceAll('\x01', '\n'));
  return { kind, path, bytes: Number(kib) * 1024, files: Number(files) };
}
