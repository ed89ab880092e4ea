// The editor's files and their open documents, wherever they are.
import * as vscode from 'vscode';
import { sleep } from '../../../base/async';
import { HpcError, messageOf } from '../../../base/errors';
import { nameOf } from './uris';

const SAVE_PAUSES_MS = [0, 100, 400, 1000];

const declinedSaves = new WeakSet<object>();

export function openDocumentAt(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((open) => open.uri.toString() === uri.toString());
}

/** The texts and notebooks that the editor holds. */
export function openFiles(): (vscode.TextDocument | vscode.NotebookDocument)[] {
  return [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments];
}

export function hasUnsavedEdits(uri: vscode.Uri): boolean {
  return openFiles().some((open) => open.isDirty && open.uri.toString() === uri.toString());
}

/** Undefined where nothing can be seen. */
export async function statOf(uri: vscode.Uri): Promise<vscode.FileStat | undefined> {
  return vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
}

export function isWithin(uri: vscode.Uri, place: vscode.Uri): boolean {
  return `${uri.toString()}/`.startsWith(`${place.toString().replace(/\/$/, '')}/`);
}

export function folderOf(uri: vscode.Uri): vscode.Uri {
  return vscode.Uri.joinPath(uri, '..');
}

/** A place in a folder at which nothing is yet. */
export async function freeName(folder: vscode.Uri, name: string): Promise<vscode.Uri> {
  for (let count = 1; ; count++) {
    const uri = vscode.Uri.joinPath(folder, count > 1 ? `${name}-${count}` : name);
    if (!(await statOf(uri))) return uri;
  }
}

/** A folder, and a file's path from it. */
export interface Rooted {
  readonly root: vscode.Uri;
  readonly path: string;
}

/** The file's workspace folder, or else the folder that it is in. */
export function rootOf(uri: vscode.Uri): Rooted {
  const root = vscode.workspace.getWorkspaceFolder(uri)?.uri ?? folderOf(uri);
  // By length, as a Windows drive's letter may differ in case.
  return { root, path: uri.path.slice(root.path.length).replace(/^\//, '') };
}

export interface SavedFile {
  readonly size: number;
  readonly read: () => Promise<Uint8Array>;
}

/** Saves its unsaved edits first, so that what is read is what the user sees. */
export async function openSaved(uri: vscode.Uri): Promise<SavedFile> {
  const { fs } = vscode.workspace;
  const unreadable = (cause: unknown): never => {
    throw new HpcError('local-file', `Can't read ${nameOf(uri)}.`, {
      stderr: messageOf(cause),
      nextStep: 'Choose a file that exists.',
      cause,
    });
  };
  await saveEdits(uri);
  const { type, size } = await fs.stat(uri).then(undefined, unreadable);
  if (!(type & vscode.FileType.File)) unreadable('It is not a file.');
  return { size, read: async () => fs.readFile(uri).then(undefined, unreadable) };
}

/** Those of a file, or of all files in a folder. */
export async function saveEdits(place: vscode.Uri): Promise<void> {
  if (place.scheme === 'untitled') throw notSaved(place);
  for (const document of openFiles()) {
    const isMeant = document.isDirty && isWithin(document.uri, place);
    if (isMeant && !(await save(document))) throw notSaved(document.uri);
  }
}

/** Says that the user has called a save off, so that it is not tried again. */
export function noteDeclinedSave(uri: vscode.Uri): void {
  const document = openDocumentAt(uri);
  if (document) declinedSaves.add(document);
}

/** The editor drops a save that auto save overtakes, and reports it as failed. */
async function save(document: vscode.TextDocument | vscode.NotebookDocument): Promise<boolean> {
  declinedSaves.delete(document);
  for (const pauseMs of SAVE_PAUSES_MS) {
    await sleep(pauseMs);
    if (declinedSaves.has(document)) break;
    if (!document.isDirty || (await document.save())) return true;
  }
  return false;
}

function notSaved(uri: vscode.Uri): HpcError {
  return new HpcError('bad-input', `${nameOf(uri)} is not saved.`, { nextStep: 'Save it first.' });
}
