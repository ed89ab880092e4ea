import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';

/** The folder, in a project's folder on the cluster, that holds its frozen copies. */
export const FROZEN_COPIES = 'frozen-copies';

/** The folder, in a project's folder on the cluster, that holds the jobs' own folders. */
export const OWN_FOLDERS = 'hpc-runs';

/** Named by the time in UTC, so that a listing has them in order. */
export function newFrozenCopy(project: string): string {
  const time = new Date().toISOString().slice(0, 19).replaceAll(':', '');
  return posix.join(project, FROZEN_COPIES, `${time}-${randomBytes(2).toString('hex')}`);
}

/** The way from a folder to a path in it: empty for the folder itself, undefined for any other. */
export function pathWithin(folder: string, path: string): string | undefined {
  const way = posix.relative(folder, path);
  return way === '..' || way.startsWith('../') ? undefined : way;
}

/** The project's file that a path on the cluster stands for, be it in a frozen copy. */
export function projectPath(project: string, path: string): string | undefined {
  const way = pathWithin(project, path);
  return way?.startsWith(`${FROZEN_COPIES}/`) ? way.split('/').slice(2).join('/') : way;
}

/** What a path in a project's folder is in a frozen copy of it. Any other path stays as it is. */
export function inCopy(project: string, copy: string, path: string): string {
  const way = pathWithin(project, path);
  return way === undefined || way.startsWith(`${FROZEN_COPIES}/`) ? path : posix.join(copy, way);
}
