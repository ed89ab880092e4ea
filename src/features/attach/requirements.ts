// What is known to stop an editor's server on a cluster, and what mends each.
import { posix } from 'node:path';
import { quoteForShell } from '../../remote/quote';
import requirementsScript from './requirements.sh';

/** A change to one of Remote-SSH's settings. With `host`, to that host's value alone. */
export interface SettingFix {
  readonly label: string;
  readonly setting:
    | 'connectTimeout'
    | 'localServerDownload'
    | 'lockfilesInTmp'
    | 'remotePlatform'
    | 'serverInstallPath';
  readonly value: string | number | boolean;
  readonly host?: string;
}

export type FixAction =
  'addInclude' | 'attach' | 'connect' | 'newPreset' | 'openSettings' | 'showSpace' | 'useRelay';

/** Something that the host does for the cluster and the job. */
export interface ActionFix {
  readonly label: string;
  readonly action: FixAction;
}

export interface Check {
  readonly name: string;
  readonly verdict: 'passed' | 'failed' | 'warning' | 'skipped';
  readonly detail: string;
  readonly fixes?: readonly (SettingFix | ActionFix)[];
}

/** How the editor that is in use installs its server. */
export interface EditorServer {
  /** Under the home folder, or absolute. */
  readonly folder: string;
  readonly downloadHost: string;
}

export const MICROSOFT_SERVER: EditorServer = {
  folder: '.vscode-server',
  downloadHost: 'update.code.visualstudio.com',
};

/** What is known beforehand of where the server would run. */
export interface ServerSetup {
  readonly alias: string;
  /** A folder off the home quota, if the user has one. */
  readonly elsewhere: string | undefined;
  readonly loginArch: string;
  /** Why the server won't fit under the quota, if it won't. */
  readonly shortage: string | undefined;
}

const LEAST_GLIBC_MINOR = 28;
const ELF_MACHINES: Readonly<Record<string, string>> = {
  '3e00': 'x86_64',
  b700: 'aarch64',
  '1500': 'ppc64le',
};

/** What `sh` is to read on its input. No login shell has to quote it that way. */
export function requirementsScriptFor({ folder, downloadHost }: EditorServer): string {
  return `set -- ${quoteForShell([folder, downloadHost])}\n${requirementsScript}`;
}

export function judgeRequirements(output: string, setup: ServerSetup): Check[] {
  const all = (name: string): string[] =>
    [...output.matchAll(new RegExp(`^${name}=(.*)$`, 'gm'))].map(([, value = '']) => value);
  const fact = (name: string): string | undefined => all(name)[0];
  const moveServer = (label: string, value: string): SettingFix => ({
    label,
    setting: 'serverInstallPath',
    host: setup.alias,
    value,
  });
  const { elsewhere } = setup;
  const offHome = elsewhere ? [moveServer(`Install the server in ${elsewhere}`, elsewhere)] : [];
  const arch = fact('arch') ?? '';
  const forArch = posix.join(
    fact('place')?.replace(/\/\.[^/]*-server.*/, '') ?? '',
    `.editor-${arch}`,
  );
  return [
    judgeRoom(fact('writeError') ?? setup.shortage, offHome),
    judgeLibc(fact('libc') ?? ''),
    judgeArch(
      arch,
      all('installed'),
      setup,
      moveServer(`Keep a server for ${arch} alone`, forArch),
    ),
    judgeInternet(fact('internet')),
    judgeLocks(fact('fileSystem') ?? '', fact('locks') === 'broken'),
  ];
}

function judgeRoom(problem: string | undefined, moves: readonly SettingFix[]): Check {
  const name = "Room for the editor's server";
  if (problem === undefined)
    return { name, verdict: 'passed', detail: 'Its folder can be written.' };
  const tidy = { label: 'What Is Using My Space?', action: 'showSpace' } as const;
  return { name, verdict: 'failed', detail: problem, fixes: [...moves, tidy] };
}

function judgeLibc(libc: string): Check {
  const name = 'C library';
  const [, minor] = /(?:glibc|GNU C Library).*?\b2\.(\d+)/.exec(libc) ?? [];
  if (Number(minor) >= LEAST_GLIBC_MINOR)
    return { name, verdict: 'passed', detail: `glibc 2.${minor ?? ''}` };
  const found = minor === undefined ? 'There is no glibc' : `glibc is 2.${minor}`;
  return {
    name,
    // Some editors have a server for Alpine.
    verdict: libc.includes('musl') ? 'warning' : 'failed',
    detail: `${found}, and the server needs 2.${LEAST_GLIBC_MINOR} or later. A container can bring one.`,
    fixes: [{ label: 'Make a preset with a newer container', action: 'newPreset' }],
  };
}

function judgeArch(
  arch: string,
  installed: readonly string[],
  { loginArch }: ServerSetup,
  separate: SettingFix,
): Check {
  const name = 'Architecture';
  const foreign = installed.map((code) => ELF_MACHINES[code] ?? arch).find((old) => old !== arch);
  if (foreign) {
    const detail = `The installed server is for ${foreign}, and the node is ${arch}.`;
    return { name, verdict: 'failed', detail, fixes: [separate] };
  }
  if (arch === loginArch) return { name, verdict: 'passed', detail: arch };
  const detail = `The node is ${arch} and the login node is ${loginArch}, and they share a home folder.`;
  return { name, verdict: 'warning', detail, fixes: [separate] };
}

function judgeInternet(status: string | undefined): Check {
  const name = 'Internet on the node';
  if (status === '0') return { name, verdict: 'passed', detail: 'It can download the server.' };
  return {
    name,
    verdict: 'warning',
    detail: `It can't download the server${status === undefined ? ', for lack of curl or wget' : ''}.`,
    fixes: [
      { label: 'Download it on this computer', setting: 'localServerDownload', value: 'always' },
    ],
  };
}

function judgeLocks(fileSystem: string, isBroken: boolean): Check {
  const name = 'Lock files';
  if (!isBroken && !/^(nfs|afs|k-afs|cifs|smb)/.test(fileSystem)) {
    return { name, verdict: 'passed', detail: `Locks work on ${fileSystem}.` };
  }
  return {
    name,
    verdict: isBroken ? 'failed' : 'warning',
    detail: `The server's folder is on ${fileSystem}, where locks ${isBroken ? 'fail' : 'may hang'}.`,
    fixes: [{ label: 'Keep lock files in /tmp', setting: 'lockfilesInTmp', value: true }],
  };
}
