import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { asRoot, exec } from '../support/lab';

const SIZE = 'size=32m';
const savedKeys = (): string => path.join(process.env.HPC_LAB!, 'ssh-before-faults');

/** For the enclosing suite, makes both homes small enough to fill in a moment. */
export function smallDisks(): void {
  before(async () => {
    fs.cpSync(path.join(homedir(), '.ssh'), savedKeys(), { recursive: true });
    await exec(['mount', '-t', 'tmpfs', '-o', `${SIZE},mode=755`, 'laptop', homedir()]);
    await asRoot('login', `mount -o remount,${SIZE} /home`);
  });
  after(async () => {
    await exec(['umount', '--lazy', homedir()]);
    await asRoot('login', 'mount -o remount,size=50% /home');
  });
}

/** Leaves the laptop with its keys and its SSH config alone. */
export function resetLaptop(): void {
  for (const name of fs.readdirSync(homedir())) {
    fs.rmSync(path.join(homedir(), name), { recursive: true });
  }
  fs.cpSync(savedKeys(), path.join(homedir(), '.ssh'), { recursive: true });
}
