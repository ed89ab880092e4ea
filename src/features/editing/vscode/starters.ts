// Help in an EDF or a definition file that has too little text yet to be known for one.
import * as vscode from 'vscode';
import { LANGUAGES } from '../../../languages';
import { lineAt } from '../../../languages/spans';
import { kindBegun, STARTERS, type StarterKind } from '../../../languages/starters';
import type { Target } from '../target';
import { CANDIDATES } from './candidates';
import { toItem } from './completionItem';
import { languageIn } from './documents';

const LINKS = {
  edf: { title: 'Start from an EDF Template', command: 'hpc.newEdf' },
  apptainer: { title: 'Start from an Apptainer Template', command: 'hpc.newDefinitionFile' },
};

export function registerStarters(
  target: Target,
  onDidChangeCodeLenses: vscode.Event<void>,
): vscode.Disposable[] {
  const kindOf = (document: vscode.TextDocument): StarterKind | undefined =>
    document.languageId === 'edf' || document.languageId === 'apptainer'
      ? document.languageId
      : kindBegun(document.uri.path, document.getText(), target.cluster?.site);
  return [
    vscode.languages.registerCodeLensProvider(CANDIDATES, {
      onDidChangeCodeLenses,
      provideCodeLenses(document) {
        const kind = kindOf(document);
        if (!kind || document.getText().trim() !== '') return [];
        const command = { ...LINKS[kind], arguments: [document.uri] };
        return [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command)];
      },
    }),
    vscode.languages.registerCompletionItemProvider(CANDIDATES, {
      provideCompletionItems(document, position) {
        const kind = kindOf(document);
        // In the language's own mode, the manifest gives the snippets.
        if (!kind || document.languageId === kind) return [];
        const [text, offset] = [document.getText(), document.offsetAt(position)];
        const span = lineAt(text, offset);
        if (span.text.startsWith('#')) return [];
        const words = languageIn(document) ? [] : LANGUAGES[kind].complete(text, offset, {});
        const snippets = STARTERS[kind].map(
          (starter) => ({ ...starter, label: starter.prefix, kind: 'snippet', span }) as const,
        );
        return [...words, ...snippets].map((completion) => toItem(document, completion));
      },
    }),
  ];
}
