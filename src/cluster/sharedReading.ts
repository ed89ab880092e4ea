import { watch } from 'node:fs';
import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import * as v from 'valibot';
import type { Disposable } from '../base/emitter';
import { ifUnlocked, makePrivateFolder, writeAtomically } from '../base/files';

/** Raise it when the shape of a job, a partition or a usage changes. Other formats are ignored. */
const FORMAT = 1;

const envelope = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ format: v.literal(FORMAT), at: v.number(), value: v.array(v.unknown()) }),
);

export interface Answer<T> {
  readonly value: readonly T[];
  /** When it was asked for. */
  readonly at: number;
}

/** The file through which editor windows share an answer. It is a cache, so failures pass. */
export class SharedReading<T> {
  constructor(private readonly file: string) {}

  async read(): Promise<Answer<T> | undefined> {
    const parsed = v.safeParse(envelope, await fs.readFile(this.file, 'utf8').catch(() => ''));
    // After the clock is put back, an answer from the future would never grow old.
    if (!parsed.success || parsed.output.at > Date.now()) return undefined;
    return { value: parsed.output.value as T[], at: parsed.output.at };
  }

  async write(answer: Answer<T>): Promise<void> {
    const json = JSON.stringify({ format: FORMAT, ...answer });
    await writeAtomically(this.file, json).catch(() => undefined);
  }

  /** Runs `poll` unless another window is at it. */
  claim(poll: () => Promise<void>): Promise<void> {
    return ifUnlocked(this.file, poll);
  }

  async watch(onChange: () => void): Promise<Disposable | undefined> {
    const folder = path.dirname(this.file);
    try {
      await makePrivateFolder(folder);
      const watcher = watch(folder, { persistent: false }, (_event, name) => {
        if (name === path.basename(this.file)) onChange();
      }).on('error', () => undefined);
      return { dispose: () => watcher.close() };
    } catch {
      return undefined;
    }
  }
}
