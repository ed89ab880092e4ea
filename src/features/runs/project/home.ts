import type { FolderReader } from './reader';

const USUAL_HOMES = /^(\/mnt\/[a-z]|\/[a-z]:)?\/(root|(home|Users)(\/[^/]+)?)\/?$/;
const FOUND_IN_HOMES = ['.ssh', '.bash_history', '.zsh_history', '.vscode-server'];

/** Whether a folder on another computer, whose home we can't ask for, is a home or holds some. */
export async function looksLikeHome(path: string, reader: FolderReader): Promise<boolean> {
  if (USUAL_HOMES.test(path)) return true;
  // The top of a virtual file system may well be a project.
  const signs = path === '/' ? [...FOUND_IN_HOMES, 'home', 'Users'] : FOUND_IN_HOMES;
  const entries = await reader.list('.').catch(() => []);
  return entries.some(({ name }) => signs.includes(name));
}

/** The home that a path on another computer is in, if it has a usual name. */
export function homeAround(path: string): string | undefined {
  return /^\/(root|(home|Users)\/[^/]+)(?=\/|$)/.exec(path)?.[0];
}
