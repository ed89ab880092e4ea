import { HpcError } from '../../base/errors';
import { oneLine } from '../../base/text';
import { formatBytes } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import type { Job } from '../../slurm/job';
import type { Need } from '../../storage/room';
import { findShortage } from '../storage/quotas';
import type { LocalFile } from './reader';

export const LARGE_UPLOAD = { bytes: 100 * 1024 * 1024, files: 2000 };

export interface Conflict {
  readonly path: string;
  /** Otherwise nothing tells which side has changed. */
  readonly wasSent: boolean;
  /** Whether the job may read it. It has no need of a batch script's copy in the project. */
  readonly isCode: boolean;
}

/**
 * What a send can't decide by itself. All are answered before anything changes, and throwing
 * stops it. `leave` changes nothing and lets the question come again. `freeze` gives the job a
 * copy of the project that has the local files.
 */
export interface Questions {
  ignoredButNamed(files: readonly LocalFile[]): Promise<'send' | 'decline' | 'leave'>;
  /** Returns the files to send. `present` are all those of which the cluster has some version. */
  largeUpload(
    files: readonly LocalFile[],
    folder: string,
    present: readonly LocalFile[],
  ): Promise<readonly LocalFile[]>;
  changedOnCluster(
    conflicts: readonly Conflict[],
    folder: string,
  ): Promise<'overwrite' | 'keep' | 'leave' | 'freeze'>;
  deletedHere(paths: readonly string[]): Promise<'delete' | 'keep' | 'leave'>;
  /** With `getsPastCopy`, the new job would read the project's folder even from a frozen copy. */
  usedByJobs(
    paths: readonly string[],
    jobs: readonly Job[],
    getsPastCopy: boolean,
  ): Promise<'change' | 'leave' | 'freeze'>;
  checkRoom(folder: string, need: Need): Promise<void>;
}

/** The answers for a caller who can't be asked. None loses a file or changes a job's code. */
export function unattended(cluster: Cluster): Questions {
  return {
    ignoredButNamed: () => Promise.resolve('leave'),
    largeUpload: (files, _, present) => Promise.resolve(sentUnasked(files, present)),
    changedOnCluster: (conflicts) =>
      Promise.resolve(conflicts.some(({ isCode }) => isCode) ? 'freeze' : 'leave'),
    deletedHere: () => Promise.resolve('leave'),
    usedByJobs: () => Promise.resolve('freeze'),
    async checkRoom(folder, need) {
      const shortage = await findShortage(cluster, folder, need);
      if (shortage === undefined) return;
      throw new HpcError('bad-input', `Nothing was sent or submitted. ${shortage}`, {
        nextStep: 'Make room, or leave files out with hpc.submit.exclude.',
      });
    },
  };
}

/** Edited files, and new ones that are among the project's smallest, so that calls don't add up. */
export function sentUnasked(
  files: readonly LocalFile[],
  present: readonly LocalFile[],
): LocalFile[] {
  const smallest = smallestFirst([...new Set([...present, ...files])], LARGE_UPLOAD.bytes);
  const allowed = new Set([...present, ...smallest]);
  return files.filter((file) => allowed.has(file));
}

/** As many of the files as fit in `maxBytes`. */
export function smallestFirst(files: readonly LocalFile[], maxBytes: number): LocalFile[] {
  let total = 0;
  return files
    .toSorted((a, b) => a.size - b.size)
    .filter(({ size }) => (total += size) <= maxBytes);
}

/** A line for each of the project's top files and folders, the largest first. */
export function describeBulk(files: readonly LocalFile[]): string[] {
  const sizes = new Map<string, number>();
  for (const { path, size } of files) {
    const top = path.replace(/\/.*/s, '/');
    sizes.set(top, (sizes.get(top) ?? 0) + size);
  }
  return [...sizes]
    .sort(([, a], [, b]) => b - a)
    .map(([top, size]) => `${oneLine(top)} (${formatBytes(size)})`);
}
