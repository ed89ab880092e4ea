import assert from 'node:assert/strict';
import { SettingsChanged } from '../../../../src/cluster/connection';
import { cancelAll, loadOlderJobs } from '../../../../src/features/jobs/questions';
import { pickTargets } from '../../../../src/features/jobs/targets';
import { JOB_ACTIONS, requestOf } from '../../../../src/features/jobs/vscode/actions';
import { KEEP } from '../../../../src/features/shared/dialogs';
import type { Services } from '../../../../src/features/shared/vscode/command';
import { eventually } from '../../../support/eventually';
import { disableAccounting, sbatchScript } from '../../../support/jobs';
import { jobField, liveJobs, onLogin, sbatch, wrapProgram } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { ScriptedUser } from '../../../support/user';

describe('the job actions, with a user', () => {
  const laptop = new Laptop();
  let user: ScriptedUser;
  beforeEach(() => (user = new ScriptedUser()));

  const actionOf = (name: string) => JOB_ACTIONS.find(({ command }) => command === `hpc.${name}`)!;

  /** As from the palette. */
  async function run(name: string): Promise<void> {
    const { workbench, cluster } = laptop;
    const [first, ...others] = await pickTargets(
      workbench,
      cluster,
      requestOf(actionOf(name)),
      user,
    );
    await actionOf(name).run!({ workbench } as Services, [first!, ...others], user);
    user.done();
  }

  it('hold, release, shorten, signal, requeue and cancel', async () => {
    const body = 'trap "touch signalled" USR1; touch trapped; while :; do sleep 0.1; done';
    const running = await sbatchScript('aardvark', body);
    const later = await sbatch('-J', 'tonight', '-t300', '--begin=now+3hours');
    await eventually('it has its trap', () => onLogin('ls trapped'));

    user.answers('Hold Jobs', ['tonight']);
    await run('hold');
    assert.equal(user.asked[0]!.choices.length, 1);
    assert.equal(await jobField(later, 'Reason'), 'JobHeldUser');
    user.answers('Release Jobs', [/tonight Pending: held/]);
    await run('release');
    assert.notEqual(await jobField(later, 'Reason'), 'JobHeldUser');

    user
      .answers('Change Time Limit', ['tonight'])
      .answers('The new total time', 'soon')
      .answers('Type a time', '1:30:00')
      .answers(/^Shorten this job\?[^]*1 hour 30 minutes/, 'Shorten Job');
    await run('setTimeLimit');
    user.wasTold('Set the time limit of 1 job');
    assert.equal(await jobField(later, 'TimeLimit'), '1:30:00');

    user
      .answers('Signal Jobs', [/aardvark Running/])
      .answers('Which signal?', 'USR1')
      .answers('To what?', 'The script');
    await run('signal');
    user.wasTold('Sent USR1 to 1 job');
    await eventually('it has the signal', () => onLogin('ls signalled'));

    user.answers('Requeue Jobs', [`${running} aardvark`]).answers('Requeue this', 'Requeue Job');
    await run('requeue');
    assert.equal(await jobField(running, 'RestartCnt'), '1');

    const cancel = () => cancelAll(laptop.workbench, laptop.cluster, user);
    user.answers('Cancel 2 jobs?', KEEP).answers(`${later} tonight on hlrn`, 'Cancel Jobs');
    await assert.rejects(cancel(), { kind: 'cancelled' });
    assert.equal(await jobField(later, 'State'), 'PENDING');
    await cancel();
    assert.deepEqual(await liveJobs(), []);
  });

  it('say when there is no job to choose, and no accounting to load from', async () => {
    await disableAccounting();
    await assert.rejects(run('hold'), { kind: 'cancelled' });
    user.wasTold('You have no such jobs on hlrn');
    user.answers('How far back?', 'The last day');
    await loadOlderJobs(laptop.workbench, laptop.cluster, user);
    user.wasTold('hlrn has no accounting');
  });

  it('say when a change of settings has kept a job from being cancelled', async () => {
    const id = await sbatch('--hold', '-J', 'spared');
    await wrapProgram('scancel', 'touch ~/started; exec sleep 600');
    user.answers('Cancel Jobs', [`${id} spared`]).answers('spared', 'Cancel Job');
    const ending = run('menu.cancel').catch((error: unknown) => error);
    await eventually('scancel runs', () => onLogin('ls started'));
    laptop.use({ transport: 'builtin' });
    const error = await ending;
    assert.ok(error instanceof SettingsChanged);
    assert.match(error.message, /^The settings for hlrn changed/);
    assert.equal(await jobField(id, 'State'), 'PENDING');
  });
});
