import * as vscode from 'vscode';
import type { Progress } from '../workflows/progress';
import { plainText } from './plainText';

export async function withCancellableProgress<T>(
  title: string,
  work: (progress: Progress) => Promise<T>,
): Promise<T> {
  const location = vscode.ProgressLocation.Notification;
  return vscode.window.withProgress(
    { title: plainText(title), location, cancellable: true },
    (progress, token) => {
      const controller = new AbortController();
      token.onCancellationRequested(() => controller.abort());
      const report = (message: string): void => progress.report({ message: plainText(message) });
      return work({ signal: controller.signal, report });
    },
  );
}

export async function withStatusProgress<T>(title: string, work: Promise<T>): Promise<T> {
  const location = vscode.ProgressLocation.Window;
  return vscode.window.withProgress({ title: plainText(title), location }, () => work);
}
