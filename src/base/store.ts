import * as fs from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { HpcError, localError, messageOf } from './errors';
import { ifExists, withRetries, writeAtomically } from './files';
import { withLock } from './locks';

const FORMAT_VERSION = 1;

/** A list of records in a JSON file that every editor window shares. */
export class Store<T> {
  /** Records as they were stored, with the fields that only a newer version knows. */
  private readonly originals = new WeakMap<object, unknown>();

  constructor(
    readonly file: string,
    readonly record: v.GenericSchema<unknown, T>,
  ) {}

  async read(): Promise<T[]> {
    const schema = v.object({ version: v.literal(FORMAT_VERSION), records: v.array(this.record) });
    try {
      const json = await ifExists(withRetries(() => fs.readFile(this.file, 'utf8')));
      if (json === undefined) return [];
      const stored = JSON.parse(json) as { records: unknown[] };
      const { records } = v.parse(schema, stored);
      for (const [index, record] of records.entries())
        if (record instanceof Object) this.originals.set(record, stored.records[index]);
      return records;
    } catch (cause) {
      throw new HpcError('local-file', `Can't read ${this.file}.`, {
        stderr: messageOf(cause),
        nextStep: 'If a newer HPC Workbench wrote it, update. Otherwise move the file away.',
        cause,
      });
    }
  }

  /** Changes the records under a lock, so that no window's change is lost. */
  update(change: (records: T[]) => T[] | Promise<T[]>): Promise<T[]> {
    return this.write(async () => change(await this.read()));
  }

  /** For one who has read the file, and whom no other window can have overtaken since. */
  async replace(records: T[]): Promise<void> {
    await this.write(() => records);
  }

  private asStored(record: T): unknown {
    const original = record instanceof Object && this.originals.get(record);
    const isUnchanged = original && isDeepStrictEqual(v.parse(this.record, original), record);
    return isUnchanged ? original : record;
  }

  private async write(make: () => T[] | Promise<T[]>): Promise<T[]> {
    try {
      return await withLock(this.file, async () => {
        const records = await make();
        const stored = records.map((record) => this.asStored(record));
        const json = JSON.stringify({ version: FORMAT_VERSION, records: stored }, undefined, 2);
        await writeAtomically(this.file, `${json}\n`);
        return records;
      });
    } catch (cause) {
      throw localError(`write ${this.file}`, cause);
    }
  }
}
