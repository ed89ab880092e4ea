import assert from 'node:assert/strict';
import { isAlive } from '../../../../src/base/processes';
import { addressOf, linkToOpen, reachApp, stopApp } from '../../../../src/features/apps/operations';
import { openInProject } from '../../../../src/features/apps/questions';
import type { AppNews } from '../../../../src/features/apps/served';
import {
  asColleague,
  ask,
  assertPrivate,
  hpcToml,
  listenersOn,
  startOn,
  textAt,
} from '../../../support/apps';
import { attaching, holdSession } from '../../../support/attaching';
import { nextOneTimeCode } from '../../../support/credentials';
import { eventually } from '../../../support/eventually';
import { busyboxImage } from '../../../support/images';
import {
  asRoot,
  exec,
  HOME,
  isRunning,
  jobField,
  killSessions,
  liveJobs,
  onLogin,
  untilState,
  wrapProgram,
} from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { ESCAPE, ScriptedUser } from '../../../support/user';

const SERVER = 'busybox httpd -f -p 18000 -h site';
const toml = `[apps.site]\ncommand = "${SERVER}"\nport = 18000\nsbatch = ["--nodelist=ggpu101"]\n`;

describe("a project's own app", () => {
  const laptop = new Laptop();
  const { attach } = attaching(laptop);
  beforeEach(() => onLogin('mkdir site; echo weights >site/index.html'));
  const fromColleague = (host: string) => asColleague(host, 'curl -s http://ggpu101:18000/');
  const setPartition = (state: string) =>
    asRoot('login', 'scontrol update PartitionName=cpu State="$1"', state);
  const withUser = (user: ScriptedUser, text: string) => {
    const project = { name: 'a', uri: 'file:///a', file: hpcToml(text), send: async () => HOME };
    return openInProject(laptop.workbench, user, laptop.cluster, { name: 'site', project });
  };
  function reload(): AppNews[] {
    const news: AppNews[] = [];
    laptop.workbench.dispose();
    laptop.workbench = laptop.openWindow();
    laptop.workbench.servedApps.onNews((one) => news.push(one));
    return news;
  }
  const polling = <T>(what: string, check: () => T | Promise<T>) =>
    eventually(what, async () => {
      await laptop.cluster.connect();
      await laptop.cluster.jobs.refresh();
      return check();
    });

  /** Whether the second user can listen on a port of the laptop, for each address of its loopback. */
  async function takenByColleague(port: number): Promise<string[]> {
    const listen = (family: string, host: string) =>
      `python3 -c 'import socket as s; s.create_server(("${host}", ${port}), family=s.${family})' 2>/dev/null && echo yes || echo no`;
    const script = `${listen('AF_INET', '127.0.0.1')}; ${listen('AF_INET6', '::1')}`;
    return (await asColleague('laptop', script)).split('\n');
  }
  const keeperOf = async ({ localPort }: { localPort: number }) =>
    Number(/pid=(\d+)/.exec(await exec(['ss', '-Hltnp', `sport = ${localPort}`]))![1]);

  for (const route of ['forward', 'relay']) {
    it(`is out of a colleague's reach by ${route}, and keeps its address through a lost link and a reload${route === 'relay' ? ' #full' : ''}`, async () => {
      laptop.use({ route });
      const app = await startOn(laptop, 'site', { toml });
      assert.equal(await textAt(app, ''), 'weights\n');
      assert.deepEqual([await fromColleague('ggpu101'), await fromColleague('login')], ['', '']);
      assert.deepEqual(await listenersOn('ggpu101'), ['sshd']);
      await assertPrivate(app);
      // A link may stand on the browser's command line.
      const link = linkToOpen(app, '127.0.0.1');
      assert.match(await asColleague('laptop', `curl -s ${link}`), /This app is private/);
      assert.equal((await fetch(link)).status, 200);
      assert.match(await asColleague('laptop', `curl -s ${addressOf(app)}`), /This app is private/);

      await killSessions('researcher');
      await eventually('it answers again', () => textAt(app, ''));
      laptop.workbench.dispose();
      assert.deepEqual(await takenByColleague(app.localPort), ['no', 'no']);
      reload();
      await polling('the next window serves it', () => textAt(app, ''));
    });
  }

  for (const [transport, canMultiplex] of [
    ['openssh', true],
    ['openssh', false],
    ['builtin', false],
  ] as const) {
    it(`needs no second one-time code over ${transport}${canMultiplex ? '' : ' with our holder'} #full`, async () => {
      laptop.configure('Host hlrn', ' HostName login', ' User otp-user');
      laptop.ssh = { canMultiplex };
      laptop.answer = nextOneTimeCode;
      laptop.use({ transport });
      const app = await startOn(laptop, 'site', {
        toml: toml.replace('-h site', '-h /etc'),
        folder: '~',
      });
      assert.match(await textAt(app, 'hosts'), /ggpu101/);
      assert.equal(laptop.prompts.length, 1);
    });
  }

  it('moves, with a new secret, whenever its port has been free, and frees it at its end #full', async () => {
    let app = await startOn(laptop, 'site', { toml });
    async function assertMoved(): Promise<void> {
      const moved = await reachApp(laptop.workbench, laptop.cluster, app.id);
      assert.equal(await textAt(moved, ''), 'weights\n');
      assert.equal((await ask({ ...moved, secret: app.secret }, '')).status, 403);
      app = moved;
    }
    const news: AppNews[] = [];
    laptop.workbench.servedApps.onNews((one) => news.push(one));
    process.kill(await keeperOf(app), 'SIGKILL');
    await eventually('it has moved', () => news[0]?.what === 'moved');
    await assertMoved();

    // As after a restart, when another process has the id of the window that served it.
    laptop.workbench.dispose();
    await laptop.workbench.idle();
    await laptop.workbench.apps.edit(app.id, { holder: 1 });
    const killed = await keeperOf(app);
    process.kill(killed, 'SIGKILL');
    await eventually('it has gone', () => !isAlive(killed));
    assert.equal((await takenByColleague(app.localPort))[1], 'yes');
    reload();
    await laptop.cluster.connect();
    await assertMoved();

    const keeper = await keeperOf(app);
    await stopApp(laptop.workbench, laptop.cluster, app);
    await eventually('its keeper has ended', () => !isAlive(keeper));
  });

  it('starts when its job does, though the window was reloaded during the wait #full', async () => {
    await setPartition('DOWN');
    try {
      const starting = startOn(laptop, 'site', { toml }).catch(String);
      await eventually('it is on record', async () => (await laptop.workbench.apps.all())[0]);
      // The process that waited is gone.
      const [{ id, jobId }] = await laptop.workbench.apps.all();
      const news = reload();
      await laptop.workbench.apps.edit(id, { holder: undefined });
      await laptop.workbench.allocations.release(laptop.cluster, jobId, true);
      void starting;
      await setPartition('UP');
      await polling('it is ready', () => news[0]?.what === 'ready');
      assert.equal(
        await textAt(await reachApp(laptop.workbench, laptop.cluster, id), ''),
        'weights\n',
      );
    } finally {
      await setPartition('UP');
    }
  });

  it('gives its job back when it is stopped in the queue #full', async () => {
    const starting = startOn(laptop, 'site', { toml, sbatchArgs: ['--begin=now+600'] });
    const outcome = assert.rejects(starting, { kind: 'cancelled' });
    const app = await eventually('it waits', async () => (await laptop.workbench.apps.all())[0]);
    await stopApp(laptop.workbench, laptop.cluster, app);
    await outcome;
    assert.deepEqual([await liveJobs(), await laptop.workbench.apps.all()], [[], []]);
  });

  it('tells why it ended, at its start or later, and gives its job back #full', async () => {
    const failing = (command: string) => `[apps.site]\ncommand = "${command}"\nport = 18000`;
    await assert.rejects(
      startOn(laptop, 'site', { toml: failing('echo CUDA out of memory >&2; exit 3') }),
      /site ended before it answered.*CUDA out of memory/,
    );
    await assert.rejects(startOn(laptop, 'site', { toml: failing('vllm serve') }), /has no vllm/);
    assert.deepEqual(await liveJobs(), []);

    const news: AppNews[] = [];
    laptop.workbench.servedApps.onNews((one) => news.push(one));
    const later = `${SERVER} & until [ -e stop ]; do sleep 0.1; done; echo it broke; exit 4`;
    const { jobId } = await startOn(laptop, 'site', { toml: failing(later) });
    await onLogin('touch stop');
    await untilState(jobId, 'CANCELLED');
    assert.match(String(news[0]?.what), /has ended with exit code 4.*it broke/);
  });

  it('gets its variables, setup, tokens and socket, and is waited for until it is ready #full', async () => {
    await laptop.workbench.tokens.set({ name: 'HF_TOKEN', value: 'hf-1' });
    await onLogin(`cat >serve.py <<'END'
import http.server, os, socketserver
class Handler(http.server.BaseHTTPRequestHandler):
    asked = 0
    def do_GET(self):
        Handler.asked += 1
        self.send_response(200 if Handler.asked > 3 else 503)
        self.end_headers()
        self.wfile.write(" ".join(map(os.getenv, ["MODEL", "MADE", "HF_TOKEN"])).encode())
    def log_message(self, *_): pass
socketserver.UnixStreamServer(os.environ["HPC_APP_SOCKET"], Handler).serve_forever()
END`);
    const user = new ScriptedUser().answers('Give HF_TOKEN to', 'Allow');
    const app = await withUser(
      user,
      `[apps.site]\ncommand = "python3 serve.py"\nsocket = true\nready = "/health"\nsbatch = []
       env = { MODEL = "it's $HOME" }\nsetup = "export MADE=yes"\ntokens = ["HF_TOKEN"]\nenvironment = {}`,
    );
    user.done();
    assert.equal(await textAt(app, ''), "it's $HOME yes hf-1");
  });

  it('asks before it starts where it needs the network, and before a job is spent #full', async () => {
    const text = `${toml}network = true\nenvironment = {}`;
    const user = new ScriptedUser().answers(
      /Other users could reach site[^]*needs the network/,
      ESCAPE,
    );
    await assert.rejects(withUser(user, text), { kind: 'cancelled' });
    await assert.rejects(startOn(laptop, 'site', { toml: text }), /other users could reach it/);
    assert.deepEqual(await liveJobs(), []);
    const app = await withUser(user.answers('Other users', 'Start Anyway'), text);
    assert.deepEqual(
      [await textAt(app, ''), await fromColleague('login')],
      ['weights\n', 'weights'],
    );
    await assert.rejects(withUserAgain(), /Another program on the node has port 18000/);

    function withUserAgain() {
      return withUser(
        user.answers('In which job?', 'As in hpc.toml').answers('Other users', 'Start Anyway'),
        text,
      );
    }
  });

  it("asks before it starts where it can't have a private network #full", async () => {
    const image = await busyboxImage();
    const inImage = `${toml}environment = { container = { runtime = "apptainer", image = "${image}" } }`;
    const user = new ScriptedUser().answers(/takes python3/, ESCAPE);
    await assert.rejects(withUser(user, inImage), { kind: 'cancelled' });
    // As on a site that has user.max_net_namespaces at 0.
    const limited = 'echo 0 >/proc/sys/user/max_net_namespaces; exec /usr/bin/python3 "$@"';
    await wrapProgram('python3', `exec unshare -r sh -c '${limited}' sh "$@"`);
    reload();
    user.answers(/lets no user make a private network/, ESCAPE);
    await assert.rejects(withUser(user, `${toml}environment = {}`), { kind: 'cancelled' });
    user.done();
    assert.deepEqual([await liveJobs(), await isRunning(SERVER)], [[], false]);
  });

  it("runs beside a window in that window's job, which Stop leaves running #full", async () => {
    const { jobId, alias } = await attach({ idleMinutes: 5 / 60 });
    const session = await holdSession(alias);
    const user = new ScriptedUser().answers('In which job?', `Job ${jobId} `);
    const app = await withUser(user, toml.replace(/sbatch.*/, ''));
    // The app's link must not hide the window's connection from the idle end.
    await onLogin('sleep 10');
    assert.equal(await textAt(app, ''), 'weights\n');
    assert.deepEqual(await stopApp(laptop.workbench, laptop.cluster, app), { hasEndedJob: false });
    assert.deepEqual([await isRunning(SERVER), await liveJobs()], [false, [jobId]]);
    session.kill();
  });

  for (const route of ['forward', 'relay']) {
    it(`keeps its job while it is used by ${route}, and no longer #full`, async () => {
      laptop.use({ route });
      const app = await startOn(laptop, 'site', { toml, idleMinutes: 4 / 60 });
      const until = Date.now() + 10_000;
      await eventually('it has been used for long', async () => {
        return (await textAt(app, '')) && Date.now() > until;
      });
      assert.equal(await jobField(app.jobId, 'State'), 'RUNNING');
      await untilState(app.jobId, 'COMPLETED');
      await polling('its row has gone', async () => !(await laptop.workbench.apps.all())[0]);
    });
  }
});
