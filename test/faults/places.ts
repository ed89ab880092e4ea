// Where a case keeps its files, and what they hold.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { HOME, holderOf } from '../support/lab';

export const STORAGE = path.join(homedir(), 'storage');
export const USER_CONFIG = path.join(homedir(), '.ssh/config');
export const OUR_SSH_FOLDER = path.join(homedir(), '.ssh/hpc-workbench');
export const LOCAL_FOLDER = path.join(homedir(), 'work');
export const REMOTE_FOLDER = `${HOME}/work`;

export type Files = Record<string, Buffer>;

/** A path on the login host as the test reaches it, past SSH and whatever has befallen that. */
export function onCluster(file: string): string {
  return `/proc/${holderOf('login')}/root${file}`;
}

/** Bytes that differ for each label, and that no part of could pass for another. */
export function noise(label: string, size: number): Buffer {
  return createHash('shake128', { outputLength: size }).update(label).digest();
}

/** What is saved over `notes`. A large file takes another path than a small one. */
export function notes(author: string, isLarge: boolean): Buffer {
  return noise(author, isLarge ? 1_500_000 : 20_000);
}

export function filesUnder(folder: string): string[] {
  if (!fs.existsSync(folder)) return [];
  return fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(folder, path.join(entry.parentPath, entry.name)))
    .sort();
}

/** The records in one of the product's stores. */
export function recordsIn<T>(folder: string, name: string): T[] {
  const file = path.join(folder, name);
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')).records : [];
}
