import { posix, win32 } from 'node:path';

export interface WslFolder {
  readonly distro: string;
  readonly path: string;
}

/** From the URI of a WSL window's folder, or of one on the share \\wsl.localhost. */
export function wslFolderAt(
  uri: Readonly<Record<'scheme' | 'authority' | 'path', string>>,
): WslFolder | undefined {
  const [, distro, path] =
    /^(?:vscode-remote:\/\/wsl\+|file:\/\/wsl(?:\.localhost|\$)\/)([^/]+)(.*)/is.exec(
      `${uri.scheme}://${uri.authority}${uri.path}`,
    ) ?? [];
  return distro ? { distro, path: posix.resolve('/', path ?? '') } : undefined;
}

export function pathOnWindows({ distro, path }: WslFolder): string {
  return win32.join(`\\\\wsl.localhost\\${distro}`, path);
}
