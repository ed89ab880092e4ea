import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import * as path from 'node:path';
import { pathToFileURL } from 'node:url';

export const root = path.resolve(__dirname, '../..');

/** Runs a program in the project's folder, with our terminal. Rejects unless it succeeds. */
export async function run([program, ...args]: string[], options: SpawnOptions = {}): Promise<void> {
  const child = spawn(program!, args, { cwd: root, stdio: 'inherit', ...options });
  const [code, signal] = await once(child, 'exit');
  if (code !== 0) throw new Error(`${path.basename(program!)} ended with ${code ?? signal}`);
}

/** npm is a batch file on Windows, which only a shell could start. */
export function npm(...args: string[]): string[] {
  const cli = process.env.npm_execpath;
  return cli ? [process.execPath, cli, ...args] : ['npm', ...args];
}

export function typescript(file: string, ...args: string[]): string[] {
  const loader = pathToFileURL(require.resolve('tsx')).href;
  return [process.execPath, '--import', loader, path.join(root, file), ...args];
}
