import * as path from 'node:path';
import * as v from 'valibot';
import { distinctBy } from '../../base/lists';
import { Store } from '../../base/store';
import { fullness, NEAR, type Usage } from '../../storage/usage';

/** Usage that hovers about the threshold is warned of once, not at each crossing. */
const CALM = NEAR - 0.05;

const warning = v.object({ host: v.string(), path: v.string(), state: v.string() });

/** The areas that the user has been told are filling up, in whichever window. */
export class QuotaWarnings {
  private readonly store: Store<v.InferOutput<typeof warning>>;

  constructor(folder: string) {
    this.store = new Store(path.join(folder, 'quota-warnings.json'), warning);
  }

  /** The usages to warn of now. An area is due once when nearly full, and once more when full. */
  async takeDue(host: string, usages: readonly Usage[]): Promise<Usage[]> {
    const fullest = distinctBy(usages, (usage) => usage.path);
    const tight = fullest.filter(({ state }) => state === 'near' || state === 'over');
    const calm = fullest.filter((usage) => usage.state === 'ok' && fullness(usage) < CALM);
    if (tight.length === 0 && (await this.store.read()).length === 0) return [];

    let due: Usage[] = [];
    await this.store.update((all) => {
      const given = all.filter((old) => old.host === host);
      due = tight.filter(
        (usage) =>
          !given.some(
            (old) => old.path === usage.path && [usage.state, 'over'].includes(old.state),
          ),
      );
      const outdated = given.filter((old) => [...calm, ...due].some((u) => u.path === old.path));
      const added = due.map((usage) => ({ host, path: usage.path, state: usage.state }));
      return [...all.filter((old) => !outdated.includes(old)), ...added];
    });
    return due;
  }
}
