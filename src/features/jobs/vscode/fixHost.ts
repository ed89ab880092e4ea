import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { rangeOf } from '../../editing/vscode/documents';
import { planSubmitters } from '../../runs/vscode/resubmit';
import { statOf } from '../../shared/vscode/documents';
import { showingErrors } from '../../shared/vscode/messages';
import { remoteUri } from '../../shared/vscode/uris';
import { localFileOf } from '../../submit/vscode/places';
import type { EditableScript, FixHost } from '../diagnosis/applyFix';
import type { JobServices } from './services';

/** The editor's part in a fix. */
export function fixHost(services: JobServices, cluster: Cluster): FixHost {
  return {
    async open(originUri, path) {
      const origin = originUri === undefined ? undefined : vscode.Uri.parse(originUri);
      const candidates = [
        origin,
        path === undefined ? undefined : await localFileOf(services.workbench, cluster, path),
        path === undefined ? undefined : remoteUri(cluster.config.name, path),
      ];
      for (const uri of candidates) {
        if (uri && (await statOf(uri)))
          return scriptIn(await vscode.workspace.openTextDocument(uri), origin);
      }
      return undefined;
    },
    openUntitled: async (content) =>
      scriptIn(await vscode.workspace.openTextDocument({ language: 'shellscript', content })),
    ...planSubmitters(services),
    showingErrors: (work) => showingErrors(services, work),
  };
}

function scriptIn(document: vscode.TextDocument, origin?: vscode.Uri): EditableScript {
  const { uri } = document;
  let editor: vscode.TextEditor | undefined;
  return {
    path: uri.path,
    isOrigin: origin?.toString() === uri.toString(),
    isShell: document.languageId === 'shellscript',
    text: () => document.getText(),
    async show() {
      editor = await vscode.window.showTextDocument(document, { preview: false });
    },
    async edit(edits) {
      const edit = new vscode.WorkspaceEdit();
      for (const each of edits) edit.replace(uri, rangeOf(document, each), each.text);
      if (!(await vscode.workspace.applyEdit(edit))) {
        throw new HpcError('local-file', `Can't edit ${posix.basename(uri.path)}.`, {
          nextStep: 'Check that it is writable.',
        });
      }
      if (!editor) return;
      const [{ start, text }] = edits;
      const { range } = document.lineAt(document.positionAt(start + text.trimEnd().length).line);
      editor.selection = new vscode.Selection(range.start, range.end);
      editor.revealRange(range);
    },
  };
}
