import * as vscode from 'vscode';
import type { Cluster } from '../../../cluster/cluster';
import type { RunContext } from '../../runs/context';
import { notify } from '../../shared/vscode/messages';
import { plainText } from '../../shared/vscode/plainText';
import type { WorkspaceContext } from '../../submit/vscode/places';
import type { Part } from '../logs/excerpt';
import { readLog, type JobLog, type Stream } from '../logs/jobLog';
import { nameOf } from '../workflows';
import { addressOf, jobUri, showNewText } from './documents';
import { LogLinks } from './logLinks';
import { isConnected, textOrReason } from './restored';

const SCHEME = 'hpc-log';
/** A log that has been quiet is looked at less often. This reads a file, and asks Slurm nothing. */
const QUICKEST_MS = 1000;
const SLOWEST_MS = 5000;

interface OpenLog {
  readonly uri: vscode.Uri;
  readonly log: JobLog;
  text: string;
  changedAt: number;
  dueAt: number;
  /** Whether it came back with the window, and has yet to be shown at its end. */
  isRestored?: boolean;
}

/** Jobs' logs as read-only documents, which follow their files while they are in sight. */
export class LogDocuments
  implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider, vscode.Disposable
{
  private readonly logs = new Map<string, OpenLog>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;
  private readonly lensChanges = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.lensChanges.event;
  private readonly subscriptions: vscode.Disposable;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly context: RunContext & WorkspaceContext) {
    const links = new LogLinks(context, (uri) => this.logs.get(uri.toString())?.log);
    this.subscriptions = vscode.Disposable.from(
      this.changes,
      this.lensChanges,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this),
      vscode.languages.registerDocumentLinkProvider({ scheme: SCHEME }, links),
      vscode.workspace.onDidCloseTextDocument((document) => {
        // A change of language closes a document too, for a moment.
        if (document.isClosed) this.logs.delete(document.uri.toString());
      }),
      vscode.window.onDidChangeVisibleTextEditors((editors) => {
        // The editor scrolls to where the log was left, which would hide why it has no text.
        for (const editor of editors) {
          const { uri } = editor.document;
          if (uri.scheme === SCHEME && !this.logs.has(uri.toString()))
            editor.revealRange(new vscode.Range(0, 0, 0, 0), vscode.TextEditorRevealType.InCenter);
        }
        this.followVisible();
      }),
    );
  }

  async open(cluster: Cluster, jobId: string, stream: Stream = 'stdout'): Promise<void> {
    await cluster.connect();
    const log = await readLog(this.context, cluster, jobId, stream);
    const isApart = stream === 'stderr' && log.job.errorPattern !== undefined;
    const address = { cluster: cluster.config.name, jobId, ...(isApart && { part: stream }) };
    const uri = jobUri(SCHEME, address, nameOf(log.job), isApart ? '.err.log' : '.log');
    await this.publish(this.keep(uri, log));
    goToEnd(await vscode.window.showTextDocument(uri, { preview: false }));
  }

  /** Brings another part of a large log into its editor. */
  async show(uri: vscode.Uri, part: Part): Promise<void> {
    const open = this.logs.get(uri.toString());
    if (!open) return;
    const anchor = part === 'earlier' ? linesAt(open.text, 1) : linesAt(open.text, -8);
    await open.log.cluster.connect();
    await open.log.show(part);
    const editor = await vscode.window.showTextDocument(uri, { preview: false });
    await this.publish(open);
    if (part === 'end') {
      goToEnd(editor);
      return;
    }
    // The reader goes on from where the text used to stop.
    const offset = part === 'start' ? 0 : Math.max(0, open.text.lastIndexOf(anchor));
    const position = editor.document.positionAt(offset);
    editor.selection = new vscode.Selection(position, position);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenter);
  }

  /** Brings a log from the node that keeps it. */
  async fetch(uri: vscode.Uri, signal?: AbortSignal): Promise<void> {
    const open = this.logs.get(uri.toString());
    if (!open) return;
    const movedTo = await open.log.fetch(signal);
    await this.publish(open);
    if (movedTo) notify('Information', `An earlier log of that name is now ${movedTo}.`);
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const open = this.logs.get(uri.toString());
    if (open) return open.text;
    // A tab that came back after a reload has no text yet.
    const { cluster, jobId, part } = addressOf(uri);
    const stream = part === 'stderr' ? part : 'stdout';
    const read = async (found: Cluster): Promise<string> => {
      const log = await readLog(this.context, found, jobId, stream);
      const kept = this.logs.get(uri.toString()) ?? this.keep(uri, log);
      kept.isRestored = true;
      this.followVisible();
      return kept.text;
    };
    return textOrReason(this.context.clusters, cluster, read, () => this.changes.fire(uri));
  }

  provideCodeLenses({ uri, lineCount }: vscode.TextDocument): vscode.CodeLens[] {
    const { cluster } = addressOf(uri);
    if (!this.logs.has(uri.toString()) && !isConnected(this.context.clusters, cluster)) {
      const title = plainText(`Connect to ${cluster}`);
      const command = { title, command: 'hpc.connect', arguments: [{ cluster }] };
      return [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command)];
    }
    const { excerpt, keeper } = this.logs.get(uri.toString())?.log ?? {};
    const lens = (line: number, title: string, part: Part): vscode.CodeLens =>
      new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
        title,
        command: 'hpc.showLogPart',
        arguments: [uri, part],
      });
    const last = lineCount - 1;
    // Above the note that ends the text.
    const fetching = (node: string): vscode.CodeLens =>
      new vscode.CodeLens(new vscode.Range(last - 1, 0, last - 1, 0), {
        title: plainText(`Fetch from ${node}`),
        tooltip: 'Copies the log to the login node, with ssh or else with a brief job',
        command: 'hpc.menu.fetchLog',
        arguments: [uri],
      });
    return [
      keeper === undefined || last < 1 ? [] : [fetching(keeper)],
      excerpt?.hasEarlier ? [lens(0, 'Show Earlier', 'earlier'), lens(0, 'Start', 'start')] : [],
      excerpt?.isAtEnd === false
        ? [lens(last, 'Show Later', 'later'), lens(last, 'End', 'end')]
        : [],
    ].flat();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.logs.clear();
    this.subscriptions.dispose();
  }

  private keep(uri: vscode.Uri, log: JobLog): OpenLog {
    const now = Date.now();
    const open = { uri, log, text: log.text, changedAt: now, dueAt: now + QUICKEST_MS };
    this.logs.set(uri.toString(), open);
    return open;
  }

  private publish(open: OpenLog): Promise<void> {
    open.text = open.log.text;
    return showNewText(open.uri, open.text, this.changes);
  }

  private followVisible(): void {
    clearTimeout(this.timer);
    const visible = vscode.window.visibleTextEditors.flatMap(
      ({ document }) => this.logs.get(document.uri.toString()) ?? [],
    );
    for (const open of visible) {
      if (open.isRestored) showRestored(open);
      const { mayGrow, cluster } = open.log;
      const isDue = mayGrow && open.dueAt <= Date.now();
      if (isDue && cluster.connection.state.status === 'connected') void this.follow(open);
    }
    if (visible.length > 0) this.timer = setTimeout(() => this.followVisible(), QUICKEST_MS / 2);
  }

  private async follow(open: OpenLog): Promise<void> {
    open.dueAt = Infinity;
    const startedAt = Date.now();
    await this.context.quietly(open.log.follow());
    if (open.log.text !== open.text && this.logs.get(open.uri.toString()) === open) {
      open.changedAt = Date.now();
      // Someone who has scrolled up is left where they are.
      const atEnd = vscode.window.visibleTextEditors.filter(
        ({ document, visibleRanges }) =>
          document.uri.toString() === open.uri.toString() &&
          (visibleRanges.at(-1)?.end.line ?? 0) >= document.lineCount - 2,
      );
      await this.publish(open);
      atEnd.forEach(revealEnd);
    }
    // A job may end with no change to the text. This is said at each look, since an editor that
    // loses the focus drops its plan to ask for new links.
    if (open.log.keeper !== undefined) this.lensChanges.fire();
    const quietMs = Date.now() - open.changedAt;
    // The editor replaces a large text whole, and must not be kept at it.
    const restMs = 3 * (Date.now() - startedAt);
    open.dueAt = Date.now() + Math.min(QUICKEST_MS + quietMs / 10 + restMs, SLOWEST_MS);
  }
}

function showRestored(open: OpenLog): void {
  for (const editor of vscode.window.visibleTextEditors) {
    const { document } = editor;
    if (document.uri.toString() !== open.uri.toString() || document.getText() !== open.text)
      continue;
    open.isRestored = false;
    goToEnd(editor);
  }
}

function revealEnd(editor: vscode.TextEditor): void {
  const lastLine = editor.document.lineCount - 1;
  editor.revealRange(new vscode.Range(lastLine, 0, lastLine, 0));
}

/** Takes the cursor along, or an arrow key would jump back to where it was. */
function goToEnd(editor: vscode.TextEditor): void {
  const { start } = editor.document.lineAt(editor.document.lineCount - 1).range;
  editor.selection = new vscode.Selection(start, start);
  revealEnd(editor);
}

/** A few lines by which a place can be found again. A negative `first` counts from the end. */
function linesAt(text: string, first: number): string {
  const stretch = first < 0 ? text.slice(-4096) : text.slice(0, 4096);
  return stretch.split('\n').slice(first).slice(0, 4).join('\n');
}
