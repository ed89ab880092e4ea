import { HpcError } from '../../base/errors';
import { totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { areaHolding, type Area } from '../../cluster/storage/areas';
import { realPaths } from '../../remote/files/look';
import { measure, type Measured } from '../../remote/files/removal';
import type { Skipped, TransferOptions } from '../../remote/transfer/items';
import type { JobContext } from '../jobs/context';
import { findSpentFolders } from '../runs/spentFolders';
import { findCulprits, type CulpritKind } from '../storage/culprits';
import { copyDue, type DueFile } from '../storage/purge';
import { scan, type Scan } from '../storage/scan';

/** Small enough for progress to move. */
const COPY_STEP = { files: 100, bytes: 1024 ** 3 };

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

/** A folder in the home folder may well be a link to scratch. */
export async function checkSafe(
  cluster: Cluster,
  areas: readonly Area[],
  folder: string,
): Promise<void> {
  const [real = folder, ...paths] = await cluster.run(
    realPaths([folder, ...areas.map(({ path }) => path)]),
  );
  const realAreas = areas.map((area, index) => ({ ...area, path: paths[index] ?? area.path }));
  const area = areaHolding(realAreas, real);
  if (area?.purgeDays === undefined) return;
  throw new HpcError('bad-input', `${folder} is in ${area.name}, which is purged.`, {
    nextStep: 'Choose a folder in your home or project space.',
  });
}

/** Copies files of an area to the same paths under a folder. Returns those that it had to leave. */
export async function rescue(
  cluster: Cluster,
  area: string,
  files: readonly DueFile[],
  folder: string,
  { signal, onProgress }: TransferOptions = {},
): Promise<Skipped[]> {
  const totals = { totalFiles: files.length, totalBytes: totalSize(files) };
  const skipped: Skipped[] = [];
  let [bytes, start, stepBytes] = [0, 0, 0];
  for (const [index, { size }] of files.entries()) {
    const end = index + 1;
    stepBytes += size;
    if (end < files.length && end - start < COPY_STEP.files && stepBytes < COPY_STEP.bytes)
      continue;
    skipped.push(...(await cluster.run(copyDue(area, files.slice(start, end), folder), signal)));
    [bytes, start, stepBytes] = [bytes + stepBytes, end, 0];
    onProgress?.({ ...totals, bytes, files: end });
  }
  return skipped;
}
