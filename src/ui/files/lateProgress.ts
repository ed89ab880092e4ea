import { sleep } from '../../base/async';
import { withCancellableProgress } from '../progress';

const PATIENCE_MS = 500;

/**
 * Shows progress only if the work turns out to be slow. VS Code shows three notifications in a
 * moment and hides the rest, which would be the one that says how it ended.
 */
export async function withLateProgress<T>(
  title: string,
  work: (progress: { signal: AbortSignal }) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const result = work(controller);
  if (await Promise.race([result.then(() => true), sleep(PATIENCE_MS)])) return result;
  return withCancellableProgress(title, ({ signal }) => {
    signal?.addEventListener('abort', () => controller.abort());
    return result;
  });
}
