import { HpcError } from '../../../base/errors';
import { oneLine } from '../../../base/text';
import { formatBytes } from '../../../base/units';
import type { Cluster } from '../../../cluster/cluster';
import type { Need } from '../../../cluster/storage/room';
import type { Job } from '../../../slurm/job';
import { findShortage } from '../../storage/quotas';
import type { LocalFile, Withheld } from './reader';

export const LARGE_UPLOAD = { bytes: 100 * 1024 * 1024, files: 2000 };

/** An ignored file or folder that a script names. */
export interface Offer extends Need {
  readonly path: string;
  readonly isFolder: boolean;
  /** Whether it holds more than was counted. */
  readonly isCut: boolean;
}

export interface Conflict {
  readonly path: string;
  /** Otherwise nothing tells which side has changed. */
  readonly wasSent: boolean;
}

export type Consent = 'send' | 'decline' | 'leave';

/** With `delete-code`, what is no program is kept. */
export type Fate = 'delete' | 'delete-code' | 'keep' | 'leave';

/**
 * What a send can't decide by itself. All are answered before anything changes, and throwing
 * stops it. `leave` changes nothing and lets the question come again. Where that keeps the
 * project's folder from holding the version, a job gets a folder of its own.
 */
export interface Questions {
  ignoredButNamed(offers: readonly Offer[]): Promise<Consent>;
  withheld(entries: readonly Withheld[]): Promise<Consent>;
  /** Returns the new files to send. `present` are those of which some version was sent before. */
  largeUpload(
    files: readonly LocalFile[],
    folder: string,
    present: readonly LocalFile[],
  ): Promise<readonly LocalFile[]>;
  changedOnCluster(
    conflicts: readonly Conflict[],
    folder: string,
  ): Promise<'overwrite' | 'keep' | 'leave'>;
  deletedHere(paths: readonly string[]): Promise<Fate>;
  /** For a send with no job, which would change what these jobs need. */
  usedByJobs(paths: readonly string[], jobs: readonly Job[]): Promise<'own-folder' | 'leave'>;
  /** Which of these, that jobs may have written, are inputs for own folders. Undefined leaves it open. */
  shareResults(
    paths: readonly string[],
    likely: readonly string[],
  ): Promise<readonly string[] | undefined>;
  /** Whether to start with these results of jobs that had their own folders. Undefined does, as by hand, and leaves it open. */
  followJob(jobs: string, paths: readonly string[]): Promise<boolean | undefined>;
  /** How the job may differ from what the user expects. By `escapes`, some job may run other code. */
  goOnDespite(warnings: readonly string[], escapes: readonly string[]): Promise<void>;
  checkRoom(folder: string, need: Need): Promise<void>;
}

/** The answers for a caller who can't be asked. None loses a file or changes a job's code. */
export function unattended(cluster: Cluster): Questions {
  const leave = (): Promise<'leave'> => Promise.resolve('leave');
  return {
    ignoredButNamed: leave,
    withheld: leave,
    largeUpload: (files, _, present) => Promise.resolve(sentUnasked(files, present)),
    changedOnCluster: leave,
    deletedHere: leave,
    usedByJobs: leave,
    shareResults: () => Promise.resolve(undefined),
    followJob: () => Promise.resolve(undefined),
    goOnDespite(_, [escape]) {
      const nextStep = 'Nothing was submitted. To go on as it is, submit it from its menu.';
      return escape
        ? Promise.reject(new HpcError('bad-input', escape, { nextStep }))
        : Promise.resolve();
    },
    async checkRoom(folder, need) {
      const shortage = await findShortage(cluster, folder, need);
      if (shortage === undefined) return;
      throw new HpcError('bad-input', `Nothing was sent or submitted. ${shortage}`, {
        nextStep: 'Make room, or add files to the exclude list in the settings.',
        setting: 'hpc.submit.exclude',
      });
    },
  };
}

/** Asking a site about its quotas can take seconds, which a few edited files are not worth. */
export async function checkRoomFor(
  need: Need,
  folder: string,
  questions: Questions,
): Promise<void> {
  if (need.bytes >= 10 * 1024 * 1024 || need.files >= 100) await questions.checkRoom(folder, need);
}

/** Those that are among the project's smallest, so that calls don't add up. */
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
