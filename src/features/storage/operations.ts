import type { Cluster } from '../../cluster/cluster';
import { measure, type Measured } from '../../remote/files/removal';
import type { JobContext } from '../jobs/context';
import { findSpentFolders } from '../runs/spentFolders';
import { findCulprits, type CulpritKind } from './culprits';
import { scan, type Scan } from './scan';

export { copyDueFiles, findDueFiles } from './purge';
export { listAreas, listQuotas } from './quotas';

export interface Culprit extends Measured {
  readonly kind: CulpritKind;
}

export interface SpaceReport {
  readonly scan: Scan;
  /** Those inside the folder, largest first. */
  readonly culprits: readonly Culprit[];
}

export async function reportSpace(
  context: Pick<JobContext, 'jobRecords'>,
  cluster: Cluster,
  folder: string,
  signal?: AbortSignal,
): Promise<SpaceReport> {
  const [scanned, kinds] = await Promise.all([
    cluster.run(scan(folder), signal),
    cluster.run(findCulprits(), signal),
  ]);
  for (const copy of await findSpentFolders(context, cluster, scanned.path, signal)) {
    kinds.set(copy, 'runs');
  }
  const inside = [...kinds.keys()].filter((path) => path.startsWith(`${scanned.path}/`));
  const culprits = (await cluster.run(measure(inside), signal)).flatMap((measured) => {
    const kind = kinds.get(measured.realPath);
    return kind ? { ...measured, kind } : [];
  });
  return { scan: scanned, culprits: culprits.sort((a, b) => b.bytes - a.bytes) };
}
