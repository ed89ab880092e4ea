// A window on the cluster saves files by itself, and no extension can refuse a save or hold it up
// for long. So the question about a job's code comes with the first change to a file.
import * as vscode from 'vscode';
import { hasKind } from '../../../base/errors';
import { hostOfAuthority } from '../../attach/windows';
import type { Context } from '../../shared/context';
import type { Dialogs } from '../../shared/dialogs';
import { dialogs } from '../../shared/vscode/dialogs';
import { placeOnCluster } from '../../submit/vscode/places';
import type { RunContext } from '../context';
import { confirmIfLiveCode } from '../liveCode';

type EditContext = RunContext & Pick<Context, 'clusters'>;

export function askBeforeLiveEdits(context: EditContext): vscode.Disposable {
  /** What each file held when it was last seen with no unsaved changes, and before that change. */
  const texts = new WeakMap<vscode.TextDocument, { now: string; before?: string }>();
  const asking = new WeakSet<vscode.TextDocument>();

  function note(document: vscode.TextDocument, hasChanged = false): void {
    const { scheme, authority } = document.uri;
    const isOnCluster =
      scheme === 'file'
        ? context.clusters.all.some(({ config }) => config.transport === 'local')
        : hostOfAuthority(authority) !== undefined &&
          vscode.workspace.fs.isWritableFileSystem(scheme);
    if (!isOnCluster || document.isDirty) return;
    const before = hasChanged ? texts.get(document)?.now : undefined;
    texts.set(document, { now: document.getText(), before });
  }

  /** A change that is taken back leaves the file unsaved, and the next one is asked about again. */
  async function guard(document: vscode.TextDocument, before: string): Promise<void> {
    asking.add(document);
    try {
      await ask(context, document, before);
      const text = texts.get(document);
      if (text) text.before = undefined;
    } catch (error) {
      if (!hasKind(error, 'cancelled')) throw error;
    } finally {
      asking.delete(document);
    }
  }

  for (const document of vscode.workspace.textDocuments) note(document);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument((document) => note(document)),
    // The editor tells of a file's first change, and only then that it has unsaved ones. Those that
    // it brings back after a reload come with no such change, and are never taken back.
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      note(document, contentChanges.length > 0);
      const before = texts.get(document)?.before;
      if (!document.isDirty || before === undefined || asking.has(document)) return;
      if (document.getText() !== before) void context.quietly(guard(document, before));
    }),
  );
}

async function ask(
  context: EditContext,
  document: vscode.TextDocument,
  before: string,
): Promise<void> {
  const place = await placeOnCluster(context, document.uri);
  if (!place) return;
  const confirm: Dialogs['confirm'] = async (question, detail, ...choices) => {
    // Auto save would write the change while the question is open.
    const changed = document.getText();
    await replaceText(document, before);
    const more = 'Otherwise your change is taken back.';
    const answer = await dialogs.confirm(question, `${detail} ${more}`, ...choices);
    if (answer) await replaceText(document, changed);
    return answer;
  };
  await confirmIfLiveCode(context, place.cluster, [place.path], { confirm });
}

/** The editor narrows this to what differs, so the cursor stays. */
async function replaceText(document: vscode.TextDocument, text: string): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), text);
  await vscode.workspace.applyEdit(edit);
}
