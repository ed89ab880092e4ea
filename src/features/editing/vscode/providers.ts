import * as vscode from 'vscode';
import { MAX_FILE_SIZE } from '../../../languages';
import type { Language, OutlineItem } from '../../../languages/language';
import { snippetsAt } from '../../../languages/sbatch/snippets';
import type { Sites } from '../../../sites/sites';
import { plainText } from '../../shared/vscode/plainText';
import { FolderListings } from '../folderListings';
import { CANDIDATES } from './candidates';
import { toItem } from './completionItem';
import { languageIn, rangeOf } from './documents';
import { runLenses } from './runLenses';
import { registerStarters } from './starters';
import type { Target } from '../target';

const TRIGGERS = ['-', '=', ',', '%', '/', '"', '[', '{', '$', ':', '+', ' '];

const SCRIPTS: vscode.DocumentSelector = ['shellscript', { pattern: '**/*.{sbatch,slurm}' }];

/** Answers for a document of ours, and with nothing for any other. */
function answer<T>(
  document: vscode.TextDocument,
  ask: (language: Language, text: string) => T,
): T | undefined {
  const language = languageIn(document);
  const text = language ? document.getText() : '';
  return language && text.length <= MAX_FILE_SIZE ? ask(language, text) : undefined;
}

export function registerProviders(target: Target, sites: Sites): vscode.Disposable {
  const { languages } = vscode;
  const lensChanges = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
    lensChanges,
    target.onDidChange(() => lensChanges.fire()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => lensChanges.fire()),
    languages.registerCompletionItemProvider(CANDIDATES, completionProvider(target), ...TRIGGERS),
    languages.registerCompletionItemProvider(SCRIPTS, snippetProvider(target, sites), '-'),
    ...registerStarters(target, lensChanges.event),
    languages.registerHoverProvider(CANDIDATES, { provideHover }),
    languages.registerInlayHintsProvider(CANDIDATES, { provideInlayHints }),
    languages.registerDocumentSymbolProvider(
      CANDIDATES,
      { provideDocumentSymbols },
      { label: 'HPC' },
    ),
    languages.registerCodeLensProvider(CANDIDATES, {
      onDidChangeCodeLenses: lensChanges.event,
      provideCodeLenses: (document) =>
        answer(document, (language) => lenses(document, language, target)),
    }),
  );
}

function completionProvider(target: Target): vscode.CompletionItemProvider {
  const listings = new FolderListings();
  return {
    provideCompletionItems: (document, position, _token, { triggerCharacter }) =>
      answer(document, async (language, text) => {
        const offset = document.offsetAt(position);
        const cluster = target.browsable;
        const folder = cluster && language.remoteFolderAt?.(text, offset);
        const folderEntries = cluster && folder ? await listings.list(cluster, folder) : [];
        return (
          language
            .complete(text, offset, { ...target.context, folderEntries })
            // A space also comes before a comment, where a list of every option is in the way.
            .filter(({ kind }) => triggerCharacter !== ' ' || kind === 'value')
            .map((completion) => toItem(document, completion))
        );
      }),
  };
}

function snippetProvider(target: Target, sites: Sites): vscode.CompletionItemProvider {
  return {
    provideCompletionItems(document, position) {
      const { site = sites.get(), cluster } = target.context;
      const detail = target.cluster && `for ${target.cluster.config.name}`;
      return snippetsAt(document.getText(), document.offsetAt(position), site, cluster?.facts).map(
        (snippet) => toItem(document, { ...snippet, detail }),
      );
    },
  };
}

function provideHover(
  document: vscode.TextDocument,
  position: vscode.Position,
): vscode.Hover | undefined {
  const hover = answer(document, (language, text) =>
    language.hover(text, document.offsetAt(position)),
  );
  if (!hover) return undefined;
  const markdown = new vscode.MarkdownString().appendCodeblock(hover.title, 'plaintext');
  // Not appendText, whose spaces never wrap.
  markdown.appendMarkdown(hover.paragraphs.map(escapeMarkdown).join('\n\n'));
  return new vscode.Hover(markdown, rangeOf(document, hover.span));
}

function escapeMarkdown(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, '\\$&');
}

function provideInlayHints(
  document: vscode.TextDocument,
  range: vscode.Range,
): vscode.InlayHint[] | undefined {
  return answer(document, (language, text) => language.hints?.(text, document.uri.path))
    ?.map(({ offset, text }) => {
      const hint = new vscode.InlayHint(document.positionAt(offset), `= ${text}`);
      return Object.assign(hint, { paddingLeft: true });
    })
    .filter(({ position }) => range.contains(position));
}

function provideDocumentSymbols(
  document: vscode.TextDocument,
): vscode.DocumentSymbol[] | undefined {
  const toSymbol = ({ name, detail, span, children }: OutlineItem): vscode.DocumentSymbol => {
    const range = rangeOf(document, span);
    const kind = children ? vscode.SymbolKind.Module : vscode.SymbolKind.Property;
    const start = new vscode.Range(range.start, range.start);
    // The editor refuses a symbol with no name, and one that is being typed may have none.
    const symbol = new vscode.DocumentSymbol(name.trim() || '…', detail, kind, range, start);
    return Object.assign(symbol, { children: children?.map(toSymbol) ?? [] });
  };
  return answer(document, (language, text) => language.outline(text).map(toSymbol));
}

function lenses(
  document: vscode.TextDocument,
  { id }: Language,
  { cluster }: Target,
): vscode.CodeLens[] {
  if (id === 'hpc-toml') return runLenses(document);
  // A blank file gets a template's link instead.
  if (id !== 'sbatch' && document.getText().trim() === '') return [];
  const { uri } = document;
  // A run's preview needs the folder that its launch makes.
  if (uri.scheme === 'hpc-run') return [];
  const submit = { title: 'Submit', command: 'hpc.menu.submit', arguments: [uri] };
  const install = { title: 'Install', command: 'hpc.installEdf', arguments: [uri] };
  const build = { title: 'Build', command: 'hpc.buildImage', arguments: [uri] };
  const check = {
    title: 'Check on Cluster',
    command: 'hpc.checkOnCluster',
    arguments: [uri],
  };
  const choose = {
    title: `Cluster: ${plainText(cluster?.config.name ?? 'none')}`,
    tooltip: 'Choose the cluster that names and limits are checked against',
    command: 'hpc.chooseTargetCluster',
  };
  const commands = {
    sbatch: [submit, check, choose],
    edf: [install, check, choose],
    apptainer: [build],
  };
  return commands[id].map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
}
