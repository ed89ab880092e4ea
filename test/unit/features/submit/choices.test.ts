import assert from 'node:assert/strict';
import type { Memento } from 'vscode';
import {
  NO_CHOICES,
  optionsFrom,
  RememberedChoices,
} from '../../../../src/features/submit/choices';
import { overridden } from '../../../../src/features/submit/options';
import { examples } from '../../../support/helpers';

describe("a user's options over a preset's", () => {
  examples(
    ([base, later]: string[]) => overridden(base!.split(' '), later!.split(' ')).join(' '),
    [
      [['--nodes=1 --ntasks=1 -t5', '--nodes=2'], '--nodes=1 -t5 --nodes=2'],
      [['-n4', '-N2'], '-n4 -N2'],
      [['-N2 -n2', '-n1'], '-n2 -n1'],
      [['-N1 -n1', '--ntasks-per-node=4'], '-N1 --ntasks-per-node=4'],
      [['-N1 -n1', '-w n[1-2]'], '-w n[1-2]'],
      [['--mem 4G -c2', '--mem-per-cpu=1G --cpus-per-gpu=3'], '--mem-per-cpu=1G --cpus-per-gpu=3'],
      [['--gres=gpu:1,tmp:5G', '-G2'], '--gres=tmp:5G -G2'],
      [['-G1', '--gres=tmp:5G'], '-G1 --gres=tmp:5G'],
      [['--gpus=a100:1', '-N2'], '--gpus-per-node=a100:1 -N2'],
      [['--time-min=60', '-t30'], '-t30'],
    ],
  );
});

describe('the choices that are remembered', () => {
  it('leave out the job that was waited for, and the times', async () => {
    const values = new Map<string, unknown>();
    const memory = {
      keys: () => [...values.keys()],
      get: (key: string) => values.get(key),
      update: async (key: string, value: unknown) => void values.set(key, value),
    } as Memento;
    const remembered = new RememberedChoices(memory, 'hlrn', 'file:///a.sh');
    await remembered.set({
      ...NO_CHOICES,
      overrides: { dependency: 'afterok:7', time: '5' },
      moreOptions: `-b 2026-01-01 --comment 'a "b"' --deadline=now+1hour -d singleton`,
    });
    const { sbatchArgs } = optionsFrom(remembered.get(), undefined);
    assert.deepEqual(sbatchArgs, ['--comment', 'a "b"', '-d', 'singleton', '--time=5']);
  });
});
