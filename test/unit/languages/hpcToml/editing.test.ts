import assert from 'node:assert/strict';
import { LANGUAGES } from '../../../../src/languages';
import { runsIn } from '../../../../src/languages/hpcToml/explain';
import { accepting, labelsAt, ON_CLUSTER, withCursor } from '../../../support/languages';
import { EXAMPLE, run, swept } from '../../../support/hpcToml';

const { hpcToml } = LANGUAGES;

describe('editing hpc.toml', () => {
  const hoverAt = (marked: string) => hpcToml.hover(...withCursor(marked));

  it('completes the keys that a table still lacks', () => {
    assert.deepEqual(labelsAt(hpcToml, '▮'), [
      'shared',
      'run',
      'run-sweep',
      'run-script',
      'run-long',
    ]);
    const inRun = labelsAt(hpcToml, run('▮\nafter = []'));
    assert.ok(
      inRun.includes('sweep') && !['command', 'script', 'after'].some((key) => inRun.includes(key)),
    );
    assert.deepEqual(labelsAt(hpcToml, run('mail = { to = "a@b", ▮ }')), ['on']);
    assert.deepEqual(labelsAt(hpcToml, '[runs.a.environment.container]\ni▮ = "a"'), [
      'runtime',
      'image',
      'binds',
      'gpu',
    ]);
    assert.equal(accepting(hpcToml, run('sb▮'), 'sbatch'), run('sbatch = [""]'));
    assert.equal(accepting(hpcToml, '[r▮]', 'runs'), '[runs.]');
    assert.deepEqual(labelsAt(hpcToml, '[clusters.▮]', { names: ['alliance', 'narval'] }), [
      'alliance',
      'narval',
    ]);
    assert.match(accepting(hpcToml, `${EXAMPLE}ru▮`, 'run'), /runs\.\$\{1:train2\}/);
  });

  it("completes runs, parameters, choices and the cluster's names", () => {
    assert.deepEqual(labelsAt(hpcToml, run('after = ["▮\n[runs.b]\n[runs."c.d"]')), ['b', 'c.d']);
    assert.equal(
      accepting(hpcToml, swept('"""\ngo {s▮}"""'), '{seed}'),
      swept('"""\ngo {seed}"""'),
    );
    assert.deepEqual(labelsAt(hpcToml, run('setup = "{▮"\nsweep = [{ a = 1 }, { b = 1 }]')), [
      '{a}',
      '{b}',
    ]);
    assert.equal(accepting(hpcToml, run('mail.on = [▮]'), 'fail'), run('mail.on = ["fail"]'));
    assert.deepEqual(labelsAt(hpcToml, run('environment.uv = ▮')), ['true', 'false']);
    assert.equal(
      accepting(hpcToml, run('sbatch = [\n "--par▮",\n]'), '--partition'),
      run('sbatch = [\n "--partition=",\n]'),
    );
    assert.deepEqual(labelsAt(hpcToml, run('sbatch = ["-p ▮"]'), ON_CLUSTER), [
      'cpu',
      'gpu:shared',
    ]);
  });

  it('offers nothing in a comment or in the text of a command', () => {
    assert.deepEqual(labelsAt(hpcToml, run('# ▮')), []);
    assert.deepEqual(labelsAt(hpcToml, swept('"""\n▮\n"""')), []);
  });

  it('explains keys, options, parameters and runs', () => {
    const at = (word: string) => hoverAt(EXAMPLE.replace(word, `${word[0]}▮${word.slice(1)}`));
    assert.match(at('continue')!.paragraphs[0]!, /after a time limit/);
    assert.match(at('modules')!.paragraphs[0]!, /modules to load/);
    assert.match(at('defaults')!.paragraphs[1]!, /A later one wins/);
    assert.ok(at('--time')!.paragraphs.includes('Here: 2 hours.'));
    assert.equal(at('{lr}')!.paragraphs[0], 'Each point gets one of: 0.001, 0.0003.');
    assert.equal(at('"prepare"]')!.title, 'prepare.sbatch');
    assert.deepEqual(at('train]')!.paragraphs, [
      'A sweep of 6 points.',
      'It starts after prepare.',
    ]);
    assert.equal(at('{print}'), undefined);
    assert.deepEqual(hpcToml.hints!(run('sbatch = ["-t 01:00"]'), ''), [
      { offset: 46, text: '1 minute' },
    ]);
  });

  it('lists the runs and tables, also of a half-typed file', () => {
    const runs = (text: string) => runsIn(text).map(({ name, points }) => [name, points]);
    assert.deepEqual(runs(EXAMPLE), [
      ['prepare', undefined],
      ['train', 6],
    ]);
    assert.deepEqual(runs(run('sbatch = [\n[runs.b]\n[runs.b.env]')), [
      ['a', undefined],
      ['b', undefined],
    ]);
    assert.deepEqual(
      hpcToml
        .outline(EXAMPLE)
        .map(({ name, detail, children }) => [name, detail, children?.length]),
      [
        ['shared', '["data"] # one copy', undefined],
        ['defaults', '', 2],
        ['runs.prepare', '', 2],
        ['runs.train', '6 points', 6],
        ['clusters.narval', '', 1],
      ],
    );
  });
});
