import assert from 'node:assert/strict';
import { unattendedRun, type Doubt } from '../../../../src/features/experiments/questions';
import {
  deleteFiles,
  moveFile,
  saveContent,
  upload,
} from '../../../../src/features/files/operations';
import { inMemory } from '../../../../src/remote/transfer/items';
import { eventually } from '../../../support/eventually';
import { experimentOnLaptop } from '../../../support/experiments';
import { HOME, onLogin } from '../../../support/lab';
import { finish, REMOTE } from '../../../support/runs';

const CHAIN = `
  shared = ["data"]
  runs.prepare.script = "prepare.sh"
  runs.encode = { script = "encode.sh", after = ["prepare"] }
  runs.train = { command = "true", after = ["encode"] }`;

const PAUSE = 'if rm ~/pause; then touch ~/paused; while [ -e ~/paused ]; do sleep 0.1; done; fi';

describe("a stage's data on the cluster #full", () => {
  const { laptop, write, there, start, launch, prune } = experimentOnLaptop();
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
  async function fate(answers: ('keep' | 'always' | 'run' | 'look')[] = [], lookSeconds = 40) {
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

  async function changeDuring(name: string, change: string | (() => Promise<unknown>)) {
    await onLogin('touch pause');
    const { jobs } = await start(name);
    await eventually('it runs', () => onLogin('ls paused 2>/dev/null || true'));
    await (typeof change === 'string' ? there(change) : change());
    await onLogin('rm paused');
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

  it('stays in doubt however often the same file changes, until the user keeps it for good', async () => {
    write({ 'prepare.sh': 'date >data/3.csv' });
    const doubt = 'data/3.csv has changed on the cluster while prepare ran';
    await launch('prepare');
    assert.deepEqual(await fate(['keep']), [doubt, 'kept']);
    await launch('prepare');
    assert.deepEqual(await fate(['always']), [doubt, 'kept']);
    await launch('prepare');
    assert.deepEqual(await fate(), ['kept']);
  });

  it("is changed by all that the user does through us, also in a run's own place", async () => {
    const { cluster } = laptop;
    const tokens = `${REMOTE}/data/tokens`;
    const file = (path: string) => ({ ...inMemory(Buffer.from('new')), path });
    const make = `mkdir -p data/tokens; touch data/tokens/a data/tokens/b; ${PAUSE}`;
    write({ 'prepare.sh': `${make}; touch data/tokens/c` });
    await there('mkdir ~/far ~/other; ln -s ~/far data/far');
    await changeDuring('prepare', () => upload(cluster, `${HOME}/other`, [file('new')]));
    assert.deepEqual(await fate(), ['kept']);
    for (const change of [
      () => upload(cluster, `${HOME}/far`, [file('deep/new')]),
      () => saveContent(cluster, `${tokens}/a`, Buffer.from('edited')),
      () => moveFile(cluster, { from: `${tokens}/a`, to: `${HOME}/other/a` }),
      () => deleteFiles(cluster, [`${tokens}/b`]),
      () => upload(cluster, tokens, [file('new')]),
    ]) {
      await changeDuring('prepare', change);
      assert.deepEqual(await fate(), ['runs'], String(change));
    }
    // The stage's folder now has a file of the user's.
    await changeDuring('prepare', 'touch data/tokens/more');
    assert.match((await fate()).join(), /while prepare ran,runs/);

    write({ 'prepare.sh': 'ls data/', 'encode.sh': make.replaceAll('tokens', 'more') });
    await changeDuring('encode', () => upload(cluster, `${REMOTE}/data/more`, [file('new')]));
    assert.deepEqual(await fate(), ['runs']);
  });

  it('is in doubt where the list of those changes has a gap', async () => {
    await launch('prepare');
    await onLogin('rm -r hpc-workbench/changes');
    assert.match((await fate(['keep'])).join(), /while prepare ran,kept/);
    assert.deepEqual(await fate(), ['kept']);

    await launch('prepare');
    for (const expected of [/^kept/, /while prepare ran,runs/]) {
      await onLogin('yes "1 /old" | head -n 300000 | tr "\\n" "\\0" >hpc-workbench/changes/new');
      await saveContent(laptop.cluster, `${HOME}/note`, Buffer.from(String(expected)));
      assert.match((await fate()).join(), expected);
    }
  });

  it("is in doubt after another tool's change that has the look of the stage's work", async () => {
    write({
      'prepare.sh': `cat data/3.csv data/late/* data/part_$n.txt >data/count || true; ${PAUSE}`,
    });
    await launch('prepare');
    await there('sleep 1; mkdir data/late; touch data/part_1.txt');
    for (const [change, path] of [
      ['touch data/late/new', 'data/late/new'],
      ['echo new >~/draft; mv ~/draft data/3.csv', 'data/3.csv'],
      ['echo newer >~/draft; mv ~/draft data/3.csv', 'data/3.csv'],
      ['touch data/part_2.txt', 'data/part_2.txt'],
      ['rm data/3.csv', 'data/3.csv'],
    ]) {
      await changeDuring('prepare', change!);
      const doubt = `${path} has changed on the cluster while prepare ran`;
      assert.deepEqual(await fate(), [doubt, 'runs']);
    }
  });

  it('is in doubt after a change in a folder of the user that only a later run names', async () => {
    write({ 'encode.sh': `ls data/raw; ${PAUSE}` });
    await changeDuring('encode', 'touch data/raw/new');
    const doubt = 'data/raw/new has changed on the cluster while encode ran';
    assert.deepEqual(await fate(), [doubt, 'runs']);
  });

  it('is unchanged by outputs whose names are put together, from the first launch on', async () => {
    write({
      'hpc.toml': `
        shared = ["data"]
        runs.prepare.command = "python3 prepare.py; for s in a b; do date >data/$s.txt; done"
        runs.encode = { command = "python3 encode.py {n}", after = ["prepare"], sweep = { n = ["x", "y"] } }
        runs.train = { command = "true", after = ["encode"] }`,
      'prepare.py': [
        'import os, shutil',
        'shutil.rmtree("data/v" + "one", ignore_errors=True)',
        'os.mkdir("data/v" + "one")',
        'for name in "test", "raw/val", "vone/all": open(os.path.join("data", name + ".bin"), "w")',
      ].join('\n'),
      'encode.py': 'import sys\nopen("data/cache" + sys.argv[1], "w")',
    });
    for (const name of ['train', 'prepare']) {
      await launch(name);
      if (name === 'prepare') assert.deepEqual((await launch('train')).names, ['encode', 'train']);
      await prune();
      assert.deepEqual((await launch('train')).names, ['train']);
      assert.deepEqual(await fate(), ['kept']);
    }
  });
});
