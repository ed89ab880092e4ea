import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Source } from '../../../languages/language';
import { decode } from '../../../languages/source';
import { filesUnder } from '../../files/vscode/localFiles';
import { askForFile, choose } from '../../shared/vscode/ask';
import { folderOf, openSaved, statOf } from '../../shared/vscode/documents';
import type { SourceTree } from '../buildContext';

const MAX_OFFERED = 50;

/** A file that says what to build. */
export interface RecipeFile extends Source {
  readonly uri: vscode.Uri;
  readonly name: string;
  readonly bytes: Uint8Array;
}

export interface RecipeKind {
  readonly title: string;
  /** For the names of such files. */
  readonly pattern: RegExp;
  readonly glob: string;
}

/** The file that was clicked or is in the editor, or else one that the user picks. Saves it first. */
export async function openRecipe(kind: RecipeKind, given: unknown): Promise<RecipeFile> {
  const uri = given instanceof vscode.Uri ? given : await pickRecipe(kind);
  const bytes = await (await openSaved(uri)).read();
  return { uri, name: posix.basename(uri.path), bytes, ...decode(bytes) };
}

async function pickRecipe({ title, pattern, glob }: RecipeKind): Promise<vscode.Uri> {
  const active = vscode.window.activeTextEditor?.document.uri;
  if (active && pattern.test(posix.basename(active.path))) return active;
  const found = await vscode.workspace.findFiles(glob, '**/{node_modules,.*env}/**', MAX_OFFERED);
  const choices = found.map((uri) => ({ label: vscode.workspace.asRelativePath(uri), value: uri }));
  const other = { label: 'Another File…', value: undefined };
  const picked = found[0] && (await choose(title, 'Which file?', [...choices, other]));
  return picked ?? askForFile({ title });
}

/** A name for what a file makes. One that is named for its kind alone takes its folder's. */
export function productName({ uri, name }: RecipeFile): string {
  const generic = /(docker|container)file|singularity|apptainer|requirements|environment/i;
  const stem = name.replace(/\.(def|txt|ya?ml)$/i, '');
  return stem.replace(generic, () => posix.basename(folderOf(uri).path));
}

export function treeAt(root: vscode.Uri): SourceTree {
  const { fs } = vscode.workspace;
  return {
    async namesIn(folder) {
      const entries = await fs
        .readDirectory(vscode.Uri.joinPath(root, folder))
        .then(undefined, () => []);
      return entries.map(([name]) => name);
    },
    async contentsOf(path) {
      const uri = vscode.Uri.joinPath(root, path);
      if (!(await statOf(uri))) return undefined;
      const { files, emptyFolders, skipped } = await filesUnder(uri, path);
      const tidy = <T extends { path: string }>(item: T): T => ({
        ...item,
        path: posix.normalize(item.path),
      });
      return {
        // With no modes to go by, any file may be a script. Docker on Windows assumes the same.
        files: files.map((file) => tidy({ ...file, mode: file.mode ?? 0o777 })),
        emptyFolders: emptyFolders.map((folder) => posix.normalize(folder)),
        skipped: skipped.map(tidy),
      };
    },
  };
}
