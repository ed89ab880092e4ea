import * as vscode from 'vscode';
import { oneLine } from '../base/text';
import type { Cluster } from '../cluster/cluster';
import { readLog, type JobLog } from '../workflows/logs';
import type { Workbench } from '../workflows/workbench';

const SCHEME = 'hpc-log';

interface OpenLog {
  readonly uri: vscode.Uri;
  readonly log: JobLog;
  /** The reading of the queue that this text goes with. */
  readonly queueReadAt: number | undefined;
}

/** Jobs' logs as read-only documents, read again with each poll while the job lives. */
export class LogDocuments implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly logs = new Map<string, OpenLog>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly workbench: Workbench) {
    this.subscriptions = vscode.Disposable.from(
      this.changes,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.logs.delete(uri.toString())),
      vscode.window.onDidChangeVisibleTextEditors(() => this.updateVisible()),
      workbench.clusters.onDidChange(() => this.updateVisible()),
    );
  }

  async open(cluster: Cluster, jobId: string): Promise<void> {
    await cluster.connect();
    const log = await readLog(this.workbench, cluster, jobId);
    const title = oneLine(log.jobName).replace(/[/\\]/g, '-').slice(0, 40);
    const query = new URLSearchParams({ cluster: cluster.config.name, jobId }).toString();
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${title}-${jobId}.log`, query });
    const document = vscode.workspace.textDocuments.find(
      (open) => open.uri.toString() === uri.toString(),
    );
    const updated = document && differs(document, log.text) ? nextChangeOf(document) : undefined;
    this.keep(uri, cluster, log);
    await updated;
    const editor = await vscode.window.showTextDocument(uri, { preview: false });
    const lastLine = editor.document.lineCount - 1;
    editor.revealRange(new vscode.Range(lastLine, 0, lastLine, 0));
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    // A tab that the editor restored has no text yet.
    return (this.logs.get(uri.toString())?.log ?? (await this.read(uri))).text;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private updateVisible(): void {
    for (const { document } of vscode.window.visibleTextEditors) {
      const open = this.logs.get(document.uri.toString());
      if (!open?.log.mayGrow) continue;
      const cluster = this.workbench.clusters.find(addressOf(open.uri).cluster);
      const queueReadAt = cluster?.jobs.reading.last?.at;
      if (queueReadAt === open.queueReadAt) continue;
      this.logs.set(open.uri.toString(), { ...open, queueReadAt });
      void this.workbench.quietly(this.read(open.uri));
    }
  }

  private async read(uri: vscode.Uri): Promise<JobLog> {
    const address = addressOf(uri);
    const cluster = this.workbench.clusters.get(address.cluster);
    const log = await readLog(this.workbench, cluster, address.jobId);
    this.keep(uri, cluster, log);
    return log;
  }

  private keep(uri: vscode.Uri, cluster: Cluster, log: JobLog): void {
    this.logs.set(uri.toString(), { uri, log, queueReadAt: cluster.jobs.reading.last?.at });
    this.changes.fire(uri);
  }
}

function addressOf(uri: vscode.Uri): { cluster: string; jobId: string } {
  const query = new URLSearchParams(uri.query);
  return { cluster: query.get('cluster') ?? '', jobId: query.get('jobId') ?? '' };
}

/** The editor makes all line ends alike. */
function differs(document: vscode.TextDocument, text: string): boolean {
  const normalise = (content: string): string => content.replace(/\r\n?/g, '\n');
  return normalise(document.getText()) !== normalise(text);
}

/** The editor applies new text in its own time, and a caller expects to find it there. */
function nextChangeOf(document: vscode.TextDocument): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const timer = setTimeout(done, 2000);
    const listener = vscode.workspace.onDidChangeTextDocument((event) => {
      if (event.document === document) done();
    });
  });
}
