// The scripts run here as they would on a cluster, with a stand-in for Python.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { HpcError } from '../../../../src/base/errors';
import { findImages } from '../../../../src/cluster/findImages';
import environmentScript from '../../../../src/features/attach/job/environment.sh';
import { prepareBuild } from '../../../../src/features/images/build';
import buildScript from '../../../../src/features/images/build.sh';
import { joinContexts } from '../../../../src/features/images/buildContext';
import { faultOf, faultWithNoLog } from '../../../../src/features/images/jobFault';
import { reachable } from '../../../../src/features/images/folders';
import type { RemoteCommand } from '../../../../src/remote/command';
import { joinScripts } from '../../../../src/remote/joinScripts';
import { inMemory } from '../../../../src/remote/transfer/items';
import { draftOf } from '../../../../src/remote/transfer/sendLarge';
import { scratchFolder } from '../../../support/helpers';
import { runHere } from '../../../support/offline';

const PYTHON = `#!/bin/bash
mkdir -p "$3/bin"; echo "$OUTCOME" >"$3/pyvenv.cfg"; ln -s /bin/true "$3/bin/python"
if [[ $OUTCOME == killed ]]; then kill -KILL $PPID; fi
[[ $OUTCOME != failed ]]
`;

(process.platform === 'linux' ? describe : describe.skip)("a build's scripts", () => {
  const scratch = scratchFolder();

  function write(file: string, text = ''): void {
    fs.mkdirSync(path.dirname(scratch(file)), { recursive: true });
    fs.writeFileSync(scratch(file), text, { mode: 0o755 });
  }

  /** Anything to do with `hung` gets no answer. */
  async function run<T>(command: RemoteCommand<T>, hung = '/hung'): Promise<T> {
    if (command.argv.at(-1)?.includes(hung))
      throw new HpcError('timeout', 'Hung.', { nextStep: 'Wait.' });
    return runHere(command, { PATH: '/usr/bin:/bin', HOME: scratch() });
  }

  /** Makes a venv whose pyvenv.cfg holds `outcome`, and returns the log. */
  function build(outcome: string): string {
    write('bin/python3', PYTHON);
    write('staging/context/requirements.txt');
    fs.mkdirSync(scratch('envs'), { recursive: true });
    const source = joinScripts(buildScript, { 'environment.sh': environmentScript });
    const options = ['--method=venv', '--folder=context', `--output=${scratch('envs/a')}`];
    const places = [`--list=${scratch('built')}`, `--temp=${scratch()}`];
    const PATH = `${scratch('bin')}:/usr/bin:/bin`;
    const { stdout, stderr } = spawnSync(
      'bash',
      ['--norc', '-c', source, 'build', ...options, ...places],
      {
        cwd: scratch('staging'),
        env: { PATH, HOME: scratch(), SLURM_JOB_ID: '7', OUTCOME: outcome },
        encoding: 'utf8',
      },
    );
    return stdout + stderr;
  }

  function assertOnly(outcome: string): void {
    assert.deepEqual(fs.readdirSync(scratch('envs')), ['a']);
    assert.equal(fs.readFileSync(scratch('envs/a/pyvenv.cfg'), 'utf8').trim(), outcome);
  }

  const advice = (log: string): string => faultOf({ id: '7', state: 'FAILED' }, log).message;

  it('are not quoted where their job left no log', () => {
    const told = (state: string) =>
      faultWithNoLog({ id: '7', state }, 'There is no a.log.').message;
    assert.equal(
      told('FAILED'),
      'The build in job 7 left no log, and may have failed to start. There is no a.log.',
    );
    assert.match(told('TIMEOUT'), /ran out of time/);
  });

  it('keep the old environment through killed builds, and say where it is', () => {
    build('old');
    build('killed');
    assert.match(advice(build('killed')), /old environment is in .*a\.hpc-workbench-previous/);
    assert.match(advice(build('failed')), /Nothing was replaced/);
    assertOnly('old');
    build('new');
    assertOnly('new');
  });

  it('leave nothing of a first build that was killed, nor the inputs of a failed one', () => {
    build('killed');
    build('failed');
    assert.deepEqual(
      [fs.readdirSync(scratch('envs')), fs.readdirSync(scratch('staging'))],
      [[], []],
    );
  });

  it("leave alone a folder of the user's, and a conda installation", () => {
    write('envs/a/pyvenv.cfg', 'theirs');
    assert.match(build('new'), /left alone/);
    write('built', `${scratch('envs/a')}\0`);
    write('envs/a/condabin/conda');
    assert.match(build('new'), /left alone/);
    assertOnly('theirs');
  });

  it('clear the last inputs, but for the draft of a file that is to be sent again', async () => {
    const archive = { ...inMemory(Buffer.alloc(0)), size: 1e10, path: 'big/image.tar' };
    const draft = draftOf({ ...archive, target: archive.path });
    const stale = draftOf({ ...archive, target: 'other' });
    for (const file of [draft, stale, 'src/a.py']) write(`staging/context/${file}`);
    const context = joinContexts([{ files: [archive] }]);
    await run(prepareBuild(scratch('staging'), { output: scratch('a.sif'), context }));
    assert.deepEqual(fs.readdirSync(scratch('staging/context'), { recursive: true }), [
      'big',
      draft,
    ]);
  });

  it('use only the areas that are there', async () => {
    const areas = [scratch('none'), scratch(), '/hung'].map((at) => ({ name: 'A', path: at }));
    assert.deepEqual(await reachable({ run: (command) => run(command) }, areas), [areas[1]]);
  });

  it('find the EDFs though what was built is on a hung file system', async () => {
    write('.edf/a.toml');
    const account = { user: 'ada', home: scratch(), loginOptions: {} };
    const found = await findImages((command) => run(command, '/built'), [], account);
    assert.deepEqual(
      found.map((image) => image.path),
      [scratch('.edf/a.toml')],
    );
  });
});
