// The command with which an alias asks whether our process holds a login. It needs only ssh itself.
import { win32 } from 'node:path';
import { quoteForShell } from '../quote';
import type { JobEntry } from './entry';
import { withSlashes } from './words';

/** What our own ssh config for a holder calls it. */
export const HOLDER_HOST = 'hpc-workbench-login';
/** A client's user name says how it is served. A probe's command is a `Question`. */
export const USERS = { window: 'window', program: 'program', probe: 'probe' } as const;
/**
 * The answer is an exit status. It is 0 if the login has room for a `session`, forwards a `port`,
 * or does both for a `window`. `clients` counts the other ones, and `end` logs out.
 */
export type Question = 'session' | 'port' | 'window' | 'clients' | 'end';

export function probeWords(asked: Question): string[] {
  return ['-l', USERS.probe, HOLDER_HOST, asked];
}

/** For `Match exec`, where no version of ssh takes a double quote, and not all a backslash. */
export function probeCommand(
  ssh: string,
  { configFile, usesCmd }: NonNullable<JobEntry['holder']>,
  asked: Question,
  platform: NodeJS.Platform,
): string {
  const question = probeWords(asked).join(' ');
  const [sshPath, configPath] = [withSlashes(ssh, platform), withSlashes(configFile, platform)];
  if (!usesCmd) return `${forShell(sshPath)} -nq -F ${forShell(configPath)} ${question}`;
  // Both of these commands take the rest of their text for a path, spaces and all.
  const [program, config] = [win32.parse(sshPath), win32.parse(configPath)];
  const setUp = `cd /d ${forCmd(config.dir)}&& set PATH=${forCmd(program.dir)}`;
  return `${setUp}&& ${forCmd(program.base)} -nq -F ${config.base} ${question}`;
}

/** A wildcard stands for each character that can't be written. */
function forShell(file: string): string {
  return file
    .split(/['"\\!]/)
    .map((part) => quoteForShell([part]))
    .join('?');
}

function forCmd(file: string): string {
  return file.replace(/[&()^<>|]/g, '^$&');
}
