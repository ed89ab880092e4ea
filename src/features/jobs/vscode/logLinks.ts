import { posix } from 'node:path';
import * as vscode from 'vscode';
import { eachInSlices } from '../../../base/slices';
import { statOf } from '../../shared/vscode/documents';
import { remoteUri } from '../../shared/vscode/uris';
import { localFileOf, type WorkspaceContext } from '../../submit/vscode/places';
import type { JobLog } from '../logs/jobLog';
import { isBatchScript, locationsIn, type SourceLocation } from '../logs/locations';
import { recordOf } from '../origins';

const MAX_LINKS = 2000;
const MAX_FILES = 200;
const MAX_LINE_LENGTH = 2000;

/** Links from a traceback to the user's own files, or else to the cluster's. */
export class LogLinks implements vscode.DocumentLinkProvider {
  private readonly files = new WeakMap<JobLog, Map<string, Promise<vscode.Uri | undefined>>>();

  constructor(
    private readonly context: WorkspaceContext,
    private readonly logAt: (uri: vscode.Uri) => JobLog | undefined,
  ) {}

  async provideDocumentLinks(document: vscode.TextDocument): Promise<vscode.DocumentLink[]> {
    const log = this.logAt(document.uri);
    if (!log) return [];
    const found: { row: number; place: SourceLocation }[] = [];
    // From the end, where the traceback that matters is.
    await eachInSlices(linesUpwards(document), ({ row, text }) => {
      if (found.length >= MAX_LINKS) return;
      for (const place of locationsIn(text.slice(0, MAX_LINE_LENGTH))) found.push({ row, place });
    });
    const links: vscode.DocumentLink[] = [];
    for (const { row, place } of found) {
      const file = await this.fileFor(log, place.path);
      const range = new vscode.Range(row, place.start, row, place.end);
      if (file)
        links.push(new vscode.DocumentLink(range, file.with({ fragment: `L${place.line}` })));
    }
    return links;
  }

  private async fileFor(log: JobLog, path: string): Promise<vscode.Uri | undefined> {
    const files = this.files.get(log) ?? new Map<string, Promise<vscode.Uri | undefined>>();
    this.files.set(log, files);
    if (!files.has(path) && files.size < MAX_FILES) files.set(path, this.lookUp(log, path));
    return files.get(path);
  }

  private async lookUp({ cluster, job }: JobLog, path: string): Promise<vscode.Uri | undefined> {
    if (isBatchScript(path)) {
      const uri = (await recordOf(this.context, cluster, job))?.origin?.uri;
      return uri === undefined ? undefined : vscode.Uri.parse(uri);
    }
    const local = await localFileOf(this.context, cluster, posix.resolve(job.workDir, path));
    if (local && (await statOf(local))) return local;
    // A relative one may be no path at all, as in "example.org:8080".
    return posix.isAbsolute(path) ? remoteUri(cluster.config.name, path) : undefined;
  }
}

function* linesUpwards(document: vscode.TextDocument): Generator<{ row: number; text: string }> {
  const lines = document.getText().split('\n');
  for (let row = lines.length - 1; row >= 0; row--) yield { row, text: lines[row] ?? '' };
}
