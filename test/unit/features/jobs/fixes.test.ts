import assert from 'node:assert/strict';
import { diagnose } from '../../../../src/features/jobs/diagnosis/diagnose';
import * as fixes from '../../../../src/features/jobs/diagnosis/fixes';
import { isOverridden, optionsFor } from '../../../../src/features/jobs/diagnosis/fixOptions';
import type { Job } from '../../../../src/slurm/job';
import { examples } from '../../../support/helpers';
import { aJob } from '../../../support/jobs';
import { applyEdits } from '../../../support/languages';

const JOB = aJob({ cpus: 8, megabytes: 8192 });

function applied(fix: fixes.Fix | undefined, text: string, answer = ''): string {
  return fix ? applyEdits(text, fix.edits(text, answer)) : 'no fix';
}

describe('the fix for a job that ran out of memory', () => {
  examples(
    ([megabytes, options]: [Job['megabytes'], string]) => {
      const job = aJob({ state: 'OUT_OF_MEMORY', megabytes });
      const found = diagnose({ job, usage: { megabytes: 200 }, logs: [], maxMegabytes: 6000 });
      return applied(found?.fixes[0], `#SBATCH ${options}`);
    },
    [
      [[undefined, '--mem=4G'], '#SBATCH --mem=8G'],
      [[128, '--mem=4G'], '#SBATCH --mem=4G'],
      [[1024, '--mem=0'], '#SBATCH --mem=0'],
      [[4096, '--mem=4G'], '#SBATCH --mem=6000M'],
      [[6000, '--mem=0'], 'no fix'],
    ],
  );
});

describe('a fix', () => {
  it('moves a limit only in its own direction', () => {
    assert.equal(applied(fixes.timeFix(2, true), '#SBATCH -t 60'), '#SBATCH -t 60');
    assert.equal(applied(fixes.timeFix(60, false), '#SBATCH -t 30'), '#SBATCH -t 30');
    assert.equal(
      applied(fixes.timeFix(20, true), '#SBATCH -t 60 --time-min=10'),
      '#SBATCH -t 60 --time-min=00:20:00',
    );
  });

  it('takes no memory away with the CPUs, and does nothing the second time', () => {
    const fewer = fixes.cpuFix(JOB, 2);
    const once = applied(fewer, '#SBATCH -c8 --mem-per-cpu=1G');
    assert.equal(once, '#SBATCH --cpus-per-task=2 --mem-per-cpu=4G');
    assert.equal(applied(fewer, once), once);
    assert.match(applied(fixes.memoryFix(JOB, 2048), once), /--mem-per-cpu=1G$/);
    assert.equal(applied(fewer, '#SBATCH -c8'), '#SBATCH --cpus-per-task=2\n#SBATCH --mem=8G');
  });

  it('loads something after the lines that would undo it', () => {
    const load = fixes.askedCommandFix('', '', '');
    const setUp = '#!/bin/sh\nmodule purge\n\n# why\ncd "${HOME}/a b"\n';
    assert.equal(applied(load, `${setUp}A=1 run\n`, 'ml x'), `${setUp}ml x\nA=1 run\n`);
    assert.equal(applied(load, 'cd a &&\nrun\n', 'ml x'), 'ml x\ncd a &&\nrun\n');
    assert.equal(applied(load, 'cd a && run\n', 'ml x'), 'ml x\ncd a && run\n');
  });
});

describe('a fix for what the command line has set', () => {
  const cases: [fixes.Fix, string, string][] = [
    [fixes.timeFix(2, true), '-t 60 --time=1', '--time=00:02:00'],
    [fixes.memoryFix(JOB, 16384), '-c8 --mem-per-cpu=1G', '--mem-per-cpu=2G'],
    [fixes.cpuFix(JOB, 2), '-c2 -c8 --mem=8G', '--cpus-per-task=2'],
    [fixes.excludeFix('n1'), '-x n2', '--exclude=n2,n1'],
    [fixes.optionFix('', 'requeue'), '--no-requeue', '--requeue'],
    [fixes.LOGS_IN_JOB_FOLDER, '-o gone/%j.out', '--output=%j.out'],
  ];
  for (const [fix, options, expected] of cases) {
    it(`changes ${options} with ${expected}`, () => {
      assert.ok(isOverridden(fix, options.split(' ')));
      assert.equal(optionsFor(fix, JOB, options.split(' '), '').added.join(' '), expected);
    });
  }

  it('exports a variable where no shell could', () => {
    const fix = fixes.askedCommandFix('', '', 'export A=');
    const { added } = optionsFor(fix, JOB, ['--export=ALL,A=1,B=2'], 'export A=/x');
    assert.deepEqual(added, ['--export=ALL,B=2,A=/x']);
    assert.throws(() => optionsFor(fix, JOB, [], 'export A=$SCRATCH'), /no variable/);
  });
});
