import * as path from 'node:path';
import { downloadAndUnzipVSCode } from '@vscode/test-electron';
import { root } from './processes';

/** Desktop VS Code's program, where there is a screen for it and it can be downloaded. */
export async function findDesktop(): Promise<string | undefined> {
  if (process.env.HPC_EDITOR === 'code-server') return undefined;
  const hasScreen =
    process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  if (!hasScreen) return undefined;
  try {
    return await downloadAndUnzipVSCode({ cachePath: path.join(root, '.tools/vscode') });
  } catch (error) {
    console.log(`Desktop VS Code can't be had, so code-server stands in: ${String(error)}`);
    return undefined;
  }
}

/** Electron won't start as root with its sandbox on. */
export const sandboxArgs = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
