import * as fs from 'node:fs/promises';
import { homedir } from 'node:os';
import { win32 } from 'node:path';
import { dependsOnAccessList } from '../../base/accessLists';
import { HpcError, messageOf } from '../../base/errors';
import { followLinks, ifExists, writeAtomically } from '../../base/files';
import { userConfigFile, type SshSettings } from '../sshProgram';
import { settingsOf } from './effective';
import { quotePath } from './words';

export function includeLine(
  file: string,
  platform = process.platform,
  home = homedir(),
  { HOME } = process.env,
): string {
  const fromHome = platform === 'win32' ? pathFromHome(file, home) : undefined;
  const isHomeElsewhere = HOME !== undefined && win32.relative(home, HOME) !== '';
  // To ssh, the ~ of an Include is HOME if that is set.
  if (fromHome === undefined || isHomeElsewhere) return lineFor([file], platform);
  // Git's ssh, and Microsoft's before 8.1, take C:/ for a relative path and skip the file.
  // Microsoft's garbles a HOME that is not ASCII, so with one each finds it by one of the names.
  return lineFor(/^\p{ASCII}*$/u.test(HOME ?? '') ? [fromHome] : [file, fromHome], platform);
}

/** HOME may have been another when the line was added. */
function everyIncludeLine(file: string): string[] {
  const home = homedir();
  const values = [undefined, home, win32.join(home, 'elsewhere')];
  return values.map((HOME) => includeLine(file, process.platform, home, { HOME }));
}

function pathFromHome(file: string, home: string): string | undefined {
  const rest = win32.relative(home, file);
  return rest.startsWith('..') || win32.isAbsolute(rest) ? undefined : `~/${rest}`;
}

function lineFor(names: readonly string[], platform: NodeJS.Platform): string {
  // Include takes a glob. Brackets make its special characters literal with no backslash.
  // From 9.9 on, ssh takes a % for a token, so a wildcard stands for that.
  const globs = names.map((name) =>
    quotePath(name.replace(/[*?[]/g, '[$&]').replaceAll('%', '?'), platform),
  );
  return `Include ${globs.join(' ')}`;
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

/** Undoes `withFirstLine`, also where the user has put lines above ours since. */
export function withoutLine(config: Buffer, line: string): Buffer {
  const ours = Buffer.from(line).toString('latin1');
  const lines = config.toString('latin1').split(/(?<=\n|^\xef\xbb\xbf)/);
  const kept = lines.filter((old) => old.replace(/\r?\n$/, '') !== ours);
  return Buffer.from(kept.join(''), 'latin1');
}

/** Makes the user's SSH config include `file`. This is the only change that we make to it. */
export async function addInclude(settings: SshSettings, file: string): Promise<void> {
  const line = includeLine(file);
  await editUserConfig(settings, (config) => withFirstLine(config, line), {
    action: 'add a line to',
    nextStep: `Make it writable, or add this as its first line yourself: ${line}`,
  });
}

export async function removeInclude(settings: SshSettings, file: string): Promise<void> {
  const line = includeLine(file);
  await editUserConfig(settings, (config) => everyIncludeLine(file).reduce(withoutLine, config), {
    action: 'remove a line from',
    nextStep: `Make it writable, or remove this line yourself: ${line}`,
  });
}

async function editUserConfig(
  settings: SshSettings,
  edit: (config: Buffer) => Buffer,
  { action, nextStep }: { action: string; nextStep: string },
): Promise<void> {
  const configFile = userConfigFile(settings);
  try {
    const target = await followLinks(configFile);
    const config = (await ifExists(fs.readFile(target))) ?? Buffer.alloc(0);
    const edited = edit(config);
    if (edited.equals(config)) return;
    // Windows PowerShell's ">" writes it, and with no ssh at hand nothing else would object.
    if (/^(\xff\xfe|\xfe\xff)/.test(config.toString('latin1', 0, 2))) {
      throw new Error('It is in UTF-16, which ssh does not read. Save it as UTF-8.');
    }
    // A rename would replace even a read-only file, and root passes every access check.
    const stat = await ifExists(fs.stat(target));
    if (stat && !(stat.mode & 0o200)) throw new Error(`${target} is read-only`);
    await ifExists(fs.access(target, fs.constants.W_OK));
    await writeAtomically(target, edited, {
      check: (draft) => settingsOf({ ...settings, configFile: draft }, 'hpc-workbench-check'),
      inPlace:
        stat &&
        (stat.nlink > 1 || process.platform === 'win32' || (await dependsOnAccessList(target))),
    });
  } catch (cause) {
    throw new HpcError('ssh-config', `Can't ${action} ${configFile}, so it is unchanged.`, {
      stderr: cause instanceof HpcError ? cause.stderr : messageOf(cause),
      nextStep,
      cause,
    });
  }
}
