import type * as vscode from 'vscode';
import type { Services } from '../../shared/vscode/command';
import { showError, type Reporter } from '../../shared/vscode/messages';
import { childOf } from '../../shared/vscode/uris';
import { UnsavedFiles } from '../seenVersions';
import { FilesTree } from './filesTree';
import { RemoteFileSystem, type FileContext } from './fileSystem';

export interface FileServices {
  readonly fileSystem: RemoteFileSystem;
  readonly tree: FilesTree;
  /** Where the clean-up pages' styles and script are. */
  readonly media: vscode.Uri;
}

/** What the commands that change or transfer files need. */
export interface FileCommandContext extends Services<FileContext> {
  readonly files: FileServices;
}

export function startFiles(
  reporter: Reporter & { readonly workbench: FileContext },
  context: vscode.ExtensionContext,
): FileServices {
  const { workbench } = reporter;
  const unsaved = new UnsavedFiles(context.workspaceState);
  const fileSystem = new RemoteFileSystem(workbench, unsaved, (error) =>
    showError(error, reporter),
  );
  const tree = new FilesTree(workbench.clusters, fileSystem, context.globalState);
  context.subscriptions.push(fileSystem, tree);
  return { fileSystem, tree, media: childOf(context.extensionUri, 'media') };
}
