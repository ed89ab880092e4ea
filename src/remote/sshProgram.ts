import * as os from 'node:os';
import * as path from 'node:path';
import { HpcError } from '../base/errors';

export interface SshSettings {
  /** The ssh program, if not the one on PATH. */
  readonly path?: string;
  /** The user's SSH config, if not OpenSSH's own. */
  readonly configFile?: string;
  /** False makes each window, terminal and alias log in for itself. */
  readonly shareLogin?: boolean;
  /** Whether ssh has ControlMaster, if that is not as usual on this system. */
  readonly canMultiplex?: boolean;
}

export function canMultiplex(settings: SshSettings): boolean {
  return settings.canMultiplex ?? process.platform !== 'win32';
}

export function expandHome(file: string): string {
  return /^~([/\\]|$)/.test(file) ? path.join(os.homedir(), file.slice(1)) : file;
}

/** The folder that OpenSSH reads. It asks the account database and ignores $HOME. */
export function openSshFolder(): string {
  try {
    return path.join(os.userInfo().homedir, '.ssh');
  } catch {
    return path.join(os.homedir(), '.ssh');
  }
}

export function userConfigFile(settings: SshSettings): string {
  return settings.configFile ?? path.join(openSshFolder(), 'config');
}

/** -F also hides the system's config, so it is passed only for a file that the user chose. */
export function configArgs(settings: SshSettings): string[] {
  return settings.configFile === undefined ? [] : ['-F', settings.configFile];
}

export async function findSsh(settings: SshSettings, platform = process.platform): Promise<string> {
  const name = settings.path ?? 'ssh';
  const found = await findProgram(name, platform);
  if (found !== undefined) return found;
  if (platform === 'win32' && /\.(bat|cmd)$/i.test(name)) {
    throw new HpcError('no-ssh', `${name} is a batch file, which can't stand in for ssh.`, {
      nextStep: 'Give the path of an ssh.exe in the settings.',
      setting: 'hpc.ssh.path',
    });
  }
  throw new HpcError('no-ssh', `Can't find the program ${name}.`, {
    nextStep: 'Install the OpenSSH client, or give its path in the settings.',
    setting: 'hpc.ssh.path',
  });
}

export async function findProgram(
  name: string,
  platform = process.platform,
): Promise<string | undefined> {
  const { default: which } = await import('which');
  const matches = (await which(name, { all: true, nothrow: true })) ?? [];
  // On Windows the search starts in the current folder, which may be a cloned repository.
  const isBareName = name === path.basename(name);
  return (
    matches
      .filter((file) => !isBareName || path.resolve(path.dirname(file)) !== process.cwd())
      // Only cmd.exe could start a .cmd or .bat shim, and it would interpret our arguments.
      .find((file) => platform !== 'win32' || /\.(exe|com)$/i.test(file))
  );
}
