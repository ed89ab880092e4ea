import type * as vscode from 'vscode';
import type { Workbench } from '../../workflows/workbench';
import { RemoteFileSystem } from './fileSystem';
import { FilesTree } from './filesTree';
import { UnsavedFiles } from './unsavedFiles';
import { childOf } from './uris';

export interface FileServices {
  readonly fileSystem: RemoteFileSystem;
  readonly tree: FilesTree;
  /** Where the clean-up pages' styles and script are. */
  readonly media: vscode.Uri;
}

export function startFiles(workbench: Workbench, context: vscode.ExtensionContext): FileServices {
  const fileSystem = new RemoteFileSystem(workbench, new UnsavedFiles(context.workspaceState));
  const tree = new FilesTree(workbench, fileSystem, context.globalState);
  context.subscriptions.push(fileSystem, tree);
  return { fileSystem, tree, media: childOf(context.extensionUri, 'media') };
}
