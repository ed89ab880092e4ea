import * as fs from 'node:fs/promises';
import { HpcError, messageOf } from '../../base/errors';
import { followLinks, ifExists, writeAtomically } from '../../base/files';
import { userConfigFile, type SshSettings } from '../sshProgram';
import { settingsOf } from './effective';
import { quotePath } from './words';

export function includeLine(file: string, platform: NodeJS.Platform = process.platform): string {
  // Include takes a glob. Brackets make its special characters literal with no backslash.
  const literal = platform === 'win32' ? file : file.replace(/[*?[]/g, '[$&]');
  return `Include ${quotePath(literal, platform)}`;
}

/**
 * Puts `line` first, since ssh takes the first value of each setting and an Include below a Host
 * belongs to that host. Every other byte stays as it is, whatever its encoding.
 */
export function withFirstLine(config: Buffer, line: string): Buffer {
  const text = config.toString('latin1');
  const byteOrderMark = text.startsWith('\xef\xbb\xbf') ? 3 : 0;
  const lineEnd = /\r?\n/.exec(text)?.[0] ?? '\n';
  const first = Buffer.from(line + lineEnd);
  const rest = config.subarray(byteOrderMark);
  if (rest.subarray(0, first.length).equals(first)) return config;
  return Buffer.concat([config.subarray(0, byteOrderMark), first, rest]);
}

/** Makes the user's SSH config include `file`. This is the only edit that we make to it. */
export async function addInclude(settings: SshSettings, file: string): Promise<void> {
  const configFile = userConfigFile(settings);
  const line = includeLine(file);
  try {
    const target = await followLinks(configFile);
    // A rename would replace even a read-only file, and root passes every access check.
    const stat = await ifExists(fs.stat(target));
    if (stat && !(stat.mode & 0o200)) throw new Error(`${target} is read-only`);
    await ifExists(fs.access(target, fs.constants.W_OK));
    const config = (await ifExists(fs.readFile(target))) ?? Buffer.alloc(0);
    await writeAtomically(target, withFirstLine(config, line), {
      check: (draft) => settingsOf({ ...settings, configFile: draft }, 'hpc-workbench-check'),
      inPlace: stat && (stat.nlink > 1 || process.platform === 'win32'),
    });
  } catch (cause) {
    throw new HpcError('ssh-config', `Can't add a line to ${configFile}, so it is unchanged.`, {
      stderr: cause instanceof HpcError ? cause.stderr : messageOf(cause),
      nextStep: `Make it writable, or add this as its first line yourself: ${line}`,
      cause,
    });
  }
}
