// Whose program is at the other end of a connection on the loopback.
import * as fs from 'node:fs/promises';
import { userInfo } from 'node:os';
import { ifExists } from '../../../base/files';
import { LSOF, runProgram, windowsProgram } from '../../../base/programs';
import type { Ends } from '../keeper/protocol';

const ESTABLISHED = '01';
/** The kernel's list may skip a line when other connections end while it is read. */
const READINGS = 3;

export interface Peers {
  /** Whether a link reaches the browser on a command line that all users can read. */
  readonly showsLinks: boolean;
  /** Also true where that can't be told. */
  readonly isAnotherUsers: (ends: Ends) => Promise<boolean>;
}

export function peersHere(): Peers {
  const { platform } = process;
  const lookUp = platform === 'linux' ? byProc : platform === 'win32' ? byNetstat : byLsof;
  const verdicts = new WeakMap<Ends, Promise<boolean>>();
  return {
    showsLinks: platform === 'linux',
    isAnotherUsers(ends) {
      const verdict = verdicts.get(ends) ?? lookUp(ends);
      verdicts.set(ends, verdict);
      return verdict;
    },
  };
}

/** The peer's end and ours, as lsof and netstat write them. */
function spelled(ends: Ends): [string, string] {
  const spell = (address = '', port = 0): string =>
    `${address.includes(':') ? `[${address}]` : address}:${port}`;
  return [spell(ends.remoteAddress, ends.remotePort), spell(ends.localAddress, ends.localPort)];
}

export async function byLsof(ends: Ends, uid = userInfo().uid): Promise<boolean> {
  const args = ['-nPw', '-Fn', '-a', '-u', String(uid), `-iTCP:${ends.remotePort ?? 0}`];
  const { stdout } = await runProgram(LSOF, args);
  return !stdout.split('\n').includes(`n${spelled(ends).join('->')}`);
}

async function byNetstat(ends: Ends): Promise<boolean> {
  const table = await runProgram(windowsProgram('netstat'), ['-no']);
  const pid = peerInNetstat(table.stdout, ends);
  if (pid === undefined) return true;
  const user = [process.env.USERDOMAIN ?? [], userInfo().username].flat().join('\\');
  const filters = ['/FI', `PID eq ${pid}`, '/FI', `USERNAME eq ${user}`];
  const tasks = await runProgram(windowsProgram('tasklist'), [...filters, '/FO', 'CSV', '/NH']);
  return !tasks.stdout.includes(`","${pid}","`);
}

/** The id of the process at the other end. A connection that has closed has 0. */
export function peerInNetstat(table: string, ends: Ends): string | undefined {
  const [theirs, ours] = spelled(ends);
  const rows = table.split('\n').map((line) => line.trim().split(/ +/));
  return rows.find((row) => row[1] === theirs && row[2] === ours && row.at(-1) !== '0')?.at(-1);
}

async function byProc({ localPort, remotePort }: Ends): Promise<boolean> {
  for (let reading = 0; reading < READINGS; reading++) {
    const all = await listSockets();
    // Not even our own is there, as in WSL 1.
    if (all.length === 0) return false;
    const peers = all.filter(
      ({ from, to, state }) => state === ESTABLISHED && from === remotePort && to === localPort,
    );
    // WSL 2 passes Windows's connections on as root.
    if (peers[0]) return peers.some(({ uid }) => uid !== process.getuid?.() && uid !== 0);
  }
  return true;
}

async function listSockets(): Promise<{ from: number; to: number; state?: string; uid: number }[]> {
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => ifExists(fs.readFile(`/proc/net/${name}`, 'utf8'))),
  );
  const portOf = (address = ''): number => parseInt(address.split(':')[1] ?? '', 16);
  return tables
    .flatMap((table = '') => table.trim().split('\n').slice(1))
    .map((line) => {
      const [, from, to, state, , , , uid] = line.trim().split(/\s+/);
      return { from: portOf(from), to: portOf(to), state, uid: Number(uid) };
    });
}
