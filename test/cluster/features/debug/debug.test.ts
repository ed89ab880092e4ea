import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { findEdits, workplacesOf } from '../../../../src/features/edits/operations';
import { startRun } from '../../../../src/features/experiments/operations';
import { debuggingOnLaptop, debugpyPrefix, debugpyPython } from '../../../support/debugging';
import { eventually } from '../../../support/eventually';
import { busyboxFolder, glibcImage, standInForPyxis } from '../../../support/images';
import { HOME, isRunning, jobField, liveJobs, onLogin, untilState } from '../../../support/lab';
import { projectFile } from '../../../support/project';
import { finish, REMOTE } from '../../../support/runs';
import { ESCAPE } from '../../../support/user';
import { uvOnCluster, uvProject } from '../../../support/uv';
import { OLD_DEBUGPY } from '../../../tools/install';

const TRAIN = `import json, os, sys
from lib.model import score
print("größe", sys.argv[1:], flush=True)
json.dumps(object(), default=score)
raise ValueError("diverged")
`;
const model = (rate: number) => `def score(_):\n    rate = ${rate}\n    return rate\n`;
const FILES = { 'my train.py': TRAIN, 'lib/model.py': model(1) };
const AT_RETURN = { 'lib/model.py': [3] };
const program = 'my train.py';

describe('Debug on Cluster', () => {
  const { laptop, at, write, there, send, open, debug } = debuggingOnLaptop();
  beforeEach(() => write(FILES));

  it('has what its program writes taken for results, and a later edit for an edit #full', async () => {
    const code = `for name in ("config.yaml", "table.csv"): open(name, "w").write("made")`;
    write({ 'writes.py': code, 'table.csv': 'old' });
    const client = await debug({ program: at('writes.py') }, {});
    await client.printed('ended with exit code 0');
    assert.equal(await onLogin(`cd "$1"; echo a >notes.md; cat config.yaml`, REMOTE), 'made');
    const { workbench, cluster } = laptop;
    const { folder } = projectFile(at(), 'writes.py');
    const [place] = await workplacesOf(workbench, cluster, await cluster.connect(), folder);
    const { edits } = await findEdits(workbench, { cluster, place: place! });
    assert.deepEqual(
      edits.map(({ path }) => path),
      ['notes.md'],
    );
  });

  for (const [route, mark] of [
    ['forward', ''],
    ['relay', ' #full'],
  ] as const) {
    it(`stops, restarts with an edit, and ends its job, by the ${route} route${mark}`, async () => {
      laptop.use({ route });
      write({ 'scratch.tmp': '' });
      const config = {
        program: at(program),
        args: ['a b', '$(date)', at('lib')],
        env: { NOTE: "it's ü", HOME: null },
        sbatchArgs: ['--gres=gpu:1'],
      };
      const client = await debug(config, { ...AT_RETURN, 'scratch.tmp': [1] });
      const { frames, place } = await client.stop();
      assert.deepEqual(place, [at('lib/model.py'), 3]);
      assert.deepEqual([frames.at(-1).source.path, frames.at(-1).line], [at(program), 4]);
      assert.equal(client.verdicts[at('scratch.tmp')]![0].verified, false);
      await client.printed(`größe ['a b', '$(date)', '${REMOTE}/lib']`);
      const names = "'CUDA_VISIBLE_DEVICES', 'NOTE', 'HOME'";
      assert.equal(
        await client.evaluate(`[*map(__import__('os').getenv, [${names}])]`),
        `['0', "it's ü", None]`,
      );
      const { scopes } = await client.here('scopes');
      const { variables } = await client.request('variables', {
        variablesReference: scopes[0].variablesReference,
      });
      assert.equal(variables.find(({ name }: { name: string }) => name === 'rate').value, '1');

      const library = frames[1].source;
      assert.match(library.path, /\/json\/encoder\.py$/);
      const { content } = await client.request('source', { source: library, ...library });
      assert.equal(content, readFileSync(library.path, 'utf8'));

      write({ 'lib/model.py': model(2) });
      await client.request('restart');
      assert.deepEqual((await client.stop()).frames[1].source, library);
      assert.equal(await client.evaluate('rate'), '2');
      assert.deepEqual(await liveJobs(), [client.jobId()]);

      await client.here('continue');
      const crash = await client.stop();
      assert.deepEqual([crash.reason, ...crash.place], ['exception', at(program), 5]);
      const { description, details } = await client.here('exceptionInfo');
      assert.equal(description, 'diverged');
      assert.ok(details.stackTrace.includes(`File "${at(program)}", line 5`), details.stackTrace);
      await client.here('continue');
      assert.deepEqual(await client.event('exited'), { exitCode: 1 });
      await client.request('disconnect');
      assert.deepEqual([await liveJobs(), client.errors], [[], []]);
      assert.doesNotMatch(client.output, /pydev|frozen/);
    });

    it(`debugs inside Apptainer, by the ${route} route #full`, async () => {
      laptop.use({ route });
      await onLogin('printf "def call(f):\\n  f(0)\\n  pass\\n" >inner.py');
      write({ [program]: 'import inner, lib.model\ninner.call(lib.model.score)\n' });
      const binds = [debugpyPrefix(), '~/inner.py:/opt/only/inner.py'];
      const environment = { container: { runtime: 'apptainer', image: await glibcImage(), binds } };
      const env = { PYTHONPATH: '/opt/only' };
      const client = await debug({ program, environment, env }, AT_RETURN);
      const { frames, place } = await client.stop();
      assert.deepEqual(place, [at('lib/model.py'), 3]);
      assert.equal(await client.evaluate("__import__('os').getenv('IN_IMAGE')"), "'yes'");
      const { source } = frames[1];
      assert.equal(source.path, '/opt/only/inner.py');
      assert.match((await client.request('source', { source })).content, /^def call/);
      await client.request('setBreakpoints', { source, breakpoints: [{ line: 3 }] });
      await client.here('continue');
      assert.deepEqual((await client.stop()).place, ['/opt/only/inner.py', 3]);
      write({ 'lib/model.py': model(2) });
      await client.request('restart');
      await client.stop();
      assert.equal(await client.evaluate('rate'), '2');
    });
  }

  it('debugs in a Pyxis container (against a stand-in) #full', async () => {
    await standInForPyxis();
    const binds = [debugpyPrefix(), '/lib', '/lib64'].map((folder) => `${folder}:${folder}`);
    const container = { runtime: 'pyxis', image: await busyboxFolder(), binds };
    const client = await debug({ program, environment: { container } }, AT_RETURN);
    assert.deepEqual((await client.stop()).place, [at('lib/model.py'), 3]);
    assert.equal(await client.evaluate("open('/etc/image-name').read(7)"), "'busybox'");
  });

  it('stops in every kind of child process, and a restart ends them all #full', async () => {
    write({
      'child.py': 'from lib.model import score\nscore("file")\n',
      [program]: `import multiprocessing, subprocess, sys
from lib.model import score
if __name__ == "__main__":
    for way in ("fork", "spawn"):
        child = multiprocessing.get_context(way).Process(target=score, args=(way,))
        child.start(); child.join()
    subprocess.run([sys.executable, "-u", "child.py"], env={}, check=True)
    subprocess.Popen(["sleep", "4321"], start_new_session=True)
    subprocess.run(f"{sys.executable} -mchild", shell=True, check=True)
`,
    });
    const client = await debug({ program }, AT_RETURN);
    for (const [index, way] of ['fork', 'spawn', 'file', 'file'].entries()) {
      const child = await eventually(`the child by ${way} starts`, () => client.children[index]);
      assert.deepEqual((await child.stop()).place, [at('lib/model.py'), 3]);
      assert.equal(await child.evaluate('_'), `'${way}'`);
      if (index < 3) await child.here('continue');
    }
    assert.ok(await isRunning('sleep 4321'));
    await client.request('restart', {
      arguments: { program, subProcess: false, python: debugpyPython() },
    });
    await client.children[3]!.event('terminated');
    assert.deepEqual(await client.event('exited'), { exitCode: 0 });
    assert.equal(client.children.length, 4);
    assert.ok(!(await isRunning('sleep 4321')));
  });

  it("debugs a module in a folder of its own while a job needs the project's #full", async () => {
    // As an editable install does, and through a link.
    write({ 'tool.py': 'import pkg.model\npkg.model.score(0)\n', 'src/pkg/model.py': model(1) });
    const queued = await send();
    await onLogin('ln -s "$1" link', REMOTE);
    write({ 'src/pkg/model.py': model(2) });
    const config = { module: 'tool', env: { PYTHONPATH: `${HOME}/link/src` }, stopOnEntry: true };
    const client = await debug(config, { 'src/pkg/model.py': [3] });
    assert.deepEqual((await client.stop()).place, [at('tool.py'), 1]);
    await client.here('continue');
    assert.deepEqual((await client.stop()).place, [at('src/pkg/model.py'), 3]);
    assert.equal(await client.evaluate('rate'), '2');
    assert.equal(`${await there('cat src/pkg/model.py')}\n`, model(1));
    assert.equal(await finish(queued), 'one');
  });

  it("runs the laptop's file, and keeps an edit that was made on the cluster #full", async () => {
    await onLogin('mkdir real; ln -s real "$1"', REMOTE);
    const client = await debug({ program }, AT_RETURN);
    assert.deepEqual((await client.stop()).place, [at('lib/model.py'), 3]);
    await there('printf %s "$1" >lib/model.py', model(77));
    await client.request('restart');
    assert.deepEqual((await client.stop()).place, [at('lib/model.py'), 3]);
    assert.equal(await client.evaluate('rate'), '1');
    assert.match(await there('cat lib/model.py'), /77/);
  });

  it("debugs one point of a named run, in the run's environment #full", async () => {
    write({
      'hpc.toml': `[runs.fit]
command = "echo first; PYTHONPATH=lib python 'my train.py' {lr}"
setup = 'export PATH="${debugpyPrefix()}/bin:$PATH"'
env = { TAG = "lr {lr}" }
sweep = { lr = [0.1, 1.0] }
sbatch = ["--nodes=2", "--time=600", "--gres=gpu:1"]
`,
    });
    const client = open(AT_RETURN);
    await client.start({ run: 'fit', point: 1 });
    assert.deepEqual((await client.stop()).place, [at('lib/model.py'), 3]);
    await client.printed("größe ['1.0']");
    assert.equal(await client.evaluate("__import__('os').getenv('TAG')"), "'lr 1.0'");
    const asked = await onLogin('squeue -h -j "$1" -o "%D %l %b %K"', client.jobId());
    assert.match(asked, /^1 1:00:00 \S*gpu:1 N\/A$/);
  });

  it('gives a run, and its failed job, a copy of what the runs before it wrote #full', async () => {
    const fit =
      'import glob\nseen = [open(f).read() for f in sorted(glob.glob("data/*"))]\nexit(1)\n';
    write({
      'fit.py': fit,
      'word.txt': 'good',
      'hpc.toml': `[runs.fetch]
command = "mkdir data; printf raw >data/a"
[runs.prepare]
command = "cp word.txt data/b; grep good word.txt"
after = ["fetch"]
[runs.fit]
command = "${debugpyPython()} fit.py"
after = ["prepare"]
`,
    });
    const launch = async (name: string) => {
      const file = projectFile(at(), 'hpc.toml');
      const { jobs } = await startRun(laptop.workbench, laptop.cluster, file, name);
      for (const job of jobs) await finish(job);
      return jobs.at(-1)!.jobId;
    };
    const job = await launch('fit');
    write({ 'word.txt': 'bad' });
    await launch('prepare');
    for (const config of [{ run: 'fit' }, { job }]) {
      const client = open({ 'fit.py': [3] });
      await client.start(config);
      assert.deepEqual((await client.stop()).place, [at('fit.py'), 3]);
      assert.equal(await client.evaluate('seen'), "['raw', 'good']");
      write({ 'fit.py': `${fit}# ${client.jobId()}` });
      await client.request('restart');
      await client.stop();
      assert.equal(await client.evaluate('seen'), "['raw', 'good']");
      await client.request('disconnect');
    }
    assert.equal(await onLogin('ls "$1" | grep -x data || true', REMOTE), '');
  });

  it("runs a failed task's batch script again, up to its exception #full", async () => {
    const body = `cd "$SLURM_SUBMIT_DIR"\nsrun ${debugpyPython()} 'my train.py' "$1" "$SLURM_ARRAY_TASK_ID"`;
    write({ 'job.sbatch': `#!/bin/bash\n#SBATCH --hold --array=7 -o out/%A\n${body}\n` });
    const failed = await send({ args: ['x y'] });
    assert.match(await finish(failed), /ValueError: diverged/);
    const client = open();
    await client.start({ job: `${failed.jobId}_7` });
    const { reason, place } = await client.stop();
    assert.deepEqual([reason, ...place], ['exception', at(program), 5]);
    await client.printed("größe ['x y', '7']");
  });

  describe('in the environment of a uv.lock #full', () => {
    const locked = uvOnCluster();

    it('follows the lock and the code over a restart', async () => {
      const use = async (version: string, name: string) =>
        write(await locked(uvProject(version, name)));
      await use('1.0', 'old');
      write({ 'hpc.toml': '[runs.fit]\ncommand = "train"\nenvironment = { uv = true }\n' });
      await onLogin(
        'mkdir aside; ln -s "$1"/lib/python3.??/site-packages/debugpy aside',
        debugpyPrefix(),
      );
      const client = open({ 'src/thesis/__init__.py': [1] });
      await client.start({ run: 'fit', env: { PYTHONPATH: `${HOME}/aside` } });
      assert.deepEqual((await client.stop()).place, [at('src/thesis/__init__.py'), 1]);
      await use('2.0', 'new');
      await client.request('restart');
      await client.stop();
      assert.equal(await client.evaluate("__import__('greeting').VERSION"), "'2.0'");
      await client.here('continue');
      await client.printed('train new');
    });
  });

  describe('where the environment lacks debugpy #full', () => {
    const listing = () => onLogin('find env -printf "%p %s %T@\\n" | sort');

    it('puts it in a folder of ours, once, and leaves the environment as it is', async () => {
      await onLogin(
        `/usr/bin/python3 -m venv --without-pip env; mkdir -p wheels .config/pip
         printf '[global]\\nno-index = true\\nfind-links = %s/wheels\\n' ~ >.config/pip/pip.conf
         cp -r "$1"/lib/python3.*[0-9]/site-packages/debugpy* wheels 2>/dev/null || true; cd wheels
         info=$(echo *.dist-info); sed -i 's/^Tag:.*/Tag: py3-none-any/' "$info/WHEEL"
         find . -name __pycache__ -prune -exec rm -r {} + -o -name '*.so' -exec rm {} +
         /usr/bin/python3 -m zipfile -c "\${info%.dist-info}-py3-none-any.whl" debugpy "$info"`,
        debugpyPrefix(),
      );
      const before = await listing();
      const client = open(AT_RETURN);
      client.user.answers(/needs debugpy[^]*env\/bin\/python3 can't import it/, 'Get debugpy');
      await client.start({ program, environment: { venv: '~/env' } });
      assert.deepEqual((await client.stop()).place, [at('lib/model.py'), 3]);
      assert.equal(await client.evaluate("__import__('sys').prefix"), `'${HOME}/env'`);
      await client.request('restart');
      await client.stop();
      await client.here('continue');
      assert.equal((await client.stop()).reason, 'exception');
      assert.equal(await listing(), before);
      assert.match(await onLogin('ls -A hpc-workbench/debugpy'), /^3\.\d+$/);
    });

    it('keeps the job if pip fails', async () => {
      await onLogin(
        'mkdir -p .config/pip; printf "[global]\\nno-index = true\\n" >.config/pip/pip.conf',
      );
      const client = open();
      client.user.answers('needs debugpy', 'Get debugpy');
      await client.start({ program });
      await client.printed('The job is kept');
      assert.match(client.errors[0]!.message, /can't be put in .*No matching distribution/);
      assert.deepEqual(await liveJobs(), [client.jobId()]);
      assert.equal(await onLogin('ls -A hpc-workbench/debugpy'), '');
    });

    it('ends the job if the offer is declined', async () => {
      const client = open();
      client.user.answers('needs debugpy', ESCAPE);
      await client.start({ program });
      await client.event('terminated');
      await untilState(client.jobId(), 'CANCELLED');
      assert.equal(await onLogin('ls -A hpc-workbench/debugpy 2>/dev/null || true'), '');
    });
  });

  it('needs no more than Python 3.6, also in a shell with no locale #full', async () => {
    await onLogin(
      'echo "export PATH=$1/bin:\\$PATH LC_ALL=C" >.bash_profile',
      debugpyPrefix(OLD_DEBUGPY),
    );
    write({ 'hpc.toml': `[runs.fit]\ncommand = "python3 'my train.py'"\n` });
    const client = open(AT_RETURN);
    await client.start({ run: 'fit' });
    assert.deepEqual((await client.stop()).place, [at('lib/model.py'), 3]);
    assert.equal(await client.evaluate("__import__('sys').version_info[:2]"), '(3, 6)');
    await client.printed('größe []');
    await client.here('continue');
    assert.equal((await client.stop()).reason, 'exception');
  });

  it('runs with no debugger, and says so when a command starts no Python #full', async () => {
    const plain = await debug({ program, noDebug: true }, AT_RETURN);
    assert.deepEqual([await plain.event('exited'), plain.errors], [{ exitCode: 1 }, []]);
    assert.match(plain.output, /ValueError: diverged/);
    write({ 'hpc.toml': '[runs.fit]\ncommand = "exit 3"\n' });
    const client = await debug({ run: 'fit' });
    await client.event('terminated');
    assert.match(client.errors[0]!.message, /exit code 3, and no Python reached the debugger/);
  });

  it('keeps the job over a slip in a file #full', async () => {
    write({ [program]: 'def (' });
    const client = await debug({ program }, AT_RETURN);
    await client.printed('SyntaxError');
    await client.printed('The job is kept');
    write({ [program]: 'import os\nos._exit(4)\n' });
    await client.request('restart');
    await client.printed('exit code 4. The job is kept');
    write(FILES);
    const restart = (file: string) =>
      client.request('restart', { arguments: { program: file, python: debugpyPython() } });
    await assert.rejects(restart('typo.py'), /has no file typo\.py/);
    assert.equal(await jobField(client.jobId(), 'State'), 'RUNNING');
    await restart(program);
    assert.equal((await client.stop()).reason, 'breakpoint');
  });

  it('refuses what it cannot debug before it queues anything', async () => {
    write({ 'x.tmp/a.py': '', 'hpc.toml': '[runs.fit]\ncommand = "true"\nsweep = { a = [1] }\n' });
    const refusals: [object, RegExp][] = [
      [{ program: '/elsewhere/a.py' }, /is not in the folder/],
      [{ program: 'code.txt' }, /is not a Python file/],
      [{ program: 'x.tmp/a.py' }, /is not sent to hlrn/],
      [{ program, preset: 'none' }, /has no preset named "none"/],
      [{ run: 'fit', point: 1 }, /needs a "point" from 0 to 0/],
      [{ job: '999' }, /was not submitted from/],
    ];
    for (const [config, message] of refusals) await assert.rejects(open().start(config), message);
    assert.deepEqual(await liveJobs(), []);
  });
});
