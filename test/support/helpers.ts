import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';

/** One test for each pair of an input and what it must give. */
export function examples<In, Out>(
  subject: (input: In) => Out | Promise<Out>,
  pairs: [In, Out][],
): void {
  for (const [input, expected] of pairs) {
    it(`${JSON.stringify(input)} gives ${JSON.stringify(expected)}`, async () => {
      assert.deepEqual(await subject(input), expected);
    });
  }
}

/** Gives each test of the enclosing suite an empty folder, and makes paths in it. */
export function scratchFolder(): (...parts: string[]) => string {
  let folder: string;
  beforeEach(() => (folder = mkdtempSync(path.join(tmpdir(), 'hpc-scratch-'))));
  afterEach(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return (...parts) => path.join(folder, ...parts);
}

/** Runs `work` with `folder` as the current one. */
export async function inFolder(folder: string, work: () => Promise<unknown>): Promise<void> {
  const before = process.cwd();
  process.chdir(folder);
  try {
    await work();
  } finally {
    process.chdir(before);
  }
}

/** The id of a process that has ended, as a killed window's has. */
export function deadProcessId(): number {
  return spawnSync(process.execPath, ['--version']).pid;
}

/** For what needs sh, modes or symlinks, which Windows lacks or keeps for administrators. */
export const posixOnly = process.platform === 'win32' ? it.skip : it;

/** For the cluster's side, which needs bash 4 and GNU's tools. */
export const linuxOnly = process.platform === 'linux' ? it : it.skip;
