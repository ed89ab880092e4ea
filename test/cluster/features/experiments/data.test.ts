import assert from 'node:assert/strict';
import { unattendedRun, type Doubt } from '../../../../src/features/experiments/questions';
import { eventually } from '../../../support/eventually';
import { experimentOnLaptop } from '../../../support/experiments';
import { onLogin } from '../../../support/lab';
import { finish, REMOTE } from '../../../support/runs';

const CHAIN = `
  shared = ["data"]
  runs.prepare.script = "prepare.sh"
  runs.encode = { script = "encode.sh", after = ["prepare"] }
  runs.train = { command = "true", after = ["encode"] }`;

const PAUSE = 'if rm ~/pause; then touch ~/paused; while [ -e ~/paused ]; do sleep 0.1; done; fi';

describe("a stage's data on the cluster #full", () => {
  const { laptop, write, there, start, launch } = experimentOnLaptop();
  beforeEach(async () => {
    write({
      'hpc.toml': CHAIN,
      'prepare.sh': 'find data/ -name "*.csv" | wc -l >data/count',
      'encode.sh': 'mkdir -p data/tokens; cp data/count data/tokens/$SLURM_JOB_ID',
    });
    await onLogin('mkdir -p "$1/data/raw/a/b/c/d"', REMOTE);
    // Birth times are told to the second.
    await there('touch data/raw/a/b/c/d/1.csv data/raw/2.csv data/3.csv; sleep 1');
  });

  /** What becomes of prepare, with nothing submitted. */
  async function fate(answers: ('keep' | 'run' | 'look')[] = [], lookSeconds = 40) {
    const doubts: string[] = [];
    const questions = {
      ...unattendedRun(laptop.cluster),
      lookSeconds,
      keepInDoubt: async ({ doubt }: Doubt) => (doubts.push(doubt), answers.shift() ?? 'run'),
    };
    let due: string[] = [];
    const admit = async (jobs: readonly { namedRun?: { name: string } }[]) => {
      due = jobs.map(({ namedRun }) => namedRun!.name);
      throw new Error('Planned.');
    };
    await assert.rejects(start('encode', { questions, admit }), /Planned/);
    return [...doubts, due.includes('prepare') ? 'runs' : 'kept'];
  }

  async function changeDuring(name: string, change: string) {
    await onLogin('touch pause');
    const { jobs } = await start(name);
    await eventually('it runs', () => onLogin('ls paused 2>/dev/null || true'));
    await there(`${change}; rm ~/paused`);
    for (const job of jobs) await finish(job);
  }

  it('is unchanged by what the stages of its chain write beside it', async () => {
    await launch('train');
    await launch('encode');
    assert.deepEqual((await launch('train')).names, ['train']);
  });

  it('is changed by an edit, a rename or a delete at any depth, whatever time a file shows', async () => {
    write({
      'prepare.sh': 'ls data/ inbox/ ~/sets/words src/tables >data/count || true',
      'src/a.py': '',
    });
    await there(
      'mkdir -p inbox/a ~/sets/words src/tables ~/far; touch ~/far/x; ln -s ~/far data/far',
    );
    for (const change of [
      'cd data/raw/a/b/c/d; echo new >1.csv; touch -d 2001-01-01 1.csv',
      'cd data/raw/a/b/c/d; mv 1.csv 4.csv',
      'rm data/raw/a/b/c/d/4.csv',
      'echo new >~/far/x',
      'ln -sfn ~/sets data/far',
      'touch inbox/a/new',
      'rm -r inbox',
      'touch ~/sets/words/new',
      'touch src/tables/new',
    ]) {
      await launch('prepare');
      assert.deepEqual(await fate(), ['kept'], change);
      await there(change);
      assert.deepEqual(await fate(), ['runs'], change);
    }
  });

  it('is read to its end, or else is in doubt', async () => {
    await there('mkdir data/many; cd data/many; seq 25000 | xargs touch');
    await launch('prepare');
    const doubt = 'data has too many files to check them all in time';
    assert.deepEqual(await fate([], 0), [doubt, 'runs']);
    assert.deepEqual(await fate(['look'], 0), [doubt, 'kept']);
    await there('echo new >"$(find data/many | tail -n 1)"');
    assert.deepEqual(await fate(['look'], 0), [doubt, 'runs']);
    await there('find data/many -type f -exec touch {} +');
    assert.deepEqual(await fate(), ['runs']);
  });

  it('is in doubt after a change during a later stage, until the user keeps the results', async () => {
    write({ 'encode.sh': `${PAUSE}; mkdir -p data/tokens` });
    await changeDuring('encode', 'touch data/raw/new.csv');
    const doubt = 'data/raw/new.csv has changed on the cluster while encode ran';
    assert.deepEqual(await fate(), [doubt, 'runs']);
    assert.deepEqual(await fate(['keep']), [doubt, 'kept']);
    assert.deepEqual(await fate(), ['kept']);

    await changeDuring('encode', 'rm data/3.csv; rmdir data/tokens');
    assert.deepEqual(await fate(), [doubt.replace('raw/new', '3'), 'runs']);
  });

  it('is in doubt after a change during the stage itself that does not look like its work', async () => {
    write({ 'prepare.sh': `cat data/raw/2.csv >data/count; ${PAUSE}` });
    for (const [change, path] of [
      ['echo new >data/raw/2.csv', 'data/raw/2.csv'],
      ['touch data/new.csv', 'data/new.csv'],
      ['rm data/raw/a/b/c/d/1.csv', 'data/raw/a/b/c/d'],
    ]) {
      await changeDuring('prepare', change!);
      assert.deepEqual(await fate(), [
        `${path} has changed on the cluster while prepare ran`,
        'runs',
      ]);
    }
  });

  it('is no longer in doubt once the stage has written the same place twice', async () => {
    write({ 'prepare.sh': 'date >data/3.csv' });
    await launch('prepare');
    assert.deepEqual((await launch('encode')).names, ['prepare', 'encode']);
    assert.deepEqual((await launch('encode')).names, ['encode']);
  });
});
