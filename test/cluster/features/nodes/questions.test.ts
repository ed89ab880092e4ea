import assert from 'node:assert/strict';
import {
  askToDrain,
  askToResume,
  changeNode,
  pickNode,
  pickRunningJob,
  showGpuUsers,
} from '../../../../src/features/nodes/questions';
import { PASSWORD } from '../../../support/credentials';
import { asRoot, onLogin, sbatch, untilState } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { ENTER, ScriptedUser } from '../../../support/user';

describe('the questions about nodes', () => {
  const laptop = new Laptop();
  let user: ScriptedUser;
  beforeEach(() => (user = new ScriptedUser()));

  it('offer the running jobs, their nodes and who has the GPUs, or say that there is none', async () => {
    const { cluster } = laptop;
    await showGpuUsers(user, cluster);
    user.wasTold('No job that you can see has a GPU');
    await assert.rejects(pickRunningJob(user, cluster), /You have no running job on hlrn/);

    await untilState(await sbatch('-J', 'wide', '-N2', '--gres=gpu:1'), 'RUNNING');
    user
      .answers('Which job?', 'wide')
      .answers('Which of its nodes?', 'runner-01')
      .answers('Which node?', 'ggpu101')
      .answers('Who is using the GPUs', 'researcher: 2 GPUs on ggpu101,runner-01');
    const job = await pickRunningJob(user, cluster);
    assert.equal(await pickNode(user, cluster, '', { job }), 'runner-01');
    assert.equal(await pickNode(user, cluster, ''), 'ggpu101');
    await showGpuUsers(user, cluster);
    user.done();
  });

  it('drain and resume with sudo, where Slurm refuses the user', async () => {
    const { cluster } = laptop;
    const state = () => onLogin('sinfo -h -p debug -o "%T %E"');
    await asRoot('login', 'gpasswd -a researcher sudo');
    try {
      user
        .answers('The reason', ENTER)
        .answers('Slurm needs a reason', 'a loud fan')
        .answers('sudo scontrol update NodeName=runner-01 State=DRAIN', 'Run sudo')
        .answers('It goes to sudo', PASSWORD);
      const drain = await askToDrain(user, cluster, { node: 'runner-01' });
      assert.equal(await changeNode(user, cluster, drain), undefined);
      assert.match(await state(), /^drain\w+ a loud fan$/);

      user
        .answers('Resume Node', ENTER)
        .answers('State=RESUME', 'Run sudo')
        .answers('It goes to sudo', PASSWORD);
      assert.equal(await changeNode(user, cluster, await askToResume(user, cluster)), undefined);
      assert.match(await state(), /^(idle|planned)/);
    } finally {
      await asRoot('login', 'gpasswd -d researcher sudo');
      await asRoot('login', 'scontrol update NodeName=runner-01 State=RESUME || true');
    }
  });
});
