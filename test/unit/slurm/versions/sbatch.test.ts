// As documented for Slurm 20.11 to 26.05. The lab holds the linter to its own sbatch too.
import assert from 'node:assert/strict';
import { sbatch } from '../../../../src/languages/sbatch';
import { OPTION_BY_NAME } from '../../../../src/languages/sbatch/options';
import { limitMinutes } from '../../../../src/languages/sbatch/quantities';
import { examples } from '../../../support/helpers';
import { findingsOf } from '../../../support/languages';

/** The manual of 26.05, as `letter:name`. */
const MANUAL = {
  value: `
    A:account acctg-freq a:array batch bb bbf b:begin D:chdir cluster-constraint M:clusters
    comment C:constraint container container-id container-type S:core-spec cores-per-socket
    cpu-freq cpus-per-gpu c:cpus-per-task deadline delay-boot d:dependency m:distribution
    e:error x:exclude export export-file extra B:extra-node-info gid gpu-bind gpu-freq G:gpus
    gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint i:input J:job-name
    kill-on-invalid-dep L:licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu
    mem-per-gpu mem-update mincpus network F:nodefile w:nodelist N:nodes n:ntasks
    ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode o:output
    p:partition prefer priority profile q:qos reservation resources segment signal
    sockets-per-node switches thread-spec threads-per-core t:time time-min tmp tres-bind
    tres-per-task uid wait-all-nodes wckey wrap`,
  'optional-value': `
    exclusive nice k:no-kill oom-kill-step propagate requeue resv-ports`,
  nothing: `
    consolidate-segments contiguous get-user-env h:help H:hold ignore-pbs no-requeue
    O:overcommit s:oversubscribe parsable Q:quiet reboot spread-job spread-segments stepmgr
    test-only usage use-min-nodes v:verbose V:version W:wait`,
};

const faultsIn = (directive: string): string[] =>
  findingsOf(sbatch, `#!/bin/sh\n#SBATCH ${directive}\n`).map(
    ({ severity, code }) => `${severity} ${code}`,
  );

describe("sbatch's options in every version", () => {
  for (const [takes, options] of Object.entries(MANUAL)) {
    it(`are known with their letters, where they take: ${takes}`, () => {
      for (const option of options.match(/\S+/g)!) {
        const [name, letter] = option.split(':').reverse();
        const spec = OPTION_BY_NAME.get(name!);
        // It took a value until 25.05.
        const expected = name === 'get-user-env' ? 'optional-value' : takes;
        assert.deepEqual([spec?.letter, spec?.takes], [letter, expected], option);
      }
    });
  }

  examples(
    (names: string) => [...new Set(names.split(' ').map((name) => OPTION_BY_NAME.get(name)!.only))],
    [
      ['cluster tasks-per-node ntasks-per-tres', [undefined]],
      ['container context', ['Slurm 21.08 and later']],
      ['prefer', ['Slurm 22.05 and later']],
      ['autocomplete container-id extra tres-per-task', ['Slurm 23.02 and later']],
      ['tres-bind', ['Slurm 23.11 and later']],
      ['power', ['Slurm 23.11 and earlier']],
      ['resv-ports segment stepmgr', ['Slurm 24.05 and later']],
      ['oom-kill-step', ['Slurm 24.11 and later']],
      ['external', ['Slurm 25.05 and later']],
      ['consolidate-segments resources spread-segments', ['Slurm 25.11 and later']],
      ['container-type mem-update', ['Slurm 26.05 and later']],
      ['container-image container-unshare no-container-entrypoint', ['sites with Pyxis']],
      ['environment edf uenv view', ['CSCS']],
    ],
  );
});

describe('a directive that some version accepts', () => {
  const accepted = [
    ...['--get-user-env', '--get-user-env=10L', '--requeue', '--requeue=expedite'],
    ...['--oom-kill-step', '--oom-kill-step=1', '--resv-ports', '--resv-ports=4', '--segment=2'],
    ...['--exclusive=user', '--exclusive=mcs', '--exclusive=topo', '--mem-update=10@5'],
    ...['--tres-per-task=cpu=4,gres/gpu=1', '--tres-bind=gres/gpu:verbose,closest+gres/nic:none'],
    ...[
      '--resources=power:2,rack',
      '--prefer=a100',
      '--mem=64Gb',
      '--nodes=1-5:2',
      '--nodes=1,2,4',
    ],
    ...['--mail-type=invalid_depend,STAGE_OUT,TIME_LIMIT_50,ARRAY_TASKS', '--output=%b-%r-%S.out'],
    ...['--dependency=afterburstbuffer:1,aftercorr:2,afternotok:3,after:4+5,singleton'],
    ...['--gpus=1 --cpus-per-gpu=2', '--gres=gpu:1 --mem-per-gpu=2G', 'hetjob', 'PackJob'],
  ];
  examples(
    faultsIn,
    accepted.map((directive) => [directive, []]),
  );
});

describe('a directive that not every version accepts', () => {
  examples(faultsIn, [
    ['--cpus-per-gpu=2', ['warning conflicting-options']],
    ['--mem-per-gpu=2G', ['warning conflicting-options']],
    // --spread-segments came with 25.11.
    ['--spread', ['warning ambiguous-option']],
    ['--workdir=/a', ['error unknown-option']],
    ['--jobname=a', ['error unknown-option']],
    ['--include=a', ['error unknown-option']],
  ]);
});

describe('a time limit, in minutes', () => {
  examples(limitMinutes, [
    ['90', 90],
    ['01:00', 1],
    ['1:01', 2],
    ['50:30:00', 3030],
    ['05-03', 7380],
    ['1-0:30', 1470],
    ['1-0:0:1', 1441],
    ...['0', '-1', 'INFINITE', 'UNLIMITED'].map((text): [string, number] => [text, Infinity]),
  ]);
});
