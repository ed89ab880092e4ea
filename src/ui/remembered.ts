// What we keep in the editor's own state. A key never changes its shape: a new shape gets a new key.
import * as v from 'valibot';
import type * as vscode from 'vscode';

const words = v.pipe(v.array(v.string()), v.readonly());

const choices = v.object({
  overrides: v.record(v.string(), v.string()),
  moreOptions: v.string(),
  args: v.string(),
  tokens: words,
  isFrozen: v.boolean(),
  preset: v.optional(v.nullable(v.string())),
});

const settingChange = v.object({
  setting: v.string(),
  host: v.optional(v.string()),
  before: v.optional(v.unknown()),
  value: v.unknown(),
});

/** A key that ends in a space or a slash goes on with a host's or a site's name. */
export const REMEMBERED = {
  addedFolders: v.array(v.object({ cluster: v.string(), path: v.string() })),
  'buildOptions ': v.array(v.string()),
  'editorNote/': v.string(),
  'environmentFolder ': v.string(),
  'imageFolder ': v.string(),
  'jobs.arrangement': v.object({ sort: v.string(), group: v.string() }),
  'languages.targetCluster': v.nullable(v.string()),
  'remoteSettings/changes': v.array(settingChange),
  'remoteSettings/offered': words,
  'submit.choices': v.array(v.tuple([v.string(), choices])),
  'submit.lastCommandLine': v.string(),
  unsavedFiles: v.array(
    v.tuple([
      v.string(),
      v.object({ checksum: v.string(), size: v.number(), modifiedMs: v.number() }),
    ]),
  ),
  warnedOfEnd: words,
};

type Name = keyof typeof REMEMBERED;

export interface Remembered<T> {
  /** Undefined if there is none, or none that we can read. */
  get(): T | undefined;
  set(value: T | undefined): Promise<void>;
}

export function remembered<Key extends Name>(
  memory: vscode.Memento,
  name: Key,
  subject = '',
): Remembered<v.InferOutput<(typeof REMEMBERED)[Key]>> {
  const [key, schema] = [name + subject, REMEMBERED[name]];
  return {
    get() {
      const stored = memory.get(key);
      return v.is(schema, stored) ? stored : undefined;
    },
    async set(value) {
      // The user has no way to repair this state, so what we can't read is put aside, not refused.
      const stored = memory.get(key);
      if (stored !== undefined && !v.is(schema, stored))
        await memory.update(`unreadable ${key}`, stored);
      await memory.update(key, value);
    },
  };
}
