import * as vscode from 'vscode';
import { oneLine } from '../../../base/text';
import type { RunContext } from '../../runs/context';
import type { Context } from '../../shared/context';
import { openDocumentAt } from '../../shared/vscode/documents';
import { detailsOf, scriptOf } from '../operations';
import type { Target } from '../targets';
import { textOrReason } from './restored';

const SCHEME = 'hpc-job';
const MAX_WAIT_FOR_TEXT_MS = 15_000;

/** All that is needed to fill a tab after a reload. */
interface Address {
  readonly cluster: string;
  readonly jobId: string;
  readonly part?: string;
}

export function jobUri(scheme: string, address: Address, name: string, suffix: string): vscode.Uri {
  const title = oneLine(name).replace(/[/\\]/g, '-').slice(0, 40);
  const query = new URLSearchParams({ ...address }).toString();
  return vscode.Uri.from({ scheme, path: `/${title}-${address.jobId}${suffix}`, query });
}

export function addressOf(uri: vscode.Uri): Address {
  const { cluster = '', jobId = '', part } = Object.fromEntries(new URLSearchParams(uri.query));
  return { cluster, jobId, part };
}

/** The editor applies new text in its own time, and a caller expects to find it there. */
export function showNewText(
  uri: vscode.Uri,
  text: string,
  changes: vscode.EventEmitter<vscode.Uri>,
): Promise<void> {
  const document = openDocumentAt(uri);
  if (!document || document.getText() === text) return Promise.resolve();
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const timer = setTimeout(done, MAX_WAIT_FOR_TEXT_MS);
    const listener = vscode.workspace.onDidChangeTextDocument((event) => {
      if (event.document === document) done();
    });
    changes.fire(uri);
  });
}

const PARTS = {
  script: { read: scriptOf, suffix: '.sh' },
  details: { read: detailsOf, suffix: '.txt' },
};

/** A job's script and its full details, as read-only documents. */
export class JobDocuments implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly fetched = new Map<string, string>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;
  private readonly registration = vscode.workspace.registerTextDocumentContentProvider(
    SCHEME,
    this,
  );

  constructor(private readonly context: RunContext & Pick<Context, 'clusters'>) {}

  async open({ cluster, id, name }: Target, part: keyof typeof PARTS): Promise<void> {
    const { read, suffix } = PARTS[part];
    const text = await read(this.context, cluster, id);
    const uri = jobUri(SCHEME, { cluster: cluster.config.name, jobId: id, part }, name, suffix);
    this.fetched.set(uri.toString(), text);
    await showNewText(uri, text, this.changes);
    await vscode.window.showTextDocument(uri, { preview: false });
    this.fetched.delete(uri.toString());
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { cluster, jobId, part } = addressOf(uri);
    const { read } = part === 'script' ? PARTS.script : PARTS.details;
    const { context } = this;
    return (
      this.fetched.get(uri.toString()) ??
      textOrReason(
        context.clusters,
        cluster,
        (found) => read(context, found, jobId),
        () => this.changes.fire(uri),
      )
    );
  }

  dispose(): void {
    this.registration.dispose();
    this.changes.dispose();
  }
}
