// A project in WSL. Windows's own way to its files shows no links, and would lose their modes.
import { createHash } from 'node:crypto';

import { HpcError, localError } from '../../base/errors';
import { runProgram } from '../../base/programs';
import { quoteForShell } from '../../remote/quote';
import { findProgram } from '../../remote/sshProgram';
import { inMemory } from '../../remote/transfer/items';
import type { FileFinder } from '../runs/project/reader';
import { pathOnWindows, type WslFolder } from '../runs/project/wslPaths';
import { MAX_EDIT_BYTES } from './kinds';
import { faultOfPath, hasJustChanged, OBSTACLES, withMode } from './laptopFolder';
import type { Here, ProjectFolder } from './laptopFolder';
import script from './wslFolder.sh';

const LIMITS = { timeoutMs: 120_000, maxBytes: 2 * MAX_EDIT_BYTES };

export class FolderInWsl implements ProjectFolder {
  constructor(private readonly top: WslFolder) {}

  readonly finder: FileFinder = {
    find: async (path) => {
      const { bytes } = await this.look('follow', path);
      return bytes && { ...inMemory(bytes), path };
    },
  };

  fileAt(at: string): string {
    return pathOnWindows({ ...this.top, path: `${this.top.path}/${at}` });
  }

  async read(at: string): Promise<Here> {
    const obstacle = faultOfPath(at.split('/'));
    if (obstacle !== undefined) return { obstacle };
    return this.look('read', at).catch((cause: unknown) => ({
      obstacle: localError(`read ${at}`, cause).message,
    }));
  }

  async write(at: string, bytes: Buffer, seen: Here, mode = 0o666): Promise<void> {
    const content = bytes.toString('base64');
    const hash = seen.bytes && createHash('sha256').update(seen.bytes).digest('hex');
    const answer = await (hash
      ? this.run('replace', at, content, hash)
      : this.run('create', at, content, String((mode & 0o777) | 0o600)));
    if (answer) throw hasJustChanged(at);
  }

  async remove(at: string, seen: Here): Promise<void> {
    const { bytes } = await this.read(at);
    if (!bytes || !seen.bytes?.equals(bytes)) throw hasJustChanged(at);
    await this.run('remove', at);
  }

  async rename(from: string, to: string): Promise<void> {
    await this.run('rename', from, to);
  }

  private async look(action: 'read' | 'follow', at: string): Promise<Here> {
    const answer = await this.run(action, at, String(MAX_EDIT_BYTES));
    const [head = '', kind = '', number = ''] = /^(\S+) ?(\d*)\n/.exec(answer) ?? [];
    if (kind === 'free') return {};
    if (kind === 'file')
      return withMode(Buffer.from(answer.slice(head.length), 'base64'), parseInt(number, 8));
    const way = at.split('/').slice(0, Number(number)).join('/');
    const obstacles: Record<string, string> = {
      gone: OBSTACLES.gone(this.top.path),
      link: OBSTACLES.link(way),
      'no-folder': OBSTACLES.noFolder(way),
      taken: OBSTACLES.taken,
      large: OBSTACLES.large,
    };
    return { obstacle: obstacles[kind] ?? OBSTACLES.odd };
  }

  /** All goes in as input, since wsl.exe's command line is short and has rules of its own. */
  private async run(action: string, at: string, ...more: string[]): Promise<string> {
    const { distro, path } = this.top;
    const wsl = (await findProgram('wsl.exe')) ?? 'wsl.exe';
    const input = `set -- ${quoteForShell([path, action, at, ...more])}\n{\n${script}\n}\n`;
    const args = ['-d', distro, '--exec', 'sh'];
    const { succeeded, stdout, stderr } = await runProgram(wsl, args, { ...LIMITS, input });
    if (succeeded) return stdout;
    throw new HpcError('local-file', `Can't get at ${at} in ${distro}.`, {
      // Its own messages are in UTF-16, on either stream.
      stderr: `${stdout.slice(-500)} ${stderr}`.replaceAll('\0', ''),
      nextStep: `Check that "wsl -d ${distro}" opens a shell that may change it, then try again.`,
    });
  }
}
