import * as vscode from 'vscode';
import { sleep } from '../../../base/async';
import type { TransferOptions, TransferProgress } from '../../../remote/transfer/items';
import { describeProgress } from '../../files/progress';
import type { Progress } from '../dialogs';
import { plainText } from './plainText';

const PATIENCE_MS = 500;

type Bar = vscode.Progress<{ message: string; increment?: number }>;

async function inNotification<T>(
  title: string,
  work: (bar: Bar, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const location = vscode.ProgressLocation.Notification;
  return vscode.window.withProgress(
    { title: plainText(title), location, cancellable: true },
    (bar, token) => {
      const controller = new AbortController();
      token.onCancellationRequested(() => controller.abort());
      return work(bar, controller.signal);
    },
  );
}

export function withProgress<T>(
  title: string,
  work: (progress: Progress) => Promise<T>,
): Promise<T> {
  return inNotification(title, (bar, signal) =>
    work({ signal, report: (message) => bar.report({ message: plainText(message) }) }),
  );
}

/** Unlike other waits, a transfer knows how far it has come, so its bar fills. */
export function withTransferProgress<T>(
  title: string,
  work: (options: TransferOptions) => Promise<T>,
): Promise<T> {
  const describe = describeProgress();
  let bar: Bar | undefined;
  let shown = 0;
  const onProgress = (progress: TransferProgress): void => {
    const percent = (100 * progress.bytes) / (progress.totalBytes || 1);
    const message = describe(progress);
    bar?.report({ message, increment: percent - shown });
    if (bar) shown = percent;
  };
  return withLateProgress(
    title,
    ({ signal }) => work({ signal, onProgress }),
    (late) => (bar = late),
  );
}

/**
 * Shows progress only if the work turns out to be slow. VS Code shows three notifications in a
 * moment and hides the rest, which would be the one that says how it ended.
 */
export async function withLateProgress<T>(
  title: string,
  work: (progress: { signal: AbortSignal }) => Promise<T>,
  onShow?: (bar: Bar) => void,
): Promise<T> {
  const controller = new AbortController();
  const result = work(controller);
  if (await Promise.race([result.then(() => true), sleep(PATIENCE_MS)])) return result;
  return inNotification(title, (bar, signal) => {
    onShow?.(bar);
    signal.addEventListener('abort', () => controller.abort());
    return result;
  });
}

export async function withStatusProgress<T>(title: string, work: Promise<T>): Promise<T> {
  const location = vscode.ProgressLocation.Window;
  return vscode.window.withProgress({ title: plainText(title), location }, () => work);
}
