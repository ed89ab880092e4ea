import { once } from 'node:events';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { exec } from './lab';

export const DUO_MENU = `Duo two-factor login for duo-user

Enter a passcode or select one of the following options:

 1. Duo Push to Work phone
 2. Phone call to Work phone

Passcode or option (1-2): `;

type Document = { [key: string]: string | Document };

function bson(document: Document): Buffer {
  const size = (bytes: number): Buffer => Buffer.from(new Uint32Array([bytes]).buffer);
  const fields = Object.entries(document).flatMap(([key, value]) =>
    typeof value === 'string'
      ? [Buffer.from(`\x02${key}\0`), size(value.length + 1), Buffer.from(`${value}\0`)]
      : [Buffer.from(`\x03${key}\0`), bson(value)],
  );
  const body = Buffer.concat([...fields, Buffer.alloc(1)]);
  return Buffer.concat([size(body.length + 4), body]);
}

/** Stands in for Duo's web service during the enclosing suite. It approves whatever is chosen. */
export function duoService(): { challenges: number; choices: string[] } {
  const seen = { challenges: 0, choices: [] as string[] };
  const server = createServer(async (request, reply) => {
    const form = new URLSearchParams(await text(request));
    let response: Document = { result: 'allow', status: 'Success. Logging you in...' };
    if (request.url!.includes('preauth')) {
      seen.challenges++;
      const factors = { 1: 'push1', 2: 'phone1', default: 'push1' };
      response = { result: 'auth', prompt: DUO_MENU, factors };
    } else if (request.url!.includes('auth')) {
      seen.choices.push(form.get('auto') ?? form.get('code')!);
    }
    reply.end(bson({ stat: 'OK', response }));
  });
  before(async () => {
    const request = 'openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=laptop -keyout -';
    const pem = await exec(request.split(' '));
    server.setSecureContext({ key: pem, cert: pem });
    await once(server.listen(4443, '10.77.0.1'), 'listening');
  });
  beforeEach(() => Object.assign(seen, { challenges: 0, choices: [] }));
  after(() => void server.close().closeAllConnections());
  return seen;
}
