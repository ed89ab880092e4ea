import * as path from 'node:path';
import * as v from 'valibot';
import { Emitter } from '../../base/emitter';
import { isAlive } from '../../base/processes';
import { Store } from '../../base/store';
import { HostRecords } from '../attach/hostRecords';

const appRecord = v.object({
  /** It also names the app's folder on the node. */
  id: v.string(),
  host: v.string(),
  jobId: v.string(),
  /** Its row in the table of apps. */
  name: v.string(),
  /** Where it starts. */
  folder: v.string(),
  /** With its variables and its setup. */
  command: v.string(),
  /** Absent for one that listens on the socket that we give it. */
  port: v.optional(v.number()),
  /** Whether the user agreed that its port is on the node's own network. */
  isExposed: v.optional(v.boolean()),
  ready: v.optional(v.string()),
  path: v.string(),
  /** What opens its port on the laptop. */
  secret: v.string(),
  /** What Jupyter itself asks for. */
  token: v.string(),
  /** Whether the job was submitted for it alone. */
  ownsJob: v.boolean(),
  createdAt: v.number(),
  /** The way into its job, once that runs. */
  alias: v.optional(v.string()),
  /** It has one from when it first answers. */
  localPort: v.optional(v.number()),
  /** The process of the window that serves it, while one does. */
  holder: v.optional(v.number()),
  /** The process that has had `localPort` ever since the app got it. */
  keeper: v.optional(v.object({ port: v.number(), key: v.string(), proof: v.string() })),
});

export type AppRecord = v.InferOutput<typeof appRecord>;
export type ReadyApp = AppRecord & { readonly localPort: number };

/** The apps in live jobs. The file lies beside the key to those jobs, and is as private. */
export class AppRecords extends HostRecords<AppRecord> {
  private readonly changes = new Emitter();
  /** For this window's changes. */
  readonly onDidChange = this.changes.event;

  constructor(folder: string) {
    super(new Store(path.join(folder, 'apps.json'), appRecord));
  }

  get file(): string {
    return this.store.file;
  }

  async find(id: string): Promise<AppRecord | undefined> {
    return (await this.all()).find((app) => app.id === id);
  }

  async add(app: AppRecord): Promise<void> {
    await this.store.update((all) => [...all.filter(({ id }) => id !== app.id), app]);
    this.changes.fire();
  }

  /** False if it has been stopped. */
  edit(id: string, parts: Partial<AppRecord>): Promise<boolean> {
    return this.change(
      (old) => old.id === id,
      (old) => ({ ...old, ...parts }),
    );
  }

  /** Makes this window its holder. False if it has one, or has been stopped. */
  claim(id: string): Promise<boolean> {
    return this.change(
      (old) => old.id === id && !isHeld(old),
      (old) => ({ ...old, holder: process.pid }),
    );
  }

  /** Gives it another address, and this window as its holder. False if another was quicker. */
  move({ id, secret }: AppRecord, parts: Partial<AppRecord>): Promise<boolean> {
    return this.change(
      (old) => old.id === id && old.secret === secret,
      (old) => ({ ...old, ...parts, holder: process.pid }),
    );
  }

  /** False if another was quicker. */
  forget(id: string): Promise<boolean> {
    return this.change(
      (old) => old.id === id,
      () => undefined,
    );
  }

  protected override async change(
    fits: (old: AppRecord) => boolean,
    edit: (old: AppRecord) => AppRecord | undefined,
  ): Promise<boolean> {
    const isChanged = await super.change(fits, edit);
    if (isChanged) this.changes.fire();
    return isChanged;
  }
}

export function isHeld({ holder }: AppRecord): boolean {
  return holder !== undefined && isAlive(holder);
}

export function isReady(app: AppRecord): app is ReadyApp {
  return app.localPort !== undefined;
}
