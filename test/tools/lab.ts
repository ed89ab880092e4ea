import { spawnSync, type SpawnOptions } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { installDebianRoot } from './debianRoot';
import { installDebianPackages } from './install';
import { root, run } from './processes';

const PACKAGES = [
  'acl',
  'busybox-static',
  'cmake',
  'curl',
  'environment-modules',
  'fish',
  'gcc',
  'git',
  'iproute2',
  'libc6-dev',
  'libpam-duo',
  'libpam-oath',
  'make',
  'mariadb-client-core',
  'mariadb-server-core',
  'munge',
  'nftables',
  'oathtool',
  'openssh-client',
  'openssh-server',
  'openssl',
  'procps',
  'python3-venv',
  'rsync',
  'slurm-client',
  'slurmctld',
  'slurmd',
  'slurmdbd',
  'sudo',
  'tcsh',
  'tmux',
  'xauth',
  'zsh',
];

/** The Debian release that has each version of Slurm. */
const DEBIAN_RELEASES: Record<string, string> = { '24.11': 'trixie' };

/** Installs the system that boot.sh gives the cluster's hosts when HPC_SLURM is `version`. */
async function installSlurm(version: string): Promise<string | undefined> {
  const release = DEBIAN_RELEASES[version];
  if (!release) {
    const versions = Object.keys(DEBIAN_RELEASES).join(' or ');
    throw new Error(`HPC_SLURM can be ${versions}, or unset for the machine's own Slurm`);
  }
  return installDebianRoot(path.join(root, '.tools', `slurm-${version}`), release, PACKAGES);
}

/** Installs what the lab needs, and returns why it can't run here, if it can't. */
export async function prepareLab(version = process.env.HPC_SLURM): Promise<string | undefined> {
  if (process.platform !== 'linux') return 'the lab needs Linux';
  if (process.getuid?.() !== 0) return 'the lab needs root';
  if (spawnSync('unshare', ['--mount', '--net', '--pid', '--fork', 'true']).status !== 0) {
    return 'the lab needs namespaces, which this machine or container forbids';
  }
  const obstacle = await installDebianPackages('the test cluster', PACKAGES);
  return obstacle ?? (version ? installSlurm(version) : undefined);
}

/** Runs a command on the laptop of a new lab, which goes when the command ends. */
export async function runInLab(command: string[], options: SpawnOptions = {}): Promise<void> {
  const folder = mkdtempSync(path.join(tmpdir(), 'hpc-lab-'));
  try {
    await run(['bash', path.join(root, 'test/lab/boot.sh'), ...command], {
      ...options,
      env: { ...process.env, ...options.env, HPC_LAB: folder },
      killSignal: 'SIGKILL',
    });
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
