import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Disposable } from '../../../base/emitter';
import { hasKind, HpcError, toHpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { awaitsLogin } from '../../../cluster/connection';
import type { Named } from '../../../remote/files/look';
import type { RunContext } from '../../runs/context';
import { confirmIfLiveCode } from '../../runs/liveCode';
import type { Context } from '../../shared/context';
import { dialogs } from '../../shared/vscode/dialogs';
import {
  hasUnsavedEdits,
  noteDeclinedSave,
  openDocumentAt,
  openFiles,
} from '../../shared/vscode/documents';
import { confirm, notify, runCommand } from '../../shared/vscode/messages';
import { nameOf, placeOf, remotePlace, toUriText } from '../../shared/vscode/uris';
import { confirmVital } from '../deleteQuestions';
import * as operations from '../operations';
import { SeenVersions, type UnsavedFiles } from '../seenVersions';
import { editorError, failedRenames, leavesTabUnexplained } from './editorErrors';
import { filesOnCluster } from './localFiles';
import { Reloads } from './reloads';

export interface FileContext extends RunContext, Pick<Context, 'clusters'> {}

const { Changed, Created, Deleted } = vscode.FileChangeType;
const { Directory, File, SymbolicLink, Unknown } = vscode.FileType;

type Attempt = 'read' | 'write' | 'rename' | 'other';
type Work<T> = (cluster: Cluster, path: string) => Promise<T>;

/** The files behind `hpc:` URIs. The editor also calls it by itself, so it never starts a prompt. */
export class RemoteFileSystem implements vscode.Disposable {
  private readonly versions = new SeenVersions();
  /** What could not be reached for want of a login, by cluster. */
  private readonly waiting = new Map<Cluster, Map<string, vscode.Uri>>();
  private readonly changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changes.event;
  private readonly reloads = new Reloads((uris) => this.announce(Changed, uris));
  private readonly following: Disposable;

  constructor(
    private readonly context: FileContext,
    private readonly unsaved: UnsavedFiles,
    private readonly showError: (error: HpcError) => void,
  ) {
    this.following = vscode.Disposable.from(
      this.reloads,
      context.clusters.onDidChange(() => this.retryWaiting()),
      vscode.workspace.onWillSaveTextDocument(({ document: { uri, isDirty } }) => {
        if (remotePlace(uri)) this.versions.noteSave(uri.toString(), isDirty);
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        // A save that the editor itself refuses writes nothing, and marks the file as edited.
        const file = document.uri.toString();
        if (document.isDirty) {
          this.versions.takeUnedited(file);
          void context.quietly(unsaved.note(file, this.versions.get(file)));
        }
        if (contentChanges.length === 0) return;
        this.versions.noteText(file, () => document.getText());
      }),
    );
  }

  stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    return this.at(uri, async (cluster, path) => {
      const entry = await operations.statFile(cluster, path);
      this.recallBase(uri);
      this.versions.noteStat(uri.toString(), entry);
      const { size, modifiedMs } = entry;
      const mtime = modifiedMs + this.reloads.extraMs(uri);
      return { type: fileTypeOf(entry), size, mtime, ctime: modifiedMs };
    });
  }

  readDirectory(uri: vscode.Uri): Promise<[string, vscode.FileType][]> {
    return this.at(uri, async (cluster, path) =>
      (await operations.listFolder(cluster, path)).map((entry) => [
        toUriText(entry.path),
        fileTypeOf(entry),
      ]),
    );
  }

  async createDirectory(uri: vscode.Uri): Promise<void> {
    await this.at(uri, operations.createFolder);
    this.announce(Created, [uri]);
  }

  readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return this.attempt('read', uri, async (cluster, path) => {
      const { content, version } = await operations.readContent(cluster, path);
      const file = uri.toString();
      // Unsaved edits go back to an older version, whoever reads the file now.
      if (!hasUnsavedEdits(uri))
        this.versions[openDocumentAt(uri) ? 'noteReading' : 'note'](file, version);
      return content;
    });
  }

  async writeFile(
    uri: vscode.Uri,
    content: Uint8Array,
    { create, overwrite }: { readonly create: boolean; readonly overwrite: boolean },
  ): Promise<void> {
    const file = uri.toString();
    const isEdited = hasUnsavedEdits(uri);
    this.recallBase(uri);
    const unedited = this.versions.takeUnedited(file);
    const expected = unedited ?? (isOpen(uri) ? this.versions.expected(file, isEdited) : undefined);
    const existed = await this.attempt('write', uri, async (cluster, path) => {
      const exists = await operations.fileExists(cluster, path);
      if (exists && !overwrite) throw vscode.FileSystemError.FileExists(uri);
      if (!exists && !create) throw vscode.FileSystemError.FileNotFound(uri);
      if (isEdited) {
        await confirmIfLiveCode(this.context, cluster, [path], dialogs).catch((error: unknown) => {
          noteDeclinedSave(uri);
          throw error;
        });
      }
      const version = await operations
        .saveContent(cluster, path, content, expected)
        .catch(async (error: unknown) => {
          if (!expected || !hasKind(error, 'file-changed')) throw error;
          // With no edits there is nothing to save, and the editor shows the change.
          if (unedited && !isEdited) return undefined;
          await confirmOverwrite(uri);
          return operations.saveContent(cluster, path, content);
        });
      if (version) this.versions.note(file, version);
      else {
        this.versions.doubt(file);
        this.reloads.reloadAfterSave(uri);
      }
      return exists;
    });
    this.announce(existed ? Changed : Created, [uri]);
  }

  /** The Explorer's Copy and Paste. Left to the editor, the copy would be open to all. */
  async copy(
    from: vscode.Uri,
    to: vscode.Uri,
    { overwrite }: { readonly overwrite: boolean },
  ): Promise<void> {
    await this.at(to, async (cluster, path) => {
      if (!overwrite && (await operations.fileExists(cluster, path))) {
        throw vscode.FileSystemError.FileExists(to);
      }
      const source = this.context.clusters.get(placeOf(from).cluster);
      const files = await filesOnCluster(source, from, posix.basename(path));
      await operations.copyFiles(cluster, files, path);
    }).finally(() => this.announce(Created, [to]));
  }

  async delete(uri: vscode.Uri, { recursive }: { readonly recursive: boolean }): Promise<void> {
    await this.at(uri, async (cluster, path) => {
      const realPath = await operations.locateFile(cluster, path);
      await confirmVital(dialogs, cluster, [realPath]);
      await operations.deleteFiles(cluster, [realPath], { recursive });
    });
    this.announce(Deleted, [uri]);
  }

  async rename(
    from: vscode.Uri,
    to: vscode.Uri,
    { overwrite }: { readonly overwrite: boolean },
  ): Promise<void> {
    await this.attempt('rename', from, async (cluster, path) => {
      if (to.authority !== from.authority) {
        throw new HpcError('bad-input', "A file can't be moved to another cluster.", {
          nextStep: 'Choose Copy to Another Cluster on its row in the Files view.',
        });
      }
      await operations.moveFile(cluster, { from: path, to: placeOf(to).path, overwrite });
    });
    this.announce(Deleted, [from]);
    this.announce(Created, [to]);
  }

  /** Those of one cluster, or of all that are connected. A picture has a tab and no document. */
  reloadOpenFiles(only?: Cluster): void {
    const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) =>
      tabs.map(({ input }) => input),
    );
    const open = [
      ...openFiles(),
      ...inputs.filter((input) => input instanceof vscode.TabInputCustom),
    ];
    const uris = open
      .map(({ uri }) => uri)
      .filter((uri) => {
        const place = remotePlace(uri);
        const cluster = place && this.context.clusters.find(place.cluster);
        const isMeant = only ? cluster === only : cluster?.connection.state.status === 'connected';
        return isMeant && !hasUnsavedEdits(uri);
      });
    this.reloads.reload(uris);
  }

  /** Tells editors and views of a change that we made. */
  announce(type: vscode.FileChangeType, uris: readonly vscode.Uri[]): void {
    this.changes.fire(uris.map((uri) => ({ type, uri })));
  }

  dispose(): void {
    this.following.dispose();
    this.changes.dispose();
  }

  private at<T>(uri: vscode.Uri, work: Work<T>): Promise<T> {
    return this.attempt('other', uri, work);
  }

  private async attempt<T>(what: Attempt, uri: vscode.Uri, work: Work<T>): Promise<T> {
    const place = placeOf(uri);
    try {
      return await work(this.context.clusters.get(place.cluster), place.path);
    } catch (cause) {
      if (cause instanceof vscode.FileSystemError) throw cause;
      const error = toHpcError(cause);
      const cluster = this.context.clusters.find(place.cluster);
      if (cluster && cluster.connection.state.status !== 'connected')
        this.wait(cluster, uri, error);
      if (what === 'rename') failedRenames.fire(error);
      if (what === 'read' && !awaitsLogin(error) && leavesTabUnexplained(uri, error))
        this.showError(error);
      throw editorError(error, what === 'read' || what === 'write');
    }
  }

  private wait(cluster: Cluster, uri: vscode.Uri, error: HpcError): void {
    const { name } = cluster.config;
    if (!this.waiting.has(cluster) && awaitsLogin(error)) {
      notify('Warning', `Log in to ${name} to reach ${nameOf(uri)}.`, {
        Connect: runCommand('hpc.connect', { cluster: name }),
      });
    }
    const uris = this.waiting.get(cluster) ?? new Map<string, vscode.Uri>();
    this.waiting.set(cluster, uris.set(uri.toString(), uri));
  }

  private recallBase(uri: vscode.Uri): void {
    const file = uri.toString();
    const base = !this.versions.get(file) && hasUnsavedEdits(uri) && this.unsaved.baseOf(file);
    if (base) this.versions.note(file, base);
  }

  private retryWaiting(): void {
    for (const [cluster, uris] of this.waiting) {
      if (cluster.connection.state.status !== 'connected') continue;
      this.waiting.delete(cluster);
      this.announce(Changed, [...uris.values()]);
      reopenEditors(uris);
    }
  }
}

function fileTypeOf({ type, isLink }: Named): vscode.FileType {
  // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- Its values are flags.
  return { file: File, folder: Directory, other: Unknown }[type] | (isLink ? SymbolicLink : 0);
}

/** An editor in sight that shows an error keeps it until it is opened again. */
function reopenEditors(uris: ReadonlyMap<string, vscode.Uri>): void {
  for (const { activeTab, viewColumn } of vscode.window.tabGroups.all) {
    const input = activeTab?.input;
    if (!(input instanceof vscode.TabInputText) || !uris.has(input.uri.toString())) continue;
    const options = { viewColumn, preserveFocus: true, preview: activeTab?.isPreview };
    void vscode.commands.executeCommand('vscode.open', input.uri, options);
  }
}

function isOpen(uri: vscode.Uri): boolean {
  return openFiles().some((open) => open.uri.toString() === uri.toString());
}

async function confirmOverwrite(uri: vscode.Uri): Promise<void> {
  const summary = `${nameOf(uri)} has changed on the cluster since you opened it.`;
  const nextStep = 'Run "File: Compare Active File with Saved" to see how.';
  if (await confirm(summary, `Saving would undo those changes. ${nextStep}`, 'Overwrite')) return;
  noteDeclinedSave(uri);
  throw new HpcError('file-changed', summary, { nextStep });
}
