import * as path from 'node:path';
import * as v from 'valibot';
import { Store } from '../base/store';

const record = v.object({ host: v.string(), needsUser: v.boolean() });

/**
 * Whether a host's last login asked for something or was refused. It is shared and kept, so that
 * no other window and no restart sets off a push, or repeats a failure, by itself.
 */
export class LoginHistory {
  private readonly store: Store<v.InferOutput<typeof record>>;
  /** What the disk had no room for. It still holds this window back. */
  private readonly unsaved = new Map<string, boolean>();

  constructor(folder: string) {
    this.store = new Store(path.join(folder, 'logins.json'), record);
  }

  async needsUser(host: string): Promise<boolean | undefined> {
    return this.unsaved.get(host) ?? this.saved(host);
  }

  async note(host: string, needsUser: boolean): Promise<void> {
    try {
      if ((await this.saved(host)) !== needsUser) {
        await this.store.update((records) => [
          ...records.filter((old) => old.host !== host),
          { host, needsUser },
        ]);
      }
      this.unsaved.delete(host);
    } catch {
      this.unsaved.set(host, needsUser);
    }
  }

  private async saved(host: string): Promise<boolean | undefined> {
    return (await this.store.read()).find((old) => old.host === host)?.needsUser;
  }
}
