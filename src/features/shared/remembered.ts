// What we keep in the editor's own state. A key never changes its shape: a new shape gets a new key.
import * as v from 'valibot';
import { Emitter } from '../../base/emitter';
import { environmentSchema } from '../../languages/environment';

const words = v.pipe(v.array(v.string()), v.readonly());

const choices = v.object({
  overrides: v.record(v.string(), v.string()),
  moreOptions: v.string(),
  args: v.string(),
  tokens: words,
  isFrozen: v.boolean(),
  preset: v.optional(v.nullable(v.string())),
  ready: v.optional(
    v.object({ name: v.string(), sbatchArgs: v.array(v.string()), environment: environmentSchema }),
  ),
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
  'jobs.cleared ': v.array(v.tuple([v.string(), v.number()])),
  'jobs.tabs': v.array(v.object({ uri: v.string(), column: v.number(), isActive: v.boolean() })),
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

/** The editor's `globalState` is one. */
export interface Memory {
  get(key: string): unknown;
  update(key: string, value: unknown): PromiseLike<void>;
}

export interface Remembered<T> {
  /** Undefined if there is none, or none that we can read. */
  get(): T | undefined;
  /** Leaves a value that we can't read as it is. */
  set(value: T | undefined): Promise<void>;
}

const unreadable = new Emitter<string>();
/** Fires with a key whenever its value is passed over. The work at hand goes on without it. */
export const onUnreadable = unreadable.event;

export function remembered<Key extends Name>(
  memory: Memory,
  name: Key,
  subject = '',
): Remembered<v.InferOutput<(typeof REMEMBERED)[Key]>> {
  const [key, schema] = [name + subject, REMEMBERED[name]];
  const isReadable = (stored: unknown): stored is v.InferOutput<typeof schema> | undefined => {
    if (stored === undefined || v.is(schema, stored)) return true;
    unreadable.fire(key);
    return false;
  };
  return {
    get() {
      const stored = memory.get(key);
      return isReadable(stored) ? stored : undefined;
    },
    async set(value) {
      if (isReadable(memory.get(key))) await memory.update(key, value);
    },
  };
}
