import assert from 'node:assert/strict';
import { optionsOfRun, type Wishes } from '../../../../src/features/experiments/runOptions';
import { RESERVED_OPTIONS } from '../../../../src/languages/hpcToml/reserved';
import { forHostNamed } from '../../../../src/sites/hosts';
import { Sites } from '../../../../src/sites/sites';

const sites = new Sites('none');
const optionsOf = (wishes: Partial<Wishes>, site = sites.get('generic')) =>
  optionsOfRun(site, { name: 'a', layers: [], ...wishes });
const lineOf = (...args: Parameters<typeof optionsOf>) =>
  optionsOf(...args)
    .sbatchArgs.slice(1)
    .join(' ');
const sweep = [{ n: ['1', '2', '3'] }];

describe("a named run's options", () => {
  it('are replaced one by one, in any spelling', () => {
    const layers = [
      ['-t', '5', '--mem=1G', '--gpus-per-node=1'],
      ['--time=6', '--mem-per-cpu=2G'],
      ['--gres=gpu:2'],
    ];
    assert.equal(lineOf({ layers }), '--time=6 --mem-per-cpu=2G --gres=gpu:2');
  });

  it("follow the host's rules", () => {
    const trillium = forHostNamed(sites.get('alliance'), 'trillium');
    assert.match(
      lineOf({ layers: [['--time=5', '--mem=1G']] }, trillium),
      /^(?!.*--mem).*--time=15$/,
    );
  });

  it('make a sweep one array, whose points have their own logs', () => {
    assert.equal(lineOf({ sweep, parallel: 2n }), '--output=slurm-%A_%a.out --array=0-2%2');
    assert.throws(
      () => lineOf({ sweep, layers: [['-o', 'log-%A']] }),
      /all its points write one log/,
    );
    assert.match(lineOf({ sweep, layers: [['--error=/dev/null']] }), /null/);
    assert.throws(() => lineOf({ sweep, layers: [['--array=1-2']] }), /both a sweep and --array/);
  });

  it("refuse in a script each option that hpc.toml's checks refuse", () => {
    for (const name of RESERVED_OPTIONS.keys())
      assert.throws(
        () => lineOf({ layers: [[`--${name}`, 'a']] }),
        new RegExp(`can't have --${name}\\.`),
      );
  });

  it('refuse a log that every launch would write', () => {
    const withLog = (path: string) => () => lineOf({ shared: ['logs'], layers: [['-o', path]] });
    for (const path of ['/scratch/a.log', '/scratch/%x-%a.log', './logs/a', '../a'])
      assert.throws(withLog(path), /all its launches write one log/, path);
    for (const path of ['a.log', 'out/a', '/dev/null', '/scratch/%j', 'logs/%A_%a'])
      assert.doesNotThrow(withLog(path), path);
  });

  it("warn a run that continues, with the user's signal and time if there are any", () => {
    assert.match(
      lineOf({ continue: 1n, layers: [['-t', '20']] }),
      /--requeue --open-mode=append --signal=B:USR1@120$/,
    );
    const own = optionsOf({ continue: 2n, layers: [['--signal=B:SIGTERM@600']] });
    assert.deepEqual(
      [own.continues, own.sbatchArgs.at(-1)],
      [{ count: 2, signal: 'TERM' }, '--signal=B:USR1@600'],
    );
  });

  it("ask for Slurm's mail", () => {
    assert.equal(lineOf({ mail: true }), '--mail-type=END,FAIL');
    assert.equal(
      lineOf({ mail: { to: 'a@b', on: ['begin'] } }),
      '--mail-user=a@b --mail-type=BEGIN',
    );
  });
});
