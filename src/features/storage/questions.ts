import type { Cluster } from '../../cluster/cluster';
import type { Need } from '../../cluster/storage/room';
import { answered, type Dialogs } from '../shared/dialogs';
import { findShortage } from './quotas';

/** Asks before something is written that won't fit. A soft limit may leave room, so it's a choice. */
export async function confirmRoom(
  { confirm }: Pick<Dialogs, 'confirm'>,
  cluster: Cluster,
  path: string,
  need: Need,
): Promise<void> {
  const shortage = await findShortage(cluster, path, need);
  if (shortage === undefined) return;
  await answered(confirm(`This won't fit on ${cluster.config.name}.`, shortage, 'Go On Anyway'));
}
