// What has changed in a stage's data on the cluster. It goes by the time of an entry's last change,
// which no program can set back, and which a rename moves too.
import { script, type RemoteCommand } from '../../../remote/command';
import { records } from '../../../remote/rawText';
import { OURS } from '../../runs/project/paths';
import { SLOW_TIMEOUT_MS, withRecords } from '../../runs/project/remote';
import type { Launch } from '../launches';
import changesScript from './changes.sh';

export interface Change {
  readonly input: string;
  readonly path: string;
  /** `sent` is a file of the project, and `listed` a folder of which we know what is `gone`. */
  readonly kind: 'file' | 'sent' | 'folder' | 'listed' | 'gone';
  readonly time: number;
  /** To the second, and 0 where the file system doesn't tell. */
  readonly modifiedAt: number;
  readonly bornAt: number;
}

export interface Changes {
  readonly changes: readonly Change[];
  /** The inputs that were not read to their ends. */
  readonly cut: readonly string[];
}

export interface Look {
  /** Paths from the project's folder, or from the root, `~` or a variable. */
  readonly inputs: readonly string[];
  readonly since: number;
  readonly seconds: number;
  /** The times at which it matters on which side a change lies. */
  readonly edges: readonly number[];
  /** The project's files among the inputs. */
  readonly sent?: readonly string[];
}

export function readChanges(
  { run, origin, parts }: Launch,
  { inputs, since, seconds, edges, sent = [] }: Look,
): RemoteCommand<Changes> {
  const seen = `${(parts.at(-1)?.origin ?? origin).folder}/${OURS}/seen`;
  const args = [run.projectFolder, String(since / 1000), String(seconds), seen];
  const lines = [
    ...inputs.map((path) => `input ${path}`),
    ...sent.map((path) => `sent ./${path}`),
    ...[...new Set(edges)]
      .filter(Number.isFinite)
      .sort((a, b) => a - b)
      .map((time) => `edge ${time / 1000}`),
  ];
  return {
    ...withRecords(script('changes', changesScript, args), lines),
    timeoutMs: 1000 * seconds + SLOW_TIMEOUT_MS,
    parse({ stdout }) {
      const found = { changes: [] as Change[], cut: [] as string[] };
      let input = '';
      for (const [kind, ...words] of records(stdout).map((line) => line.split(' '))) {
        const [time = 0, modifiedAt = 0, bornAt = 0] = words.map((one) => 1000 * Number(one) || 0);
        const path = input + words.slice(3).join(' ');
        if (kind === 'input') input = words.join(' ');
        else if (kind === 'cut') found.cut.push(input);
        else found.changes.push({ input, path, kind, time, modifiedAt, bornAt } as Change);
      }
      return found;
    },
  };
}
