import type * as vscode from 'vscode';
import { childOf } from '../../shared/vscode/uris';
import type { Workbench } from '../../workbench';
import { FilesTree } from './filesTree';
import { RemoteFileSystem } from './fileSystem';
import { UnsavedFiles } from './unsavedFiles';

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
