// Access lists, which Node can't read or set. On Windows they alone say who may use a file.
import * as fs from 'node:fs/promises';
import { userInfo } from 'node:os';
import * as path from 'node:path';
import { makePrivateFolder } from './files';
import { runProgram, windowsProgram } from './programs';

/** The agent is a service, which runs as this account. */
const SYSTEM = '*S-1-5-18';

const restricted = new Set<string>();

/** Makes a folder that is the user's alone, as is all that it has or will get. */
export async function makeOwnFolder(folder: string, platform = process.platform): Promise<void> {
  await makePrivateFolder(folder);
  if (platform !== 'win32') return;
  // One that was deleted and made again has its parent's list.
  const identity = `${folder} ${(await fs.stat(folder)).birthtimeMs}`;
  if (!restricted.has(identity) && (await restrict(folder, '(OI)(CI)F'))) restricted.add(identity);
}

export async function restrictToOwner(file: string, platform = process.platform): Promise<void> {
  if (platform === 'win32') await restrict(file, 'F');
}

/**
 * Whether a rename over this file could change who may use it, as it has a list of its own, or its
 * folder hands one to new files that their mode doesn't undo. In doubt, it could.
 */
export async function dependsOnAccessList(file: string): Promise<boolean> {
  const { platform } = process;
  const both = [path.resolve(file), path.resolve(file, '..')];
  const { succeeded, stdout } = await (platform === 'win32'
    ? runProgram(windowsProgram('icacls'), both.slice(0, 1))
    : runProgram(platform === 'darwin' ? '/bin/ls' : 'ls', [
        platform === 'darwin' ? '-ldLqe' : '-ldLq',
        ...both,
      ]));
  return !succeeded || showsAccessList(stdout, platform);
}

export function showsAccessList(listing: string, platform: NodeJS.Platform): boolean {
  // An entry that is inherited starts with (I).
  if (platform === 'win32') return /:\((?!I\))\S*\)\s*$/m.test(listing);
  // Documents and Downloads have an entry that no file inherits.
  if (platform === 'darwin') return /^-.*\n +0: |^ +\d+: .*file_inherit/m.test(listing);
  return /^\S{10}\+/m.test(listing);
}

/** Where a policy bars icacls, the list of the user's profile stays, which Windows makes private. */
async function restrict(file: string, rights: string): Promise<boolean> {
  const grants = [await currentUser(), SYSTEM].map((account) => `${account}:${rights}`);
  const args = [file, '/inheritance:r', '/grant:r', ...grants];
  return (await runProgram(windowsProgram('icacls'), args)).succeeded;
}

/** By its number if that can be had, as a name may need a domain controller to look it up. */
async function currentUser(): Promise<string> {
  const { stdout } = await runProgram(windowsProgram('whoami'), ['/user', '/fo', 'csv', '/nh']);
  const id = /"(S-1-[\d-]+)"\s*$/.exec(stdout)?.[1];
  return id ? `*${id}` : `${process.env.USERDOMAIN ?? '.'}\\${userInfo().username}`;
}
