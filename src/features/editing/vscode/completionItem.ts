import * as vscode from 'vscode';
import type { Completion } from '../../../languages/language';
import { rangeOf } from './documents';

const ITEM_KINDS: Readonly<Record<Completion['kind'], vscode.CompletionItemKind>> = {
  key: vscode.CompletionItemKind.Property,
  value: vscode.CompletionItemKind.Value,
  section: vscode.CompletionItemKind.Module,
  file: vscode.CompletionItemKind.File,
  folder: vscode.CompletionItemKind.Folder,
  snippet: vscode.CompletionItemKind.Snippet,
};

export function toItem(
  document: vscode.TextDocument,
  completion: Completion,
): vscode.CompletionItem {
  const { label, kind, span, text = label, closing, detail, description, leadsOn } = completion;
  const item = new vscode.CompletionItem({ label, description: detail }, ITEM_KINDS[kind]);
  item.range = rangeOf(document, span);
  item.documentation = description;
  item.insertText = closing
    ? new vscode.SnippetString().appendText(text).appendTabstop(0).appendText(closing)
    : text;
  if (kind === 'snippet') item.insertText = new vscode.SnippetString(text);
  if (leadsOn) item.command = { title: 'Suggest', command: 'editor.action.triggerSuggest' };
  return item;
}
