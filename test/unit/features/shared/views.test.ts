import assert from 'node:assert/strict';
import { HpcError } from '../../../../src/base/errors';
import type { Snapshot } from '../../../../src/cluster/cluster';
import { describeJob } from '../../../../src/features/jobs/describe';
import { jobsView } from '../../../../src/features/jobs/vscode/jobsView';
import { onRow, type Services } from '../../../../src/features/shared/vscode/command';
import { plainText } from '../../../../src/features/shared/vscode/plainText';
import { clustersView } from '../../../../src/features/setup/vscode/clustersView';
import { loginNeeded } from '../../../../src/remote/login';
import { Sites } from '../../../../src/sites/sites';
import type { Job } from '../../../../src/slurm/job';
import { examples } from '../../../support/helpers';
import { aJob } from '../../../support/jobs';

const snapshot: Snapshot = {
  config: { name: 'hlrn', host: 'hlrn' },
  connection: { status: 'connected', account: { user: 'me', home: '/' }, via: 'openssh' },
  site: new Sites().get(),
  certificate: undefined,
  accounts: {},
  jobs: {},
  partitions: {},
  standing: {},
  storage: {},
  images: {},
};

describe("a job's row", () => {
  examples(
    (changes: Partial<Job>) => describeJob(aJob(changes)),
    [
      [{ gpus: 2, nodes: ['n1', 'n2'] }, 'Running · 55m left · n1 +1 · 2 GPUs · 5m used'],
      [{ secondsLeft: null }, 'Running · n1 · 5m used'],
      [{ state: 'PENDING', reason: 'JobHeldUser', gpus: 1 }, 'Pending: held by you · 1 GPU'],
      [{ state: 'FAILED', exitCode: 3 }, 'Failed with exit code 3 · 5m used · n1'],
      [{ state: 'OUT_OF_MEMORY' }, 'Out of memory · 5m used · n1'],
    ],
  );
});

describe('the Clusters view', () => {
  it('offers to reconnect only if there has been a login', () => {
    const connection = { status: 'failed', error: loginNeeded() } as const;
    const labels = [{}, { last: { value: [], at: Date.now() } }].map(
      (jobs) =>
        clustersView([{ ...snapshot, connection, jobs }], []).rows[0]?.children?.at(-1)?.label,
    );
    assert.deepEqual(labels, ['Connect', 'Reconnect']);
  });
});

describe('the Jobs view', () => {
  const error = new HpcError('timeout', 'No answer.', { nextStep: 'Try again.' });
  const last = { value: [aJob()], at: Date.now() };
  const states: [string, Partial<Snapshot>, RegExp, number][] = [
    ['loading', {}, /^Loading… If this lasts/, 0],
    ['empty', { jobs: { last: { ...last, value: [] } } }, /^No jobs.*Submit to Cluster/, 0],
    ['failed', { jobs: { error } }, /^No answer. Try again.$/, 0],
    ['just logged in', { jobs: { error: loginNeeded() } }, /^Loading…/, 0],
    [
      'in need of a login',
      { jobs: { error: loginNeeded() }, connection: { status: 'failed', error: loginNeeded() } },
      /^You need to log in. Connect to hlrn in the Clusters view.$/,
      0,
    ],
    ['stale', { jobs: { last, error } }, /^Stale: last read at .*No answer. Try again.$/, 1],
    ['stale and empty', { jobs: { last: { ...last, value: [] }, error } }, /^Stale/, 0],
    ['fed by another window', { jobs: { last }, connection: { status: 'failed', error } }, /^$/, 1],
    ['disconnected', { connection: { status: 'disconnected' } }, /Connect to hlrn/, 0],
    [
      'left with an ended job',
      { jobs: { last: { ...last, value: [aJob({ state: 'FAILED' })] } } },
      /^$/,
      1,
    ],
    ['fresh', { jobs: { last } }, /^$/, 1],
    [
      'empty while one Slurm cluster is down',
      { jobs: { last: { ...last, value: [], silent: [{ name: 'far', cluster: 'far' }] } } },
      /^No answer from Slurm on far/,
      0,
    ],
    [
      "on a login that lacks a terminal's settings",
      {
        jobs: { last },
        connection: {
          status: 'connected',
          account: { user: 'me', home: '/', loginGap: 'timeout' },
          via: 'openssh',
        },
      },
      /^Jobs may lack settings.*waits for a key/,
      1,
    ],
  ];
  for (const [state, changes, message, rowCount] of states) {
    it(`says what to do when it is ${state}`, async () => {
      const view = await jobsView([{ ...snapshot, ...changes }], []);
      assert.match(view.message ?? '', message);
      assert.equal(view.rows.length, rowCount);
    });
  }

  it('gives each of several clusters its own heading and state', async () => {
    const other = { ...snapshot, config: { name: 'b', host: 'b' }, jobs: { error } };
    const { rows } = await jobsView([{ ...snapshot, jobs: { last } }, other], []);
    assert.deepEqual(
      rows.map(({ label, children }) => [label, ...children!.map((child) => child.label)]),
      [
        ['hlrn', '7 train'],
        ['b', 'No answer.', 'Try again.'],
      ],
    );
  });
});

describe('text in a notification', () => {
  it('holds no link and no icon, and reads the same', () => {
    const name = '[a](command:x) $(rocket)';
    assert.doesNotMatch(plainText(name), /\]\(|\$\(/);
    assert.equal(plainText(name).replaceAll('\u200b', ''), name);
  });
});

describe("a row's command", () => {
  it('is not run for a row that left the view while its menu was open', () => {
    const { interact } = onRow((_, ...rows) => rows);
    const run = (...rows: unknown[]) => interact({} as Services, ...(rows as never[]));
    assert.deepEqual([run(), run('row')], [[], ['row']]);
    assert.throws(() => run(undefined), /no longer in the list/);
  });
});
