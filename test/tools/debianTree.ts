import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import * as path from 'node:path';
import { root, run } from './processes';

/**
 * Unpacks a Debian package into .tools, with the dependencies that the machine lacks. The machine
 * itself stays as it is. Those that match `unneeded` are left out.
 */
export async function unpackDebianPackage(name: string, unneeded: RegExp): Promise<undefined> {
  const folder = path.join(root, '.tools', name);
  if (existsSync(folder)) return;
  console.log(`Unpacking Debian's ${name} into .tools`);
  const draft = `${folder}.draft`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  await run(['apt-get', 'update', '-qq']);
  const plan = execFileSync('apt-get', ['install', '-s', '--no-install-recommends', name]);
  const lacking = String(plan).match(/(?<=^Inst )\S+/gm) ?? [];
  const packages = new Set([name, ...lacking.filter((one) => !unneeded.test(one))]);
  await run(['apt-get', 'download', '-qq', ...packages], { cwd: draft });
  for (const file of readdirSync(draft)) await run(['dpkg', '-x', file, 'tree'], { cwd: draft });
  renameSync(path.join(draft, 'tree'), folder);
  rmSync(draft, { recursive: true });
}

/** Its clients for cloud storage are most of its size. */
export function installSnakemake(): Promise<undefined> {
  return unpackDebianPackage('snakemake', /azure|boto|uamqp|s3transfer/);
}
