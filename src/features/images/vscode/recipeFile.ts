import { posix } from 'node:path';
import * as vscode from 'vscode';
import { decode } from '../../../languages/source';
import { filesUnder } from '../../files/vscode/localFiles';
import type { RunContext } from '../../runs/context';
import { askForFile, choose } from '../../shared/vscode/ask';
import { folderOf, openSaved, rootOf, statOf } from '../../shared/vscode/documents';
import { placeOnCluster, type WorkspaceContext } from '../../submit/vscode/places';
import { sendProject } from '../../submit/vscode/sendProject';
import type { RecipeFile, SourceFolder } from '../host';

const MAX_OFFERED = 50;

export interface RecipeKind {
  readonly title: string;
  /** For the names of such files. */
  readonly pattern: RegExp;
  readonly glob: string;
}

/** Saves it first. */
export async function openRecipe(
  context: RunContext & WorkspaceContext,
  uri: vscode.Uri,
): Promise<RecipeFile> {
  const bytes = await (await openSaved(uri)).read();
  const { root, path } = rootOf(uri);
  return {
    ...decode(bytes),
    name: posix.basename(uri.path),
    bytes,
    fullPath: uri.path,
    path,
    root: treeAt(root),
    folder: treeAt(folderOf(uri)),
    findOnCluster: () => placeOnCluster(context, uri),
    sendProject: async (cluster) =>
      vscode.workspace.getWorkspaceFolder(uri) && sendProject(context, cluster, uri, 'build'),
  };
}

/** The file in the editor, or else one that the user picks. */
export async function pickRecipe({ title, pattern, glob }: RecipeKind): Promise<vscode.Uri> {
  const active = vscode.window.activeTextEditor?.document.uri;
  if (active && pattern.test(posix.basename(active.path))) return active;
  const found = await vscode.workspace.findFiles(glob, '**/{node_modules,.*env}/**', MAX_OFFERED);
  const choices = found.map((uri) => ({ label: vscode.workspace.asRelativePath(uri), value: uri }));
  const other = { label: 'Another File…', value: undefined };
  const picked = found[0] && (await choose(title, 'Which file?', [...choices, other]));
  return picked ?? askForFile({ title });
}

function treeAt(root: vscode.Uri): SourceFolder {
  const { fs } = vscode.workspace;
  return {
    diskPath: root.scheme === 'file' ? root.fsPath : undefined,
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
