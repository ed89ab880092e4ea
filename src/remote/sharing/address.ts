// Where a holder listens and what lets one in, in files that only the user can read.
import * as fs from 'node:fs/promises';
import { connect } from 'node:net';
import * as path from 'node:path';
import * as v from 'valibot';
import { makeOwnFolder } from '../../base/accessLists';
import { makePrivateFolder, writeAtomically } from '../../base/files';
import { HOLDER_HOST, USERS } from '../config/holderProbe';
import { escapeTokens, quotePath } from '../config/words';
import { LOOPBACK } from '../loopback';

const GREETING_TIMEOUT_MS = 5000;

const addressSchema = v.object({
  /** A holder that serves its clients in another way has another, and is replaced. */
  protocol: v.literal(2),
  /** It is in the holder's greeting, which tells that from any program that has the port now. */
  id: v.string(),
  processId: v.number(),
  port: v.number(),
  hostKey: v.string(),
  clientKey: v.string(),
  forwards: v.boolean(),
  /** Whether making the login took a password, a code or a push. */
  neededUser: v.boolean(),
});

export type Address = v.InferOutput<typeof addressSchema>;

export function configIn(folder: string): string {
  return path.join(folder, 'config');
}

function addressIn(folder: string): string {
  return path.join(folder, 'address.json');
}

/** What takes an ssh to the holder, whatever else its config says. */
export function settingsToReach(folder: string, { port }: Address): Record<string, string> {
  const file = (name: string): string =>
    escapeTokens(quotePath(path.join(folder, name), process.platform));
  return {
    HostName: LOOPBACK,
    Port: String(port),
    User: USERS.program,
    ProxyCommand: 'none',
    ControlPath: 'none',
    ConnectTimeout: '10',
    HostKeyAlias: HOLDER_HOST,
    UserKnownHostsFile: file('known_hosts'),
    StrictHostKeyChecking: 'yes',
    CheckHostIP: 'no',
    UpdateHostKeys: 'no',
    IdentityFile: file('key'),
    IdentitiesOnly: 'yes',
    PubkeyAuthentication: 'yes',
    PreferredAuthentications: 'publickey',
    // From 10.1 on, ssh warns of any other exchange than its newest, unless one is named.
    KexAlgorithms: 'curve25519-sha256',
    HostKeyAlgorithms: 'ssh-ed25519',
    Ciphers: 'aes256-gcm@openssh.com',
    Compression: 'no',
  };
}

/** The address goes last. Whoever reads half of it finds no holder. */
export async function publish(folder: string, address: Address): Promise<void> {
  const write = (file: string, text: string): Promise<void> =>
    fs.writeFile(file, text, { mode: 0o600 });
  await makeOwnFolder(path.dirname(folder));
  await makePrivateFolder(folder);
  const settings = Object.entries(settingsToReach(folder, address));
  await write(path.join(folder, 'key'), address.clientKey);
  await write(path.join(folder, 'known_hosts'), `${HOLDER_HOST} ${address.hostKey}\n`);
  // Every ssh of the user's may read this one, through an Include.
  await writeAtomically(configIn(folder), settings.map((pair) => `${pair.join(' ')}\n`).join(''));
  await write(addressIn(folder), JSON.stringify(address));
}

/** The folder stays, or an alias's probe would have cmd.exe complain of it. */
export async function unpublish(folder: string): Promise<void> {
  for (const name of ['address.json', 'config', 'key', 'known_hosts'])
    await fs.rm(path.join(folder, name), { force: true, maxRetries: 5 });
}

/** The files are made anew at each login, so one that can't be read counts as no holder. */
export async function readAddress(folder: string): Promise<Address | undefined> {
  const text = await fs.readFile(addressIn(folder), 'utf8').catch(() => '');
  const address = v.safeParse(v.pipe(v.string(), v.parseJson(), addressSchema), text);
  return address.success ? address.output : undefined;
}

export function isAnswering({ id, port }: Address): Promise<boolean> {
  const socket = connect({ host: LOOPBACK, port, timeout: GREETING_TIMEOUT_MS });
  return new Promise<boolean>((resolve) => {
    socket.once('data', (greeting) => resolve(greeting.includes(id)));
    for (const event of ['error', 'timeout', 'close']) socket.on(event, () => resolve(false));
  }).finally(() => socket.destroy());
}
