import * as path from 'node:path';
import * as v from 'valibot';
import { distinctBy } from '../../../base/lists';
import { mapInSlices } from '../../../base/slices';
import { Store } from '../../../base/store';
import type { Cluster } from '../../../cluster/cluster';
import { familiesOf, familyId, type Family } from '../../../slurm/arrays';
import { workflowOf } from '../workflows';
import type { History, Moves } from './history';
import { lastSubmitTime, phaseOf, type Phase } from './phases';

const KEPT_EVENTS = 2000;
const DAY_MS = 24 * 3600_000;

/** The list of what the user has been told, by which only one window tells each thing. */
export class JobEvents {
  private readonly told: Store<string>;

  constructor(
    folder: string,
    private readonly history: History,
  ) {
    this.told = new Store(path.join(folder, 'told.json'), v.string());
  }

  /** Those that no window has claimed before. */
  async claim({ cluster, families }: Moves): Promise<Family[]> {
    const keyed = await mapInSlices(families, (family) => ({
      family,
      key: workflowKey(cluster, family) ?? eventKey(cluster, family, phaseOf(family)),
    }));
    const events = distinctBy(keyed, ({ key }) => key);
    const told = await this.add(events.map(({ key }) => key));
    const isExpected = (family: Family): boolean =>
      told.has(muteKey(cluster, family[0].id)) ||
      (family.some(({ state }) => state === 'CANCELLED') &&
        told.has(eventKey(cluster, family, 'cancelled')));
    return events
      .filter(({ family, key }) => !told.has(key) && !isExpected(family))
      .map(({ family }) => family);
  }

  /** Whether no window has claimed this event before. */
  async claimOnce({ config }: Cluster, event: string): Promise<boolean> {
    const key = `${config.host} ${event}`;
    return !(await this.add([key])).has(key);
  }

  /** For a job whose start and end are reported in some other way. */
  async mute(cluster: Cluster, jobId: string): Promise<void> {
    await this.add([muteKey(cluster, jobId)]);
  }

  /** That a job was cancelled is no news to the user who asked for it. Any other end still is. */
  async expectEnd(cluster: Cluster, jobIds: readonly string[]): Promise<void> {
    const history = this.history.of(cluster);
    await history.update();
    const families = jobIds.map((id) => familiesOf(history.jobs).get(id));
    await this.add(
      families.flatMap((family) => (family ? eventKey(cluster, family, 'cancelled') : [])),
    );
  }

  /** Returns what was there before. */
  private async add(keys: readonly string[]): Promise<ReadonlySet<string>> {
    let before = new Set<string>();
    await this.told.update((told) => {
      before = new Set(told);
      const all = [...told, ...keys.filter((key) => !before.has(key))];
      return all.slice(-(KEPT_EVENTS + keys.length));
    });
    return before;
  }
}

function eventKey({ config }: Cluster, family: Family, phase: Phase | 'cancelled'): string {
  return `${config.host} ${familyId(family[0].id)} ${lastSubmitTime(family)} ${phase}`;
}

/** A workflow is news once a day, since all runs in one folder may look like one. */
function workflowKey({ config }: Cluster, family: Family): string | undefined {
  const workflow = workflowOf(family[0]);
  return workflow && `${config.host} ${workflow.key} ${Math.floor(Date.now() / DAY_MS)}`;
}

function muteKey({ config }: Cluster, jobId: string): string {
  return `${config.host} ${familyId(jobId)} muted`;
}
