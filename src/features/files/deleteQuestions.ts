// Nothing is deleted before its real path and its size have been shown.
import { posix } from 'node:path';
import { oneLine } from '../../base/text';
import { formatBytes, sum } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import type { Measured } from '../../remote/files/removal';
import { confirmIfImagesNamed } from '../images/mentions';
import type { RunContext } from '../runs/context';
import { confirmIfLiveCode } from '../runs/liveCode';
import { answered, type Dialogs } from '../shared/dialogs';
import { describeAmount } from '../storage/usageText';
import { deleteFiles, findVitalFiles, measureFiles } from './operations';

/** A dialog has room for no more. */
const MAX_DELETED_AT_ONCE = 15;

export interface DeletionEvents {
  readonly onDeleted?: (paths: readonly string[]) => void;
  /** Follows any deletion, even one that failed or was stopped half way. */
  readonly onEnd?: () => void;
}

export async function confirmAndDelete(
  context: RunContext,
  dialogs: Dialogs,
  cluster: Cluster,
  paths: readonly string[],
  { onDeleted, onEnd }: DeletionEvents = {},
): Promise<void> {
  const { confirm, notify, withLateProgress } = dialogs;
  await confirmIfLiveCode(context, cluster, paths, dialogs);
  await cluster.connect();
  await confirmIfImagesNamed(dialogs, cluster, paths);
  const all = await withLateProgress('Measuring', ({ signal }) =>
    measureFiles(cluster, paths, signal),
  );
  if (all.length === 0) notify('Information', 'There is nothing left to delete.');

  let hasBegun = all.length === 0;
  try {
    for (let start = 0; start < all.length; start += MAX_DELETED_AT_ONCE) {
      const some = all.slice(start, start + MAX_DELETED_AT_ONCE);
      const realPaths = some.map(({ realPath }) => realPath);
      const amount = describeAmount({
        bytes: sum(some.map(({ bytes }) => bytes)),
        files: sum(some.map(({ files }) => files)),
      });
      const what = all[1] ? amount : oneLine(posix.basename(realPaths[0] ?? ''));
      const range = ` (${start + 1} to ${start + some.length} of ${all.length})`;
      const question = `Delete ${what} from ${cluster.config.name} for good?${some.length < all.length ? range : ''}`;
      await confirmVital(dialogs, cluster, realPaths);
      await answered(confirm(question, some.map(describeRemoval).join('\n'), 'Delete'));
      hasBegun = true;
      await withLateProgress('Deleting', (progress) => deleteFiles(cluster, realPaths, progress));
      onDeleted?.(realPaths);
    }
    onDeleted?.(paths);
  } finally {
    if (hasBegun) {
      void cluster.storage.tryRefresh();
      onEnd?.();
    }
  }
}

/** A click is a habit, so what the account depends on goes only once its name is typed. */
export async function confirmVital(
  { askText }: Dialogs,
  cluster: Cluster,
  realPaths: readonly string[],
): Promise<void> {
  for (const { folder, name, loss } of await findVitalFiles(cluster, realPaths)) {
    const title = `Your account on ${cluster.config.name} depends on ${folder}/${name}`;
    const prompt = `${loss} Type ${name} to go on.`;
    await askText({ title, prompt }, (typed) => (typed === name ? undefined : prompt));
  }
}

export function describeRemoval(measured: Measured): string {
  const size = measured.files === 1 ? formatBytes(measured.bytes) : describeAmount(measured);
  const amount = `${measured.isWhole ? '' : 'at least '}${size}`;
  return `${oneLine(measured.realPath)} (${measured.isLink ? 'only the link' : amount})`;
}
