import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import * as path from 'node:path';
import type { Cluster } from '../../src/cluster/cluster';
import type { SshSettings } from '../../src/ssh/sshProgram';
import type { WorkspaceFile } from '../../src/workflows/submit';
import { Workbench } from '../../src/workflows/workbench';
import { emptyQueue, resetHome } from './lab';

/** The product below the editor, as one window on the lab's laptop has it. */
export class Laptop {
  readonly sshFolder = path.join(homedir(), '.ssh');
  readonly userConfig = path.join(this.sshFolder, 'config');
  storage = '';
  log: string[] = [];
  ssh: SshSettings = {};
  manageConfig: 'ask' | 'always' | 'never' = 'always';
  workbench!: Workbench;
  private windows: Workbench[] = [];

  /** Gives each test of the enclosing suite a fresh laptop, home folder and queue. */
  constructor() {
    let originalConfig: Buffer;
    beforeEach(() => {
      originalConfig = readFileSync(this.userConfig);
      this.storage = mkdtempSync(path.join(tmpdir(), 'hpc-storage-'));
      this.log = [];
      this.ssh = {};
      this.manageConfig = 'always';
      this.workbench = this.openWindow();
    });
    afterEach(async () => {
      for (const window of this.windows.splice(0)) window.dispose();
      await emptyQueue();
      await resetHome();
      for (const file of [
        this.storage,
        path.join(this.sshFolder, 'hpc-workbench'),
        this.userConfig,
      ]) {
        rmSync(file, { recursive: true, force: true });
      }
      writeFileSync(this.userConfig, originalConfig, { mode: 0o600 });
    });
  }

  get cluster(): Cluster {
    return this.workbench.clusters.get('hlrn');
  }

  openWindow(storage = this.storage): Workbench {
    const note = (line: string): void => void this.log.push(line);
    const workbench = new Workbench(
      { ssh: () => this.ssh, manageConfig: () => this.manageConfig },
      { storage, ssh: path.join(this.sshFolder, 'hpc-workbench') },
      { info: note, warn: note },
    );
    workbench.clusters.configure([{ name: 'hlrn' }]);
    this.windows.push(workbench);
    return workbench;
  }

  /** Replaces the window's clusters with one. */
  use(entry: { name: string; host?: string; transport?: string; site?: string }): Cluster {
    this.workbench.clusters.configure([entry]);
    return this.workbench.clusters.get(entry.name);
  }
}

/** A file that is on no disk, as in a WSL or attached window. */
export function workspaceFile(
  filePath: string,
  content: string | Buffer,
  folderUri = 'vscode-remote://wsl+debian/work/thesis',
): WorkspaceFile {
  const bytes = Buffer.from(content);
  const folder = { name: path.posix.basename(folderUri), uri: folderUri };
  return { folder, path: filePath, size: bytes.length, read: async () => bytes };
}
