import * as path from 'node:path';
import * as v from 'valibot';
import type { Disposable } from '../../base/emitter';
import { distinctBy } from '../../base/lists';
import { Store } from '../../base/store';
import type { Cluster } from '../../cluster/cluster';
import { fullness, NEAR, type Usage } from '../../cluster/storage/usage';
import type { Context } from '../shared/context';
import { describeWarning } from './usageText';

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

/** Warns when a new reading shows that an area is filling up. */
export function watchQuotas(
  context: Pick<Context, 'clusters' | 'quietly'> & { readonly quotaWarnings: QuotaWarnings },
  warn: (message: string) => void,
): Disposable {
  const { clusters, quotaWarnings } = context;
  const seen = new WeakSet<readonly Usage[]>();

  async function check({ config, connection, storage }: Cluster): Promise<void> {
    const usages = storage.reading.last?.value;
    if (connection.state.status !== 'connected' || !usages || seen.has(usages)) return;
    seen.add(usages);
    const due = await quotaWarnings.takeDue(config.host, usages);
    if (due.length > 0) warn(due.map((usage) => describeWarning(config.name, usage)).join(' '));
  }

  return clusters.onDidChange(() => {
    for (const cluster of clusters.all) void context.quietly(check(cluster));
  });
}
