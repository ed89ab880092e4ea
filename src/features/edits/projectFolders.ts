// The projects that edits can come home to: those that a window on a cluster can reach too.
import { fileURLToPath } from 'node:url';
import { wslFolderAt } from '../runs/project/wslPaths';
import { LaptopFolder, type ProjectFolder } from './laptopFolder';
import { FolderInWsl } from './wslFolder';

function inWsl(uri: string): ReturnType<typeof wslFolderAt> {
  const [, scheme = '', ...rest] = /^([^:]+):\/\/([^/]*)(.*)/.exec(uri) ?? [];
  const [authority = '', path = ''] = rest.map(decodeURIComponent);
  return wslFolderAt({ scheme, authority, path });
}

export function isOnLaptop({ uri }: { readonly uri: string }): boolean {
  return uri.startsWith('file:') || inWsl(uri) !== undefined;
}

export function folderAt(uri: string): ProjectFolder {
  const folder = inWsl(uri);
  return folder ? new FolderInWsl(folder) : new LaptopFolder(fileURLToPath(uri));
}
