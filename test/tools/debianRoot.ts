import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { installDebianPackages } from './install';
import { run } from './processes';

/** Where this machine gets Debian from. */
function debianSource(): string | undefined {
  const query = ['indextargets', '--format', '$(REPO_URI)', 'Label: Debian'];
  return /.+/.exec(execFileSync('apt-get', query, { encoding: 'utf8' }))?.[0];
}

/** Installs a release of Debian into a folder, and returns why it could not, if it could not. */
export async function installDebianRoot(
  folder: string,
  release: string,
  packages: string[],
): Promise<string | undefined> {
  const wanted = [release, ...packages].join('\n');
  const stamp = path.join(folder, 'installed');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return undefined;
  const obstacle = await installDebianPackages(`installing Debian ${release}`, ['debootstrap']);
  if (obstacle) return obstacle;
  const source = debianSource();
  if (!source) return 'apt knows no source of Debian. Add one, and run apt-get update';

  console.log(`Installing Debian ${release} into ${folder}, which takes a few minutes`);
  const draft = `${folder}.partial`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  // Whatever debootstrap mounts or starts goes with these namespaces, even if it is interrupted.
  const confined = ['unshare', '--mount', '--pid', '--fork', '--kill-child'];
  const options = ['--variant=minbase', `--include=${packages.join(',')}`];
  await run([...confined, '/usr/sbin/debootstrap', ...options, release, draft, source], {
    stdio: ['ignore', 'ignore', 'inherit'],
  }).catch((cause) => {
    throw new Error(`debootstrap failed. See ${draft}/debootstrap/debootstrap.log`, { cause });
  });
  rmSync(path.join(draft, 'var/cache/apt'), { recursive: true, force: true });
  writeFileSync(path.join(draft, 'installed'), wanted);
  rmSync(folder, { recursive: true, force: true });
  renameSync(draft, folder);
  return undefined;
}
