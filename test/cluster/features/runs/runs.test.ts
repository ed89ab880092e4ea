import assert from 'node:assert/strict';
import { readFileSync, rmSync, truncateSync } from 'node:fs';
import { codeNow, codeOf, restore } from '../../../../src/features/runs/code';
import { differences } from '../../../../src/features/runs/project/version';
import { sendChanges } from '../../../../src/features/runs/send';
import { scratchFolder } from '../../../support/helpers';
import { jobField, onLogin } from '../../../support/lab';
import { projectFile } from '../../../support/project';
import { answers, finish, jobScript, projectOnLaptop, REMOTE } from '../../../support/runs';

describe("a job's code", () => {
  const { laptop, at, write, there, send, run, prune, resultsOf } = projectOnLaptop();
  const elsewhere = scratchFolder();

  it('stays as it was at submit, whatever is sent later', async () => {
    write({ 'job.sbatch': jobScript('. ./call.sh; ls *.txt'), 'call.sh': 'sh other.sbatch' });
    write({ 'other.sbatch': '#!/bin/sh\n#SBATCH -t 1\necho first' });
    const first = await send();
    const same = await send();
    write({ 'new.txt': '' });
    const second = await send();
    write({ 'other.sbatch': '#!/bin/sh\n#SBATCH -t 1\necho third' });
    rmSync(at('code.txt'));
    const third = await send();
    assert.deepEqual([first.folder, same.folder], [REMOTE, REMOTE]);
    assert.match(second.notes.join(), new RegExp(`own folder, hpc-runs/.*${first.jobId}.* need`));
    assert.deepEqual(await Promise.all([first, second, third].map(finish)), [
      'first\ncode.txt',
      'first\ncode.txt\nnew.txt',
      'third\nnew.txt',
    ]);
    assert.equal(await jobField(third.jobId, 'Name'), 'job.sbatch');
  });

  it("is kept for anyone's job in the folder, also from a send with no job #full", async () => {
    await onLogin('mkdir elsewhere; ln -s elsewhere "$1"', REMOTE);
    await run();
    const byHand = { jobId: await there('sbatch --parsable job.sbatch'), folder: REMOTE };
    write({ 'code.txt': 'two' });
    const sending = (usedByJobs: string) =>
      sendChanges(
        laptop.workbench,
        laptop.cluster,
        projectFile(at(), 'code.txt').folder,
        answers({ usedByJobs }),
      );
    assert.match((await sending('leave')).notes.join(), /Not sent, as jobs need .*: code.txt\./);
    const { folder } = await sending('own-folder');
    assert.equal((await sending('own-folder')).folder, folder);
    assert.equal((await run()).log, 'two');
    await prune();
    assert.deepEqual(
      [await finish(byHand), await onLogin('cat "$1/code.txt"', folder)],
      ['one', 'two'],
    );
  });

  it('comes back for a waiting job after a purge #full', async () => {
    const waiting = await send();
    await there('rm code.txt');
    assert.equal((await send()).folder, REMOTE);
    assert.equal(await finish(waiting), 'one');
  });

  it('is never missing or changed in silence in an own folder #full', async () => {
    write({ 'job.sbatch': jobScript('cat code.txt same'), same: '!' });
    await send();
    write({ 'code.txt': 'two' });
    const [mended, lost, edited] = [await send(), await send(), await send()];
    await onLogin('echo >>"$1/same"', edited.folder);
    await onLogin('rm "$1/same" "$2/code.txt"', mended.folder, lost.folder);
    assert.equal(await finish(mended), 'two!');
    assert.match(await finish(lost), /^HPC Workbench: code.txt has been .* same code\.$/);
    assert.match(await finish(edited), /^HPC Workbench: same has been changed/);
  });

  it('is what make builds, whatever was built by hand or by the job before it #full', async () => {
    write({ Makefile: 'program: code.txt\n\tcat code.txt >program' });
    write({ 'job.sbatch': jobScript('make -s; cat program') });
    const first = await send();
    write({ 'code.txt': 'two' });
    const chained = await send({ sbatchArgs: [`--dependency=afterok:${first.jobId}`] });
    await there('make -s; touch -d "1 hour ago" program code.txt');
    write({ 'code.txt': 'three' });
    assert.equal((await run()).log, 'three');
    await there('cat program >was; rm program');
    assert.deepEqual(
      [await there('cat was'), await finish(first), await finish(chained)],
      ['one', 'one', 'two'],
    );
  });

  it('is what an editable install imports, and hides no installed module', async () => {
    write({
      'src/lab/__init__.py': 'V = 1',
      'src/json.py': 'raise SystemExit',
      'flat/__init__.py': 'V = 1',
    });
    const python = `~/env/bin/python -c 'import lab, flat, json; print(lab.V, flat.V, json.dumps(0))'`;
    write({
      'job.sbatch': jobScript(
        `cd /; ${python}; PYTHONPATH=~/site:$PYTHONPATH srun ${python}; PYTHONPATH=. ${python}`,
      ),
    });
    const first = await send();
    // As pip leaves them: a path, and a finder. A site's module brings its own sitecustomize.
    await onLogin(
      `mkdir site; touch site/sitecustomize.py; python3 -m venv --without-pip env; cd env/lib/*/site-packages; echo "$1/src" >lab.pth
       echo "import finder" >flat.pth; cat >finder.py <<END
import sys, importlib.util
class Finder:
    def find_spec(name, path, target=None):
        if name == "flat": return importlib.util.spec_from_file_location(name, "$1/flat/__init__.py")
sys.meta_path.append(Finder)
END`,
      REMOTE,
    );
    write({ 'src/lab/__init__.py': 'V = 2', 'flat/__init__.py': 'V = 2' });
    const jobs = [first, await send(), await send({ sbatchArgs: ['--export=NONE'] })];
    assert.deepEqual(await Promise.all(jobs.map(finish)), [
      '1 1 0\n1 1 0\n1 1 0',
      '2 2 0\n2 2 0\n2 2 0',
      '2 2 0\n2 2 0\n2 2 0',
    ]);
  });

  for (const shell of ['bash', 'sh', 'zsh']) {
    it(`is what ${shell} finds by the full path, through a link, and from inside the data`, async () => {
      const steps = [
        `cat "${REMOTE}/code.txt" ~/my\\ project/code.txt "$HOME/my project/big/1"`,
        '(cd ~/shortcut && cat code.txt)',
        'P="/home/$USER/my project"; cat "$P/code.txt" ~/shortcut/code.txt',
        '(cd big && cat ../code.txt)',
        '(cd "$(dirname "$(scontrol show job $SLURM_JOB_ID | sed -n "s/ *Command=//p")")" && cat code.txt)',
      ];
      write({ 'job.sbatch': jobScript(['set -eu', ...steps].join('\n'), shell) });
      await send();
      await there('ln -s "$PWD" ~/shortcut; mkdir big; touch big/{1..200}');
      write({ 'code.txt': 'two ' });
      assert.equal((await run()).log, 'two '.repeat(7));
    });
  }

  it('is what the scripts and settings that it calls find by the full path #full', async () => {
    write({
      'job.sbatch': jobScript(
        'sh steps/a.sh "$1"; python3 -c "import os; print(os.environ[\'CODE\'])" | xargs -d"\\n" cat',
      ),
      'steps/a.sh': 'cat "$1"; sh "$(dirname "$0")/$(echo b).sh"',
      'steps/b.sh': 'cat "$HOME/my project/code.txt"; python3 "$(echo steps/c.py)"',
      'steps/c.py': `import json\nprint(open(json.load(open("${REMOTE}/c.json"))).read(), end="")`,
      'c.json': JSON.stringify(`${REMOTE}/code.txt`),
      'after.sbatch': jobScript('sh steps/b.sh'),
    });
    const options = {
      args: [`${REMOTE}/code.txt`],
      sbatchArgs: [`--export=ALL,CODE=${REMOTE}/code.txt`],
    };
    const moved = await send(options);
    write({ 'code.txt': 'two ' });
    const own = await send(options);
    write({ 'code.txt': 'three ' });
    const after = await send({ sbatchArgs: [`-dafterok:${own.jobId}`] }, 'after.sbatch');
    await there('printf edited >code.txt');
    assert.match(await finish(moved), /\n(one){4}$/);
    assert.deepEqual([await finish(own), await finish(after)], ['two '.repeat(4), 'three three ']);
    assert.deepEqual((await resultsOf(own.jobId)).names, [`out/${own.jobId}`]);
    await prune();
    assert.equal(
      await there(
        'find hpc-runs -name "*.sh" ! -name start.sh -o -name "*.json"; ls -A | grep job- || true',
      ),
      '',
    );
  });

  it('is not submitted unasked where ".." may lead past its folder', async () => {
    await send();
    await there('mkdir big; touch big/{1..1100}');
    write({ 'job.sbatch': jobScript('cd big; python3 ../a.py'), 'a.py': '' });
    await assert.rejects(send(), /big is too large to copy for the job/);
    const { questions, asked } = answers({ goOnDespite: undefined });
    await send({ questions });
    assert.match(String(asked.goOnDespite), /^big is too large/);
  });

  it('shares no large file that a job could change #full', async () => {
    write({
      'job.sbatch': jobScript('for f in *.bin; do echo >>$f; done 2>&1; wc -c *.bin'),
      'a.bin': '',
      'huge.bin': '',
    });
    truncateSync(at('a.bin'), 40 << 20);
    truncateSync(at('huge.bin'), 257 << 20);
    const { questions } = answers({ largeUpload: (files: unknown) => files, checkRoom: undefined });
    const jobs = [
      await send({ questions, wantsOwnFolder: true }),
      await send({ wantsOwnFolder: true }),
    ];
    for (const job of jobs) {
      const log = await finish(job);
      assert.match(log, /huge.bin: Permission denied/);
      assert.deepEqual(log.match(/\d+(?= \w+\.bin)/g), [`${(40 << 20) + 1}`, `${257 << 20}`]);
    }
    assert.equal(await there('wc -c <a.bin; ls hpc-runs/.large | wc -l'), `${40 << 20}\n1`);
  });

  it('can be compared and restored, uncommitted as it was', async () => {
    write({ 'lib/a.py': 'a', gone: '', 'crlf.sh': 'a\r\n' });
    const { jobId } = await send();
    write({ 'code.txt': 'two', added: '' });
    rmSync(at('gone'));
    const { workbench, cluster } = laptop;
    const code = await codeOf(workbench, cluster, { id: jobId, submitTime: null });
    const now = await codeNow(workbench, cluster, projectFile(at(), 'code.txt').folder, code);
    assert.deepEqual(
      differences(code.items, now).map(({ path, before, after }) => [path, !!before, !!after]),
      [
        ['added', false, true],
        ['code.txt', true, true],
        ['gone', true, false],
      ],
    );
    assert.deepEqual(await restore(workbench.projects.versions, code.items, elsewhere('then')), []);
    assert.equal(
      readFileSync(elsewhere('then/code.txt'), 'utf8') + readFileSync(elsewhere('then/lib/a.py')),
      'onea',
    );
    await assert.rejects(
      restore(workbench.projects.versions, code.items, elsewhere('then')),
      /Can't write/,
    );
    assert.equal(readFileSync(elsewhere('then/code.txt'), 'utf8'), 'one');
  });
});
