import * as vscode from 'vscode';
import type { Cluster } from '../../../cluster/cluster';
import { lint, MAX_FILE_SIZE } from '../../../languages';
import type { Finding, Fix, Severity } from '../../../languages/findings';
import { provenFix } from '../../../languages/fixes';
import type { Context, Encoding, Language, Source } from '../../../languages/language';
import { markRefusal } from '../../../languages/sbatch/refusal';
import type { PathState } from '../../../remote/remotePaths';
import { lookUpPaths } from '../operations';
import {
  adopt,
  folderWithAtRoot,
  forgetAdoption,
  languageIn,
  rangeOf,
  savedEncoding,
} from './documents';
import type { Target } from '../target';

const TYPING_PAUSE_MS = 250;
/** The Problems view shows no more of one file. */
const MAX_SHOWN = 1000;
/** Each checks the whole text, and a selection may hold any number of findings. */
const MAX_TRIALS = 20;
const MAX_PATHS = 200;
/** With auto save on, a file is saved at every pause in typing. */
const PATHS_FRESH_MS = 30_000;

const SEVERITIES: Readonly<Record<Severity, vscode.DiagnosticSeverity>> = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  info: vscode.DiagnosticSeverity.Information,
  hint: vscode.DiagnosticSeverity.Hint,
};

/** What is learnt when a document is opened or saved, and never while it is typed in. */
interface Surroundings {
  encoding: Encoding;
  looked?: { cluster: Cluster; at: number; paths: ReadonlyMap<string, PathState> };
}

/** What sbatch said against a text. */
interface Refusal {
  readonly cluster: Cluster;
  readonly text: string;
  readonly said: string;
}

export class Diagnostics implements vscode.Disposable {
  private readonly collection = vscode.languages.createDiagnosticCollection('hpc');
  private readonly surroundings = new WeakMap<vscode.TextDocument, Surroundings>();
  private readonly refusals = new WeakMap<vscode.TextDocument, Refusal | undefined>();
  private readonly timers = new Map<vscode.TextDocument, NodeJS.Timeout>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly target: Target) {
    const { workspace } = vscode;
    const reviewAll = (): void => workspace.textDocuments.forEach((open) => this.later(open, true));
    this.subscriptions = vscode.Disposable.from(
      this.collection,
      workspace.onDidOpenTextDocument((document) => void this.review(document)),
      workspace.onDidSaveTextDocument((document) => void this.review(document)),
      workspace.onDidChangeTextDocument(({ document }) => this.later(document, false)),
      workspace.onDidCloseTextDocument((document) => this.forget(document)),
      workspace.onDidGrantWorkspaceTrust(reviewAll),
      workspace.onDidChangeWorkspaceFolders(reviewAll),
      target.onDidChange(reviewAll),
    );
    reviewAll();
  }

  /** For the document as it is now. */
  findingsIn(document: vscode.TextDocument): Finding[] {
    const subject = this.subjectOf(document);
    if (!subject) return [];
    const findings = lint(...subject).slice(0, MAX_SHOWN);
    const refusal = this.refusals.get(document);
    if (!refusal || refusal.cluster !== this.target.cluster) return findings;
    const { text, said } = refusal;
    return text === document.getText()
      ? [...findings, markRefusal(text, said, findings)]
      : findings;
  }

  /** The findings in a range that have a fix, which a trial has shown to work. */
  fixesIn(document: vscode.TextDocument, range: vscode.Range): (Finding & { fix: Fix })[] {
    const subject = this.subjectOf(document);
    if (!subject) return [];
    const findings = lint(...subject);
    return findings
      .filter(({ fix, span }) => fix && rangeOf(document, span).intersection(range))
      .slice(0, MAX_TRIALS)
      .flatMap((finding) => {
        const fix = provenFix(...subject, findings, finding);
        return fix ? { ...finding, fix } : [];
      });
  }

  /** It is shown for as long as the text and the cluster are those that were checked. */
  noteRefusal(document: vscode.TextDocument, refusal: Refusal | undefined): void {
    this.refusals.set(document, refusal);
    this.publish(document);
  }

  /** Publishes what the text shows at once, and again when the disk and the cluster have answered. */
  async review(document: vscode.TextDocument, maxAgeMs = PATHS_FRESH_MS): Promise<void> {
    const known = this.surroundings.get(document) ?? { encoding: 'utf-8' };
    const language = this.publish(document);
    if (!language || document.getText().length > MAX_FILE_SIZE) return;
    this.surroundings.set(document, known);
    known.encoding = await savedEncoding(document);
    this.publish(document);

    const cluster = this.target.browsable;
    const paths = cluster && language.remotePaths?.(document.getText()).slice(0, MAX_PATHS);
    if (!cluster || !paths?.length) return;
    const { looked } = known;
    const isFresh = looked?.cluster === cluster && Date.now() - looked.at < maxAgeMs;
    if (isFresh && paths.every((path) => looked.paths.has(path))) return;
    // The cluster has logged any failure, and paths with no answer raise nothing.
    const states = await lookUpPaths(cluster, paths).catch(() => undefined);
    known.looked = states && { cluster, at: Date.now(), paths: states };
    this.publish(document);
  }

  dispose(): void {
    this.timers.forEach((timer) => clearTimeout(timer));
    this.subscriptions.dispose();
  }

  private subjectOf(document: vscode.TextDocument): [Language, Source, Context] | undefined {
    const language = languageIn(document);
    const text = language ? document.getText() : '';
    // A file that was only just created has no mistakes yet.
    if (!language || text.trim() === '') return undefined;
    const { encoding = 'utf-8', looked } = this.surroundings.get(document) ?? {};
    const paths = looked?.cluster === this.target.cluster ? looked?.paths : undefined;
    const isOutsideRoot = !folderWithAtRoot(document.uri);
    return [language, { text, encoding }, { ...this.target.context, paths, isOutsideRoot }];
  }

  private later(document: vscode.TextDocument, isThorough: boolean): void {
    if (!isCheckable(document)) return;
    clearTimeout(this.timers.get(document));
    const run = (): void => {
      this.timers.delete(document);
      // A document that changes and stays clean was changed on the disk.
      const isNew = !document.isDirty || !this.surroundings.has(document);
      if (isThorough || isNew) void this.review(document);
      else this.publish(document);
    };
    this.timers.set(document, setTimeout(run, TYPING_PAUSE_MS));
  }

  private publish(document: vscode.TextDocument): Language | undefined {
    if (document.isClosed || !isCheckable(document)) return undefined;
    const language = languageIn(document);
    if (!language) {
      if (this.collection.has(document.uri)) this.collection.delete(document.uri);
      return undefined;
    }
    const findings = this.findingsIn(document);
    this.collection.set(
      document.uri,
      findings.map((finding) => toDiagnostic(document, finding)),
    );
    adopt(document, language);
    return language;
  }

  private forget(document: vscode.TextDocument): void {
    clearTimeout(this.timers.get(document));
    this.timers.delete(document);
    this.collection.delete(document.uri);
    forgetAdoption(document);
  }
}

/** The old side of a diff can't be corrected, and an output channel is no file. */
function isCheckable({ uri: { scheme } }: vscode.TextDocument): boolean {
  return scheme !== 'output' && vscode.workspace.fs.isWritableFileSystem(scheme) !== false;
}

export function toDiagnostic(document: vscode.TextDocument, finding: Finding): vscode.Diagnostic {
  const { span, message, severity, code } = finding;
  const diagnostic = new vscode.Diagnostic(rangeOf(document, span), message, SEVERITIES[severity]);
  return Object.assign(diagnostic, { code, source: 'hpc' });
}
