import * as vscode from 'vscode';
import type { Fix } from '../../../languages/findings';
import { SCHEMAS } from '../../../languages/schemas';
import { plainText } from '../../shared/vscode/plainText';
import { CANDIDATES } from './candidates';
import { toDiagnostic, type Diagnostics } from './diagnostics';
import { languageIn, rangeOf } from './documents';

const SCHEMA_FILE = 'edf.schema.json';
const LINK_SCHEMA = vscode.CodeActionKind.Source.append('linkEdfSchema');

export function registerCodeActions(diagnostics: Diagnostics): vscode.Disposable {
  const provider: vscode.CodeActionProvider = {
    provideCodeActions(document, range, { only, diagnostics: shown }) {
      if (only?.intersects(LINK_SCHEMA)) return linkSchema(document);
      // This is asked whenever the cursor moves, and mostly where there is nothing to fix.
      if (!shown.some(({ source }) => source === 'hpc')) return [];
      return diagnostics.fixesIn(document, range).map((finding) => {
        const action = quickFix(document, finding.fix);
        action.diagnostics = [toDiagnostic(document, finding)];
        return action;
      });
    },
  };
  return vscode.languages.registerCodeActionsProvider(CANDIDATES, provider, {
    providedCodeActionKinds: [vscode.CodeActionKind.QuickFix, LINK_SCHEMA],
  });
}

function quickFix(document: vscode.TextDocument, fix: Fix): vscode.CodeAction {
  const action = new vscode.CodeAction(plainText(fix.title), vscode.CodeActionKind.QuickFix);
  action.isPreferred = true;
  if ('change' in fix && fix.change === 'encoding') {
    action.command = { title: fix.title, command: 'workbench.action.editor.changeEncoding' };
    return action;
  }
  const edits =
    'edits' in fix
      ? fix.edits.map((edit) => vscode.TextEdit.replace(rangeOf(document, edit), edit.text))
      : [vscode.TextEdit.setEndOfLine(vscode.EndOfLine.LF)];
  action.edit = new vscode.WorkspaceEdit();
  action.edit.set(document.uri, edits);
  return action;
}

/**
 * Even Better TOML and Tombi take a schema from a manifest only by its web address. Both follow
 * a #:schema comment to a file, and a copy beside the EDF works for everyone who shares it.
 */
function linkSchema(document: vscode.TextDocument): vscode.CodeAction[] {
  const isLinked = /^#:schema /m.test(document.getText());
  if (languageIn(document)?.id !== 'edf' || document.isUntitled || isLinked) return [];
  const action = new vscode.CodeAction('Link the EDF Schema for TOML Tools', LINK_SCHEMA);
  const contents = Buffer.from(`${JSON.stringify(SCHEMAS.edf(), undefined, 2)}\n`);
  const schema = vscode.Uri.joinPath(document.uri, '..', SCHEMA_FILE);
  action.edit = new vscode.WorkspaceEdit();
  action.edit.createFile(schema, { contents, ignoreIfExists: true });
  action.edit.insert(document.uri, new vscode.Position(0, 0), `#:schema ./${SCHEMA_FILE}\n`);
  return [action];
}
