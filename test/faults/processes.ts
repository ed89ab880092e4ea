// The lab has process ids of its own, so all that these list was started by this test run.
import * as fs from 'node:fs';

const RESEARCHER_UID = '42001';

export interface Process {
  readonly id: number;
  readonly parent: number;
  readonly name: string;
  readonly command: string;
  readonly isOnLaptop: boolean;
  readonly isResearchers: boolean;
  readonly memoryKib: number;
}

function describe(id: number): Process | [] {
  try {
    const status = fs.readFileSync(`/proc/${id}/status`, 'utf8');
    const field = (name: string): string =>
      new RegExp(`^${name}:\\s*(\\S+)`, 'm').exec(status)![1]!;
    return {
      id,
      parent: Number(field('PPid')),
      name: field('Name'),
      command: fs.readFileSync(`/proc/${id}/cmdline`, 'utf8').replaceAll('\0', ' ').trim(),
      isOnLaptop: fs.readlinkSync(`/proc/${id}/ns/uts`) === fs.readlinkSync('/proc/self/ns/uts'),
      isResearchers: field('Uid') === RESEARCHER_UID,
      memoryKib: Number(field('VmRSS')),
    };
  } catch {
    // It has ended.
    return [];
  }
}

export function processes(): Process[] {
  return fs.readdirSync('/proc').map(Number).filter(Boolean).flatMap(describe);
}

/** The servers of held shells, without the copies that they fork. */
export function heldShells(): Process[] {
  const all = processes().filter(({ command }) => /^bash .*SERVER" hpc-workbench$/.test(command));
  return all.filter(({ parent }) => !all.some(({ id }) => id === parent));
}

export function killAll(victims: readonly Process[]): void {
  for (const { id } of victims) {
    try {
      process.kill(id, 'SIGKILL');
    } catch {
      // It went with the one before it.
    }
  }
}
