// HPC_FAULTS sets the number of cases, and HPC_SEED what happens in each.
import assert from 'node:assert/strict';
import { IS_FULL_RUN } from '../support/fullRun';
import { caseOf, FAULTS, type Case } from './cases';
import { smallDisks } from './disks';
import { bundleExtensionHost } from './editor';
import type { Hold, Result } from './extensionHost';
import { Play, type Played } from './play';
import { STRIKES } from './strikes';

const COUNT = Number(process.env.HPC_FAULTS || (IS_FULL_RUN ? 200 : FAULTS.length));
const SEED = process.env.HPC_SEED || '1';
const SHOWN_LOG_LINES = 60;

const rehearsals = new Map<string, Result>();

/** Runs the operation with no fault, which counts its steps and shows that the checks can pass. */
async function rehearse(subject: Case): Promise<Result> {
  const key = `${subject.operation} ${subject.operation === 'save' && subject.isVariant}`;
  const result = rehearsals.get(key) ?? (await play({ ...subject, isCold: false })).result!;
  rehearsals.set(key, result);
  return result;
}

async function holdFor(subject: Case): Promise<Hold> {
  const { steps, stepsToJob } = await rehearse(subject);
  const kind = STRIKES[subject.fault].among;
  // The job to kill is the operation's own, where it makes one.
  const needsJob = subject.fault === 'kill the job' && stepsToJob !== undefined;
  const from = needsJob ? stepsToJob[kind] : 0;
  return { kind, needsJob, step: Math.ceil(from + subject.moment * (steps[kind] - from)) };
}

async function play(subject: Case, hold?: Hold): Promise<Played> {
  const one = new Play(subject);
  return one.run(hold).catch((error: Error) => {
    const routine = /: (squeue|sinfo|sacct).*: exit 0/;
    const log = one.log.filter((line) => !routine.test(line)).slice(-SHOWN_LOG_LINES);
    const lines = [error.message, JSON.stringify({ ...subject, hold }), ...log];
    throw new Error(lines.join('\n'), { cause: error });
  });
}

describe(`faults, with the seed ${SEED}`, function () {
  this.timeout(300_000);
  smallDisks();
  before(bundleExtensionHost);

  const tally = Object.fromEntries(
    FAULTS.map((fault) => [fault, { landed: 0, 'ridden out': 0, stopped: 0, 'too late': 0 }]),
  );
  after(() => console.table(tally));

  for (let index = 0; index < COUNT; index++) {
    let subject = caseOf(SEED, index);
    const { fault, operation, way } = subject;
    // Without a preset, two windows that attach mean two jobs.
    if (fault === 'race two windows' && operation === 'attach') {
      subject = { ...subject, isVariant: true };
    }

    it(`case ${index + 1}: ${fault} in ${operation}, with ${way}`, async () => {
      try {
        let played = await play(subject, await holdFor(subject));
        // A fault that came too late was checked too, but proves little. It gets an earlier moment.
        for (let again = 1; !played.hasLanded; again++) {
          assert.ok(again <= 3, 'The fault never landed.');
          tally[fault]!['too late']++;
          subject = { ...subject, moment: subject.moment / 2 ** again, lagMs: 0 };
          played = await play(subject, await holdFor(subject));
        }
        tally[fault]!.landed++;
        tally[fault]![played.wasStopped ? 'stopped' : 'ridden out']++;
      } catch (error) {
        const replay = `HPC_SEED=${SEED} HPC_FAULTS=${index + 1} HPC_GREP='case ${index + 1}:'`;
        const message = `${(error as Error).message}\nTo replay: ${replay} npm test -- faults`;
        throw new Error(message, { cause: error });
      }
    });
  }
});
