import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import fc from 'fast-check';
import { addAlias, addPresetAlias } from '../../../../src/features/attach/aliases';
import { containerAt } from '../../../../src/features/attach/environment';
import {
  cpuOffers,
  gpuOffers,
  memoryOffers,
  minuteOffers,
} from '../../../../src/features/attach/offers';
import { getPreset, parsePresets } from '../../../../src/features/attach/presets';
import { forPyxis } from '../../../../src/features/attach/pyxis';
import { judgeRequirements } from '../../../../src/features/attach/requirements';
import { SERVER_SCRIPT } from '../../../../src/features/attach/server';
import { statusOf, type Watched } from '../../../../src/features/attach/vscode/statusText';
import { parseWebAddresses } from '../../../../src/features/attach/webAddresses';
import { authorityOf, hostOfAuthority } from '../../../../src/features/attach/windows';
import { withFirstLine, withoutLine } from '../../../../src/remote/config/include';
import { OurConfig } from '../../../../src/remote/config/ourConfig';
import type { Account } from '../../../../src/slurm/account';
import type { Job } from '../../../../src/slurm/job';
import type { Node } from '../../../../src/slurm/sinfo';
import { Sites } from '../../../../src/sites/sites';
import { examples, scratchFolder } from '../../../support/helpers';

describe('presets', () => {
  it('fills in defaults, and reports a bad entry without losing the others', () => {
    const presets = parsePresets([
      { name: 'a', cluster: 'x' },
      { name: 'a', cluster: 'x' },
      { name: 'b', cluster: 'x', idleMinutes: -1 },
      { name: 'c', cluster: 'x', environment: { conda: 'a', venv: 'b' } },
      { name: 'a', cluster: 'y', gpus: 1 },
    ]);
    const defaults = {
      sbatchArgs: [],
      environment: {},
      tokens: [],
      idleMinutes: 60,
      forwardAgent: false,
    };
    assert.deepEqual(presets.all, [{ name: 'a', cluster: 'x', ...defaults }]);
    assert.deepEqual(presets.faults, [
      'Preset 2 in the settings: its name is taken.',
      'Preset 3 in the settings: "idleMinutes" must be a number of minutes, or 0 for never.',
      'Preset 4 in the settings: "environment" takes only one of "conda", "venv", "uv" and "container".',
      'Preset 5 in the settings: "gpus" is not a known key.',
    ]);
    assert.throws(
      () => getPreset(presets, 'x', 'b'),
      /no preset named "b".*Preset 3.*Use one of: a\./,
    );
  });
});

describe("a container's kind", () => {
  examples(
    (image: string) => containerAt(image).runtime,
    [
      ['~/a b.SIF', 'apptainer'],
      ['/scratch/sandbox', 'apptainer'],
      ['docker://ubuntu', 'apptainer'],
      ['/users/ann/.edf/a.toml', 'edf'],
      ['ngc-25.01', 'edf'],
      ['a.sqsh', 'pyxis'],
      ['/scratch/a.sqsh', 'pyxis'],
      ['nvcr.io#nvidia/pytorch:25.01-py3', 'pyxis'],
    ],
  );
});

describe("a Pyxis container's paths", () => {
  const account = { home: '/h' } as Account;
  examples(
    ([image, ...binds]: [string, ...string[]]) => {
      const { container } = forPyxis(account, { container: { runtime: 'pyxis', image, binds } });
      return [container?.image, ...(container?.binds ?? [])];
    },
    [
      [
        ['~/a.sqsh', '~', '~/a:~/b:ro'],
        ['/h/a.sqsh', '/h', '/h/a:/h/b:ro'],
      ],
      [
        ['images/a.sqsh', '/a~:/b'],
        ['./images/a.sqsh', '/a~:/b'],
      ],
      [['nvcr.io#a/b:1'], ['nvcr.io#a/b:1']],
    ],
  );
});

describe('what the first attach offers', () => {
  const node = (type: string | undefined, gpus: number, cpus: number, takesJobs = true): Node => ({
    name: 'n',
    state: 'mixed',
    reason: null,
    takesJobs,
    cpus: { free: cpus, total: 12 },
    megabytes: { free: 5000, total: 9000 },
    gpus: [{ type, free: gpus, total: 4 }],
  });
  const shown = (offers: { amount: number; isFree: boolean }[]) =>
    offers.map(({ amount, isFree }) => `${amount}${isFree ? '' : ' waits'}`).join(', ');

  it('counts as free only what one node has free, along with the earlier answers', () => {
    const gpus = gpuOffers(
      [node('a100', 3, 2), node('a100', 1, 12), node('v100', 4, 12, false)],
      new Sites().get(),
    );
    assert.equal(shown(gpus.filter(({ type }) => type === 'a100')), '1, 2, 3, 4 waits');
    assert.equal(shown(gpus.filter(({ type }) => type === 'v100')), '1 waits, 2 waits, 4 waits');
    assert.equal(shown(cpuOffers(gpus[0]!.nodes)), '1, 2, 4, 8, 12');
    assert.equal(shown(cpuOffers(gpus[1]!.nodes)), '1, 2, 4 waits, 8 waits, 12 waits');
    assert.equal(shown(memoryOffers(gpus[1]!.nodes)), '2, 4, 8 waits');
  });

  it('offers no memory where Slurm knows of none', () => {
    assert.deepEqual(
      memoryOffers([{ ...node(undefined, 0, 1), megabytes: { free: 1, total: 1 } }]),
      [],
    );
  });

  examples(minuteOffers, [
    [1800, [30]],
    [3 * 3600, [60, 120, 180]],
    [null, [60, 120, 240, 480, 720, 1440]],
  ]);
});

describe('addresses in a log', () => {
  examples(
    (log: string) =>
      parseWebAddresses(log, 'n1', ['n1', 'n2']).map(
        (a) => `${a.node} ${a.host}:${a.port}${a.path}`,
      ),
    [
      ['http://localhost:6006/', ['n1 localhost:6006/']],
      ['http://n2.cluster.example:6006/', ['n2 n2:6006/']],
      ['http://n1:8888/?token=a http://127.0.0.1:8888/?token=a', ['n1 n1:8888/?token=a']],
      ['http://0.0.0.0:8000.', ['n1 localhost:8000/']],
      [
        'http://127.0.0.1:8888/lab?token=a http://localhost:8888/api',
        ['n1 localhost:8888/lab?token=a'],
      ],
      ['http://[::1]:1/?token=old http://localhost:1/?token=new', ['n1 localhost:1/?token=new']],
      ['https://example.org:8443/ http://n3:80/ http://localhost:99999/', []],
    ],
  );

  it('belong to a node that Slurm knows with its domain', () => {
    const found = parseWebAddresses('http://n1:1/ http://n1.lab:2/', 'n0.lab', [
      'n0.lab',
      'N1.lab',
    ]);
    assert.deepEqual(
      found.map(({ node }) => node),
      ['N1.lab', 'N1.lab'],
    );
  });
});

describe("what the editor's server needs", () => {
  const verdicts = (output: string, loginArch = 'x86_64') =>
    judgeRequirements(output, {
      alias: 'a',
      elsewhere: '/scratch/ann',
      loginArch,
      shortage: undefined,
    })
      .filter(({ verdict }) => verdict !== 'passed')
      .map(({ name, verdict, fixes }) => [
        name,
        verdict,
        (fixes?.[0] as { value?: unknown }).value,
      ]);
  const healthy =
    'place=/home/ann/.vscode-server\narch=x86_64\nfileSystem=ext4\nlibc=glibc 2.28\ninternet=0\n';

  examples(verdicts, [
    [healthy, []],
    ['libc=GNU C Library (Debian GLIBC 2.36-9) stable release version 2.36.\n' + healthy, []],
    ['libc=glibc 2.17\n' + healthy, [['C library', 'failed', undefined]]],
    ['libc=musl libc (x86_64)\n' + healthy, [['C library', 'warning', undefined]]],
    ['arch=aarch64\n' + healthy, [['Architecture', 'warning', '/home/ann/.editor-aarch64']]],
    ['fileSystem=nfs\n' + healthy, [['Lock files', 'warning', true]]],
    [
      'writeError=Disk quota exceeded\n' + healthy,
      [["Room for the editor's server", 'failed', '/scratch/ann']],
    ],
  ]);
});

describe('the status bar', () => {
  const running = (endsAt: number | null): Watched => ({
    cluster: 'c',
    node: 'n1',
    endsAt,
    job: { id: '7', state: 'RUNNING' } as Job,
  });
  const queued = {
    ...running(null),
    job: { id: '8', state: 'PENDING', reason: 'Priority', startTime: null } as Job,
  };
  const shown = (jobs: [Watched, ...Watched[]]) => {
    const { text, icon, isUrgent } = statusOf(jobs, 0);
    assert.equal(icon === 'warning', isUrgent);
    return isUrgent ? `${text}!` : text;
  };

  it('shows the node and the time left, and turns urgent for the last ten minutes', () => {
    assert.deepEqual(
      [
        shown([running(601_000)]),
        shown([running(600_000), queued]),
        shown([running(null)]),
        shown([queued]),
      ],
      ['n1 · 10m', 'n1 · 10m +1!', 'n1', 'Job 8 queued'],
    );
  });

  it("says that it is stale while the queue can't be read", () => {
    const { text, icon, tooltip } = statusOf([{ ...running(601_000), staleSince: 0 }], 0);
    assert.deepEqual([text, icon], ['n1 · 10m · stale', 'debug-disconnect']);
    assert.match(tooltip, /\(stale: last read at .+\): n1, 10m left$/);
  });
});

describe('our SSH config', () => {
  const inScratch = scratchFolder();
  const open = () => new OurConfig(inScratch(), () => ({ configFile: inScratch('users-config') }));

  it('opens the stored entries, and adds to them', async () => {
    fs.copyFileSync('test/fixtures/stored/ssh/entries.json', inScratch('entries.json'));
    const [old] = await open().entries('job');
    const second = await addAlias(open(), 'Hlrn', { ...old!, jobId: '8_1' });
    assert.equal(second.alias, 'hlrn-ggpu101-8-1');
    assert.match(
      fs.readFileSync(open().file, 'utf8'),
      /Host hlrn\n[^]*Host hlrn-ggpu101\n {2}HostName ggpu101\n {2}Port 20002\n.*\n.*-W "\[%h\]:%p" hlrn\n/,
    );
  });

  it('gives every preset an alias of its own, in lower-case letters, digits and hyphens', async () => {
    const names = [
      ...new Set(fc.sample(fc.string({ unit: 'grapheme', minLength: 1 }), { seed: 4, numRuns: 8 })),
      'A',
      'a',
    ];
    const aliases = [];
    for (const preset of names)
      aliases.push(await addPresetAlias(open(), 'Über Cluster', { host: 'h', preset }));
    for (const alias of aliases) assert.match(alias, /^uber-cluster-[a-z0-9-]+$/);
    assert.equal(new Set(aliases).size, names.length);
    assert.equal(
      await addPresetAlias(open(), 'Renamed', { host: 'h', preset: 'a' }),
      aliases.at(-1),
    );
  });

  it("takes its Include line out again, and leaves the user's bytes", () => {
    const line = 'Include "/home/Zoë/config"';
    const piece = fc.constantFrom('\xef\xbb\xbf', '\r\n', '\n', 'Host a', '\xff', '#');
    const config = fc.array(piece).map((pieces) => Buffer.from(pieces.join(''), 'latin1'));
    fc.assert(
      fc.property(config, (bytes) => withoutLine(withFirstLine(bytes, line), line).equals(bytes)),
      { seed: 4 },
    );
  });
});

describe("a window's host", () => {
  examples(
    (destination: string) => hostOfAuthority(authorityOf(destination)),
    [
      ['hlrn-a100', 'hlrn-a100'],
      ['Ann@Login.Example', 'Login.Example'],
    ],
  );
  examples(hostOfAuthority, [['wsl+debian', undefined]]);
});

describe("the job's script", () => {
  it('holds all of its parts', () => assert.doesNotMatch(SERVER_SCRIPT, /source \.\//));
});
