// What each operation starts from, and what must be true of its work.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { JobRecord } from '../../src/features/jobs/records';
import type { Entry } from '../../src/remote/config/entry';
import { ssh } from '../support/attaching';
import { soon } from '../support/eventually';
import { asRoot, jobField, jobsNamed, onLogin, untilState } from '../support/lab';
import { writeFiles } from '../support/project';
import type { Order } from './actions';
import type { Case, OperationName } from './cases';
import * as places from './places';
import { filesUnder, noise, notes, onCluster, recordsIn, type Files } from './places';

const { LOCAL_FOLDER, OUR_SSH_FOLDER, REMOTE_FOLDER, STORAGE, USER_CONFIG } = places;

/** One window's order, and how it ended. */
export interface Try extends Order {
  /** The kind of its error, if it had one. */
  readonly ending: 'done' | 'killed' | (string & {});
}

interface Operation {
  prepare?(subject: Case): unknown;
  /** Holds at any moment. */
  checkWhole?(subject: Case): void;
  /** Whether a user who has read the messages and looked at the views would try again. */
  callsForRetry(last: Try, subject: Case): boolean;
  /** `bystander` is a job that was queued just before. */
  checkDone(tries: readonly Try[], subject: Case, bystander: string): unknown;
}

function dataSet(version: string, sizes: number[]): Files {
  const named = sizes.map((size, index) => [`part ${index % 2}/${index}`, size] as const);
  return Object.fromEntries(named.map(([name, size]) => [name, noise(version + name, size)]));
}

const PROJECT = { ...dataSet('code', [900, 40_000, 7]), 'job.sh': script('exec sleep 600') };
/** The large file is worth a channel of its own. */
const NEW = dataSet('new', [3000, 90_000, 5_000_000, 0, 120_000, 600_000, 50, 70_000]);
const OLD = dataSet('old', [2000, 95_000, 300_000]);

const hasFailed = ({ ending }: Try): boolean => ending !== 'done';
export const entries = (): Entry[] => recordsIn<Entry>(OUR_SSH_FOLDER, 'entries.json');
const recorded = (author: string): string[] =>
  recordsIn<JobRecord>(STORAGE, 'jobs.json')
    .filter(({ submission }) => submission.sbatchArgs.includes(`--job-name=${author}`))
    .map(({ jobId }) => jobId);

function script(body: string): Buffer {
  return Buffer.from(`#!/bin/sh\n${body}\n`);
}

async function putOnCluster(files: Files): Promise<void> {
  writeFiles(onCluster(REMOTE_FOLDER), files);
  await asRoot('login', 'chown -R researcher: "$1"', REMOTE_FOLDER);
}

/** Each file is one of its versions, or is missing if the first version lacks it. */
function checkVersions(folder: string, ...versions: Files[]): void {
  for (const name of Object.keys(versions.at(-1)!)) {
    const file = path.join(folder, name);
    const content = fs.existsSync(file) ? fs.readFileSync(file) : undefined;
    const isWhole = content
      ? versions.some((one) => one[name]?.equals(content))
      : !versions[0]![name];
    assert.ok(isWhole, `${file} is ${content ? `wrong, with ${content.length} bytes` : 'lost'}`);
  }
}

/** A request that lost its link may still be tidying up. */
async function checkExactly(folder: string, files: Files): Promise<void> {
  checkVersions(folder, files);
  const names = Object.keys(files).sort();
  await soon('no draft is left', () => assert.deepEqual(filesUnder(folder), names), 15_000);
}

function transfer(destination: () => string, prepare: () => unknown): Operation {
  return {
    prepare,
    checkWhole: () => checkVersions(destination(), OLD, NEW),
    callsForRetry: hasFailed,
    checkDone: () => checkExactly(destination(), NEW),
  };
}

export const EXPECTATIONS: Record<OperationName, Operation> = {
  submit: {
    prepare: () => writeFiles(LOCAL_FOLDER, PROJECT),
    // A job that was left unconfirmed is announced and recorded later. A refusal is believed.
    callsForRetry: (last) =>
      ['killed', 'submit-unconfirmed'].includes(last.ending)
        ? recorded(last.author).length === 0
        : hasFailed(last),
    async checkDone(tries, { fault }, bystander) {
      for (const { author } of tries) {
        const ids = (await jobsNamed(author)).filter((id) => Number(id) > Number(bystander));
        assert.equal(ids.length, 1, `one job was meant, and there are ${ids.length}`);
        assert.deepEqual(recorded(author), ids, 'the job is on record once');
        checkVersions(onCluster(await jobField(ids[0]!, 'WorkDir')), PROJECT);
        // A job can't write its log on a full disk.
        if (!/job|cluster's disk/.test(fault)) await untilState(ids[0]!, 'RUNNING');
      }
    },
  },

  attach: {
    callsForRetry: () => !entries().some(({ kind }) => kind === 'job'),
    async checkDone() {
      const live = await onLogin('squeue -h -t PD,R -n attach,small -o %i');
      const jobs = entries().filter((entry) => entry.kind === 'job');
      assert.deepEqual(
        jobs.map(({ jobId, route }) => `${jobId} by ${route}`),
        live.split('\n').map((id) => `${id} by forward`),
        'each live job has an alias',
      );
      assert.equal(await ssh(jobs[0]!.alias, 'echo $SLURM_JOB_ID'), live);
    },
  },

  upload: transfer(
    () => onCluster(REMOTE_FOLDER),
    () => Promise.all([writeFiles(LOCAL_FOLDER, NEW), putOnCluster(OLD)]),
  ),

  download: transfer(
    () => LOCAL_FOLDER,
    () => Promise.all([writeFiles(LOCAL_FOLDER, OLD), putOnCluster(NEW)]),
  ),

  save: {
    prepare: ({ isVariant }) => putOnCluster({ notes: notes('old', isVariant) }),
    checkWhole({ isVariant }) {
      const versions = ['old', 'first', 'second'].map((by) => ({ notes: notes(by, isVariant) }));
      checkVersions(onCluster(REMOTE_FOLDER), ...versions);
    },
    callsForRetry: (last, { fault }) =>
      hasFailed(last) && !(fault === 'race two windows' && last.ending === 'file-changed'),
    async checkDone(tries, { isVariant }) {
      const [winner, ...others] = tries.filter((one) => !hasFailed(one));
      assert.ok(winner && others.length === 0, 'one save wins, and any other is told');
      await checkExactly(onCluster(REMOTE_FOLDER), { notes: notes(winner.author, isVariant) });
    },
  },

  config: {
    prepare: ({ isVariant }) => isVariant && fs.linkSync(USER_CONFIG, `${USER_CONFIG}-linked`),
    callsForRetry: hasFailed,
    async checkDone(tries) {
      for (const { author } of tries) assert.match(await ssh('-G', author), /^port 220\d$/m);
      assert.equal(entries().length, tries.length);
    },
  },
};
