import { spawnSync, type SpawnOptions } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { installDebianPackages } from './install';
import { root, run } from './processes';

const PACKAGES = [
  'busybox-static',
  'environment-modules',
  'fish',
  'iproute2',
  'libpam-duo',
  'libpam-oath',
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
  'tcsh',
  'zsh',
];

/** Installs what the lab needs, and returns why it can't run here, if it can't. */
export async function prepareLab(): Promise<string | undefined> {
  if (process.platform !== 'linux') return 'the lab needs Linux';
  if (process.getuid?.() !== 0) return 'the lab needs root';
  if (spawnSync('unshare', ['--mount', '--net', '--pid', '--fork', 'true']).status !== 0) {
    return 'the lab needs namespaces, which this machine or container forbids';
  }
  return installDebianPackages('the test cluster', PACKAGES);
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
