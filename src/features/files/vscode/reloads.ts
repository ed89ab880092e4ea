import * as vscode from 'vscode';

/** Has editors read their files again. */
export class Reloads implements vscode.Disposable {
  private readonly counts = new Map<string, number>();
  private readonly dueAfterSave = new Set<string>();
  private readonly following: vscode.Disposable;

  constructor(private readonly announce: (uris: readonly vscode.Uri[]) => void) {
    this.following = vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      if (this.dueAfterSave.delete(uri.toString())) this.reload([uri]);
    });
  }

  /** The editor leaves a document with edits as it is. */
  reload(uris: readonly vscode.Uri[]): void {
    for (const uri of uris) this.counts.set(uri.toString(), this.extraMs(uri) + 1);
    this.announce(uris);
  }

  /** To add to a file's time, as the editor reads a file again only if its time or size is new. */
  extraMs(uri: vscode.Uri): number {
    return this.counts.get(uri.toString()) ?? 0;
  }

  reloadAfterSave(uri: vscode.Uri): void {
    this.dueAfterSave.add(uri.toString());
  }

  dispose(): void {
    this.following.dispose();
  }
}
