import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type Server } from 'node:http';
import { connect, createServer as createTcpServer, type AddressInfo, type Socket } from 'node:net';
import { userInfo } from 'node:os';
import { text } from 'node:stream/consumers';
import { HpcError } from '../../../../src/base/errors';
import { openGate, type Behind, type Gate } from '../../../../src/features/apps/gate/gate';
import { ticketPath } from '../../../../src/features/apps/gate/guard';
import { newTicket, Tickets } from '../../../../src/features/apps/gate/keys';
import { byLsof, peerInNetstat } from '../../../../src/features/apps/gate/peer';
import { isKept } from '../../../../src/features/apps/keeper/client';
import { keepPort, type Keeping } from '../../../../src/features/apps/keeper/keep';
import { ownRow } from '../../../../src/features/apps/table';
import { linuxOnly } from '../../../support/helpers';

describe("an app's gate", () => {
  const secret = 'open-sesame';
  let kept: Keeping;
  const door = () => ({ ...kept, secret, path: '/lab' });
  const UPGRADE = { connection: 'Upgrade', upgrade: 'websocket' };
  let app: Server;
  let gate: Gate;
  let behind: Behind;
  let seen: IncomingMessage[];
  let uses: number;
  let isDown: boolean;

  beforeEach(async () => {
    [seen, uses, isDown] = [[], 0, false];
    app = createServer((given, response) => {
      seen.push(given);
      given.pipe(response);
    }).on('upgrade', (given, socket) => {
      seen.push(given);
      socket.write('HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
      socket.on('error', () => undefined).pipe(socket);
    });
    await once(app.listen(0, '127.0.0.1'), 'listening');
    behind = {
      async connect() {
        if (isDown) throw new HpcError('connection-lost', 'No link.', { nextStep: 'Wait.' });
        return connect((app.address() as AddressInfo).port, '127.0.0.1');
      },
      headers: {},
      usedAt: ownRow('jupyter')!.usedAt,
      noteUse: () => void uses++,
    };
    kept = await keepPort();
    gate = (await openGate(door(), behind))!;
  });
  afterEach(() => {
    gate.close();
    kept.close();
    app.close();
  });

  async function send(path: string, headers = {}, body?: string) {
    const method = body === undefined ? 'GET' : 'POST';
    const sent = request({
      host: '127.0.0.1',
      port: kept.localPort,
      path,
      headers,
      method,
      agent: false,
    });
    const answer = Promise.race([once(sent, 'response'), once(sent, 'upgrade')]);
    sent.end(body);
    const [reply, socket] = (await answer) as [IncomingMessage, Socket?];
    return { status: reply.statusCode, reply, socket, body: socket ? '' : await text(reply) };
  }

  /** As a browser follows the first page. */
  async function cookieFrom(path: string, headers = {}) {
    const [next] = /\/hpc-workbench\/enter[^"]*/.exec((await send(path, headers)).body)!;
    const { reply, body } = await send(next, headers);
    assert.match(reply.headers['set-cookie']![0]!, /HttpOnly; SameSite=Strict/);
    return { cookie: reply.headers['set-cookie']![0]!.split(';')[0]!, body };
  }

  it('lets nothing through without the secret, not even a WebSocket', async () => {
    for (const [path, headers] of [
      ['/', {}],
      ['/?token=', {}],
      [`/?token=${secret}x`, {}],
      ['/', { authorization: 'token wrong' }],
      ['/', { cookie: `hpc-app-${kept.localPort}=${secret}` }],
      [ticketPath('another'), {}],
      ['/hpc-workbench/enter/x/', {}],
      ['/hpc-workbench/ping/../../lab', {}],
    ] as const) {
      assert.equal((await send(path, headers)).status, 403, path);
      assert.equal((await send(path, { ...headers, ...UPGRADE })).status, 403, path);
    }
    assert.deepEqual([seen, uses], [[], 0]);
  });

  it('passes on what has the secret, and keeps that from the app', async () => {
    const { cookie } = await cookieFrom(ticketPath(secret));
    assert.equal((await send(`/a?x=%20&token=${secret}`, {}, 'hello')).body, 'hello');
    await send('/b', { authorization: `Bearer ${secret}` });
    await send('/c', { cookie: `own=1; ${cookie}`, authorization: 'Basic its-own' });
    assert.deepEqual(
      seen.map(({ url, headers }) => [url, headers.authorization, headers.cookie]),
      [
        ['/a?x=%20', undefined, undefined],
        ['/b', undefined, undefined],
        ['/c', 'Basic its-own', 'own=1'],
      ],
    );
  });

  it("refuses the cookie from any page but the app's own", async () => {
    const { cookie } = await cookieFrom(ticketPath(secret));
    for (const from of [
      { origin: 'http://127.0.0.1:1' },
      { origin: 'null' },
      { origin: 'http://127.0.0.1:1', ...UPGRADE },
      { 'sec-fetch-site': 'same-site' },
      { 'sec-fetch-site': 'cross-site' },
    ])
      assert.equal((await send('/', { cookie, ...from })).status, 403);
    const origin = `http://127.0.0.1:${kept.localPort}`;
    assert.equal((await send('/', { cookie, origin, ...UPGRADE })).status, 101);
  });

  it('refuses another user a cookie that all ports get, also where only Linux would always look', async () => {
    const [host] = /\w+\.localhost:\d+/.exec((await send(ticketPath(secret))).body)!;
    const own = { host, cookie: (await cookieFrom(ticketPath(secret), { host })).cookie };
    const common = { cookie: (await cookieFrom(ticketPath(secret))).cookie };
    const ways = [own, { authorization: `token ${secret}` }, common, { ...common, host }];
    for (const [isStranger, expected] of [
      [false, [true, true, true, false]],
      [true, [true, true, false, false]],
    ] as const) {
      gate.close();
      const peers = { showsLinks: false, isAnotherUsers: async () => isStranger };
      gate = (await openGate(door(), behind, peers))!;
      for (const more of [{}, UPGRADE]) {
        const answers = await Promise.all(ways.map((way) => send('/', { ...way, ...more })));
        assert.deepEqual(
          answers.map(({ status }) => status !== 403),
          expected,
        );
      }
    }
  });

  linuxOnly('tells whose a connection is by lsof, as on macOS', async () => {
    const accepted = once(app, 'connection');
    const client = connect((app.address() as AddressInfo).port, '127.0.0.1');
    const [socket] = (await accepted) as [Socket];
    const { localAddress, localPort, remotePort } = socket;
    const elsewhere = { localAddress, localPort, remotePort, remoteAddress: '127.0.0.2' };
    const verdicts = [byLsof(socket), byLsof(socket, userInfo().uid + 1), byLsof(elsewhere)];
    assert.deepEqual(await Promise.all(verdicts).finally(() => client.destroy()), [
      false,
      true,
      true,
    ]);
  });

  it("finds the other end's process in Windows's netstat, and not our own", () => {
    const table = [
      '  TCP    [::1]:24816    [::1]:50001    HERGESTELLT    11',
      '  TCP    [::1]:50001    [::1]:24816    HERGESTELLT    22',
      '  TCP    [::1]:50002    [::1]:24816    WARTEND        0',
    ].join('\r\n');
    const ends = { localAddress: '::1', localPort: 24816, remoteAddress: '::1' };
    assert.equal(peerInNetstat(table, { ...ends, remotePort: 50001 }), '22');
    assert.equal(peerInNetstat(table, { ...ends, remotePort: 50002 }), undefined);
  });

  it('takes a ticket once, while it is fresh', async () => {
    const path = ticketPath(secret);
    assert.ok(!path.includes(secret));
    assert.match((await cookieFrom(path)).body, /"\/lab"/);
    assert.equal((await send(path)).status, 403);
    assert.equal(new Tickets(secret).take(newTicket(secret, Date.now() - 1000)), false);
  });

  it('turns a pasted address into a cookie, and keeps its path as text', async () => {
    const page = { 'sec-fetch-dest': 'document' };
    assert.match((await cookieFrom(`/?token=${secret}`, page)).body, /"\/lab"/);
    const { body } = await send(`/</script>?token=${secret}`, page);
    assert.equal(body.split('</script>').length, 2);
  });

  it('counts what a user does, but neither polls nor heartbeats', async () => {
    await send(`/api/kernels?token=${secret}`);
    await send(`/lab/api/workspaces/default?token=${secret}`, {}, '');
    const { socket } = await send(`/api/kernels/1/channels?token=${secret}`, UPGRADE);
    const echo = (first: number) => (socket!.write(Buffer.from([first, 0])), once(socket!, 'data'));
    await echo(0x8a);
    assert.equal(uses, 0);
    await echo(0x81);
    assert.equal(uses, 1);
    await send(`/api/contents/a.ipynb?token=${secret}`, {}, '');
    assert.equal(uses, 2);
  });

  it('says why while the link is down', async () => {
    isDown = true;
    const { status, body } = await send(`/?token=${secret}`);
    assert.deepEqual([status, body], [503, "The app can't be reached now. No link. Wait.\n"]);
  });

  it('keeps its port between two windows, and has the next answer what came meanwhile', async () => {
    gate.close();
    await gate.ended;
    for (const host of ['127.0.0.1', '::1'])
      await assert.rejects(once(createServer().listen(kept.localPort, host), 'listening'));
    const large = 'x'.repeat(3_000_000);
    const answer = send(`/?token=${secret}`, {}, large);
    assert.ok(await isKept(kept.keeper));
    gate = (await openGate(door(), behind))!;
    assert.ok((await answer).body === large);
  });

  it('says so if no window comes', async () => {
    kept.close();
    kept = await keepPort(1);
    const { status, body } = await send(`/?token=${secret}`);
    assert.equal(status, 503);
    assert.match(body, /no window of the editor is open/);
  });

  it("gives connections only for the key, and takes no other program for the port's keeper", async () => {
    const { keeper } = kept;
    assert.equal(await text(connect(keeper.port, '127.0.0.1').end('wrong\n')), '');
    kept.close();
    await gate.ended;
    assert.equal(await isKept(keeper), false);
    const echo = createTcpServer((socket) => socket.on('error', () => undefined).pipe(socket));
    await once(echo.listen(0, '127.0.0.1'), 'listening');
    const other = { ...keeper, port: (echo.address() as AddressInfo).port };
    const opening = openGate({ ...door(), keeper: other }, behind);
    assert.equal(await opening.finally(() => echo.close()), undefined);
  });
});
