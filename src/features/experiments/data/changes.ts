// What has changed in a stage's data on the cluster. It goes by the time of an entry's last change,
// which no program can set back, and which a rename moves too.
import { script, type RemoteCommand } from '../../../remote/command';
import { withJournal } from '../../../remote/files/journal';
import { records } from '../../../remote/rawText';
import { OURS } from '../../runs/project/paths';
import { SLOW_TIMEOUT_MS, withRecords } from '../../runs/project/remote';
import type { Launch } from '../launches';
import changesScript from './changes.sh';

export interface Change {
  readonly input: string;
  readonly path: string;
  /**
   * `sent` is a file of the project, and `listed` a folder of which we know what is `gone`.
   * `ours` is the last change in an input that was made through us.
   */
  readonly kind: 'file' | 'sent' | 'folder' | 'listed' | 'gone' | 'ours';
  readonly time: number;
  /** To the second. */
  readonly modifiedAt: number;
  /** Since when its name has been there, and 0 where nothing tells. */
  readonly bornAt: number;
  /** The launches that are known to have written it. */
  readonly writers: readonly string[];
}

export interface Changes {
  readonly changes: readonly Change[];
  /** The inputs that were not read to their ends. */
  readonly cut: readonly string[];
  /** Until then, a change that was made through us may not be known as one. */
  readonly journalFrom: number;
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
  /** The launches that may have made the changes. */
  readonly workers?: readonly Launch[];
}

export function readChanges(
  { run, origin, parts }: Launch,
  { inputs, since, seconds, edges, sent = [], workers = [] }: Look,
): RemoteCommand<Changes> {
  const seen = `${(parts.at(-1)?.origin ?? origin).folder}/${OURS}/seen`;
  const listings = [seen, `${origin.folder}/${OURS}/found`];
  const args = [run.projectFolder, String(since / 1000), String(seconds), ...listings];
  const lines = [
    ...inputs.map((path) => `input ${path}`),
    ...sent.map((path) => `sent ./${path}`),
    ...workers.flatMap(({ jobId, parts: all }) =>
      all.map((part) => `opened ${jobId} ${part.origin.folder}/${OURS}/opened`),
    ),
    ...[...new Set(edges)]
      .filter(Number.isFinite)
      .sort((a, b) => a - b)
      .map((time) => `edge ${time / 1000}`),
  ];
  return {
    ...withRecords(script('changes', withJournal(changesScript), args), lines),
    timeoutMs: 1000 * seconds + SLOW_TIMEOUT_MS,
    parse({ stdout }) {
      const found = { changes: [] as Change[], cut: [] as string[], journalFrom: Infinity };
      let input = '';
      for (const [kind, ...words] of records(stdout).map((line) => line.split(' '))) {
        const [time = 0, modifiedAt = 0, bornAt = 0] = words.map((one) => 1000 * Number(one) || 0);
        const path = input + words.slice(4).join(' ');
        const writers = words[3]?.split(',').filter(Boolean);
        if (kind === 'input') input = words.join(' ');
        else if (kind === 'journal') found.journalFrom = time;
        else if (kind === 'cut') found.cut.push(input);
        else found.changes.push({ input, path, kind, time, modifiedAt, bornAt, writers } as Change);
      }
      return found;
    },
  };
}
