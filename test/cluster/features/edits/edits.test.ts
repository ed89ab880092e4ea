import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { finishMerge, startMerge } from '../../../../src/features/edits/merge';
import {
  bringHome,
  bringSaved,
  fetchEdit,
  findEdits,
  leaveThere,
  workplacesOf,
} from '../../../../src/features/edits/operations';
import type { Edit } from '../../../../src/features/edits/pair';
import { bringWithUser, takeTheirs } from '../../../../src/features/edits/questions';
import { EditWatcher } from '../../../../src/features/edits/watcher';
import { sendChanges } from '../../../../src/features/runs/send';
import { HOME, onLogin } from '../../../support/lab';
import { projectFile, writeFiles } from '../../../support/project';
import { answers, finish, jobScript, projectOnLaptop } from '../../../support/runs';
import { ENTER, ScriptedUser } from '../../../support/user';

describe('edits that are made on the cluster', () => {
  const { laptop, at, write, send, run, prune } = projectOnLaptop();
  let remote: string;
  // What is made in the seconds after another test's job would count as that job's.
  beforeEach(() => {
    remote = `${HOME}/my ${randomUUID()}`;
    return laptop.workbench.projects.map(laptop.cluster, project(), remote);
  });
  const there = (script: string) => onLogin(`cd "${remote}"; ${script}`);
  const project = () => projectFile(at(), 'job.sbatch', ['*.tmp']).folder;
  const read = (name: string) => readFileSync(at(name), 'utf8');
  const sendAll = (given = {}) =>
    sendChanges(laptop.workbench, laptop.cluster, project(), {
      questions: answers(given).questions,
    });
  const places = async () =>
    workplacesOf(laptop.workbench, laptop.cluster, await laptop.cluster.connect(), project());
  const inWords = ({ kind, path, from, isConflict, obstacle }: Edit) =>
    [kind, from, path, isConflict && 'conflict', obstacle].filter(Boolean).join(' ');
  async function list(folder = remote) {
    const place = (await places()).find((one) => one.folder === folder)!;
    const where = { cluster: laptop.cluster, place };
    const { edits } = await findEdits(laptop.workbench, where);
    const bring = () => bringHome(laptop.workbench, where, edits);
    return { where, edits, bring, words: edits.map(inWords) };
  }

  it('come home in the form of the laptop, and a waiting job still runs what it was submitted with', async () => {
    write({
      'job.sbatch': jobScript('cat train.py'),
      'train.py': 'old\r\nrest\r\n',
      'lib/a.py': 'a\r\n',
      'lib/ends.py': 'e\r\n',
      'gone.py': 'g',
      'run.sh': '\ufeff#!/bin/sh\r\necho 1\r\n',
      '.gitignore': 'build/\n',
    });
    chmodSync(at('train.py'), 0o640);
    const job = await send();
    await there(`printf 'new\\nrest\\n' >train.py; echo e >lib/ends.py; sed -i s/1/2/ run.sh
      mv lib/a.py lib/b.py; rm gone.py; mkdir -p pkg/sub build env outputs/1
      echo n >pkg/sub/new.py; echo {} >plots.ipynb; ln -s /etc/passwd link.py
      touch build/x.py env/pyvenv.cfg env/x.py outputs/1/config.yaml scores.csv`);
    const { where, edits, words } = await list();
    assert.deepEqual(words, [
      'deleted gone.py',
      'renamed lib/a.py lib/b.py',
      'new pkg/sub/new.py',
      'new plots.ipynb',
      'changed run.sh',
      'changed train.py',
    ]);
    const user = new ScriptedUser().answers(/Delete 1 file.*\ngone.py/, 'Delete');
    await bringWithUser(laptop.workbench, user, where, edits);
    user.wasTold('Brought 6 edits home from hlrn.');
    assert.deepEqual(['train.py', 'run.sh', 'lib/b.py', 'pkg/sub/new.py'].map(read), [
      'new\r\nrest\r\n',
      '\ufeff#!/bin/sh\r\necho 2\r\n',
      'a\r\n',
      'n\n',
    ]);
    assert.equal(statSync(at('train.py')).mode & 0o777, 0o640);
    assert.deepEqual([existsSync(at('gone.py')), existsSync(at('lib/a.py'))], [false, false]);
    assert.deepEqual((await list()).words, []);
    // Any question fails, as does any change that would need the waiting job's folder.
    const { folder, sentCount, notes } = await sendAll();
    assert.deepEqual([folder, sentCount, notes], [remote, 0, []]);

    const next = await send();
    assert.equal(next.folder, remote);
    const [first, second] = await Promise.all([finish(job), finish(next)]);
    assert.match(first, /has changed since the submit.*\nold\r\nrest\r$/);
    assert.equal(second, 'new\nrest');
    write({ 'train.py': 'later\r\n' });
    assert.equal((await sendAll()).sentCount, 1);
  });

  it('are merged from the right base if both changed, and then sent with no question #full', async () => {
    const { workbench } = laptop;
    write({ 'a.py': '1\r\n2\r\n3\r\n' });
    await sendAll();
    await there(`printf 'one\\n2\\n3\\n' >a.py`);
    write({ 'a.py': '1\r\n2\r\nthree\r\n' });
    const { where, edits, words, bring } = await list();
    assert.deepEqual(words, ['changed a.py conflict']);
    assert.deepEqual((await bring()).brought, []);
    const merge = (await startMerge(workbench, where, 'a.py', await fetchEdit(where, edits[0]!)))!;
    const sides = [merge.base, merge.ours, merge.theirs].map(async (side) =>
      String(
        await workbench.projects.versions.read(new Map([['-', { kind: 'file', ...side }]]), '-'),
      ),
    );
    assert.deepEqual(await Promise.all(sides), ['1\n2\n3\n', '1\n2\nthree\n', 'one\n2\n3\n']);
    await assert.rejects(finishMerge(workbench, merge.draft), /still has conflicts/);
    writeFiles('/', { [merge.draft]: 'one\n2\nthree\n' });
    write({ 'a.py': 'meanwhile' });
    await assert.rejects(finishMerge(workbench, merge.draft), /has changed on this computer/);
    write({ 'a.py': '1\r\n2\r\nthree\r\n' });
    await finishMerge(workbench, merge.draft);
    assert.equal(read('a.py'), 'one\r\n2\r\nthree\r\n');
    assert.deepEqual((await list()).words, []);
    assert.equal((await sendAll()).sentCount, 1);
    assert.equal(await there('cat a.py'), 'one\r\n2\r\nthree\r');
  });

  it('are not what a job wrote, unless Jupyter has saved it meanwhile #full', async () => {
    write({
      'job.sbatch': jobScript(`echo 2 >>table.csv; mkdir -p runs/1 .ipynb_checkpoints
        cp train.py runs/1; echo {} >executed.ipynb; echo a >best.yaml
        echo {} | tee mine.ipynb >.ipynb_checkpoints/mine-checkpoint.ipynb`),
      'table.csv': '1\n',
      'train.py': 't',
    });
    await run();
    await laptop.cluster.jobs.refresh();
    assert.deepEqual((await list()).words, ['new mine.ipynb']);
  });

  it("come from a window's own folder, also once that is pruned #full", async () => {
    write({ 'a.py': 'a', 'b.py': 'b', 'c.py': 'c' });
    const job = await send();
    await there('echo input >tool.py');
    write({ 'a.py': 'a2' });
    const { folder } = await sendAll({ usedByJobs: 'own-folder' });
    assert.deepEqual((await list(folder)).words, []);
    await onLogin('cd "$1"; printf a3 >a.py; printf b2 >b.py; echo n >new.py; rm c.py', folder);
    const saved = await bringSaved(laptop.workbench, laptop.cluster, `${folder}/a.py`, async () =>
      Buffer.from('a3'),
    );
    assert.deepEqual([saved?.isHome, read('a.py')], [true, 'a3']);
    assert.deepEqual((await list(folder)).words, ['changed b.py', 'deleted c.py', 'new new.py']);

    await finish(job);
    const file = `${laptop.storage}/own-folders.json`;
    writeFiles('/', {
      [file]: readFileSync(file, 'utf8').replace(/"madeAt": \d+/g, '"madeAt": 0'),
    });
    await prune();
    assert.equal(await onLogin('ls "$1" | xargs', folder), 'a.py b.py new.py');
    const { words, bring } = await list(folder);
    assert.deepEqual(words, ['changed b.py', 'new new.py']);
    await bring();
    assert.deepEqual(['b.py', 'c.py', 'new.py'].map(read), ['b2', 'c', 'n\n']);
    await list(folder);
    assert.equal((await places()).length, 1);
  });

  it("are not what we adapted in a batch job's own folder #full", async () => {
    write({ 'go.sh': `cd "${remote}"\n`, 'a.py': 'a' });
    const { folder } = await run({ wantsOwnFolder: true });
    const save = (name: string) =>
      bringSaved(laptop.workbench, laptop.cluster, `${folder}/${name}`, async () =>
        Buffer.from(await onLogin('cat "$1/$2"', folder, name)),
      );
    assert.equal(await save('a.py'), undefined);
    assert.match(await onLogin('cat "$1/go.sh"', folder), /hpc-runs/);
    assert.deepEqual((await list(folder)).words, []);
    await onLogin('echo ls >>"$1/go.sh"', folder);
    assert.deepEqual((await list(folder)).words, ['changed go.sh conflict']);
    assert.equal((await save('go.sh'))?.isHome, false);
    assert.equal(read('go.sh'), `cd "${remote}"\n`);
  });

  it('follow no link on either side, and need a yes where they may run things #full', async () => {
    const { workbench } = laptop;
    write({ 'lib/a.py': 'a', 'b.py': 'b', 'c.py': 'c', '.vscode/tasks.json': '{}' });
    await sendAll();
    mkdirSync(at('.git/hooks'), { recursive: true });
    symlinkSync('.git/hooks', at('hooks'));
    await there(`mkdir ~/other hooks; echo other | tee ~/other/a.py hooks/x.py .vscode/tasks.json
      rm -r lib b.py c.py; ln -s ~/other lib; ln -s ~/other/a.py b.py`);
    const { where, edits, words } = await list();
    assert.deepEqual(words, [
      'changed .vscode/tasks.json',
      'deleted c.py',
      'new hooks/x.py On this computer hooks is a link.',
    ]);
    const user = new ScriptedUser().answers('Delete 1', ENTER).answers('may run things', ENTER);
    assert.deepEqual((await bringWithUser(workbench, user, where, edits)).brought, []);
    assert.deepEqual(['.vscode/tasks.json', 'c.py'].map(read), ['{}', 'c']);
    assert.equal(existsSync(at('.git/hooks/x.py')), false);

    await there('echo unseen >.vscode/tasks.json');
    const { left } = await bringHome(workbench, where, [edits[0]!]);
    assert.match(left[0]!.obstacle!, /changed on the cluster again/);
    await leaveThere(workbench, where, edits);
    assert.deepEqual((await list()).words, ['changed .vscode/tasks.json']);
  });

  it("replace the laptop's change only when told to, and are not what a purge took #full", async () => {
    write(Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`m${n}.py`, String(n)])));
    await sendAll();
    await there('rm m?.py; printf theirs >code.txt');
    write({ 'code.txt': 'mine' });
    const { where, edits, words } = await list();
    assert.deepEqual(words, ['changed code.txt conflict']);
    const user = new ScriptedUser().answers('Replace code.txt', 'Replace Anyway');
    await takeTheirs(laptop.workbench, user, where, edits[0]!);
    assert.equal(read('code.txt'), 'theirs');
    const { replaced } = laptop.workbench;
    assert.equal(String(await replaced.read((await replaced.all())[0]!)), 'mine');
  });

  it('are looked for with no login, no call to Slurm, and no file read twice #full', async () => {
    write({ 'src/p1/q1/m1.py': '1', 'src/p2/m2.py': '2' });
    await sendAll();
    await there('echo edit >>src/p1/q1/m1.py');
    const other = laptop.openWindow();
    const [cluster] = other.clusters.all;
    const watcher = new EditWatcher(other, async () => [project()]);
    await watcher.look(cluster!, 'return');
    assert.deepEqual([watcher.lists, cluster!.connection.state.status], [[], 'idle']);

    await cluster!.connect();
    await other.idle();
    const commands: string[] = [];
    const original = cluster!.run.bind(cluster);
    cluster!.run = (command, signal) => {
      commands.push((command.label ?? command.argv.join(' ')).split(' ').slice(0, 2).join(' '));
      return original(command, signal);
    };
    await watcher.look(cluster!, 'return');
    assert.deepEqual(watcher.lists[0]?.edits.map(inWords), ['changed src/p1/q1/m1.py']);
    commands.length = 0;
    await watcher.look(cluster!, 'return');
    assert.deepEqual(commands, []);
    await watcher.look(cluster!);
    assert.deepEqual(commands, [
      'xargs -0',
      'tail -n',
      'tail -n',
      'project stamps',
      'look entries',
    ]);
  });
});
