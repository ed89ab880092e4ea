import assert from 'node:assert/strict';
import { HpcError } from '../../../../src/base/errors';
import type { Cluster } from '../../../../src/cluster/cluster';
import { announceSettled } from '../../../../src/features/submit/questions';
import { manageTokens, pickTokens } from '../../../../src/features/submit/tokenQuestions';
import type { Outcome } from '../../../../src/slurm/sbatch';
import { scratchFolder } from '../../../support/helpers';
import { offlineWorkbench } from '../../../support/offline';
import { ScriptedUser } from '../../../support/user';

describe('the news of an unconfirmed submit', () => {
  const error = new HpcError('submit-rejected', 'invalid partition specified: none', {
    nextStep: 'Mend it.',
  });
  const cases: [Outcome, RegExp][] = [
    [{ kind: 'submitted', jobId: '7', warnings: '' }, /of a.sh to hlrn went through as job 7.$/],
    [{ kind: 'rejected', error }, /made no job. invalid partition specified: none/],
    [{ kind: 'unknown' } as Outcome, /it may have run/],
  ];
  for (const [outcome, message] of cases) {
    it(`says that it was ${outcome.kind}`, () => {
      const user = new ScriptedUser();
      const cluster = { config: { name: 'hlrn' } } as Cluster;
      announceSettled(user, { cluster, script: '/home/me/a.sh', outcome });
      user.wasTold(message);
    });
  }
});

describe('the questions about tokens', () => {
  const at = scratchFolder();

  it('store one of each kind, and offer them to a job', async () => {
    const workbench = offlineWorkbench(at());
    const user = new ScriptedUser();
    user.answers('What kind', 'Another Variable').answers("The variable's name", 'my key');
    user.answers('Use letters, digits and underscores', 'MY_KEY');
    await manageTokens(workbench, user.answers('The value of MY_KEY', 'secret'));
    user.wasTold('MY_KEY is stored');

    user.answers('Which token?', 'Add a Token').answers('What kind', 'Registry Login');
    user.answers("The registry's host", 'registry.example');
    user.answers('Your user name at registry.example', 'me');
    await manageTokens(workbench, user.answers('The password or token for', 'secret'));
    user.wasTold('registry.example is stored');

    user.answers('Which tokens does it get?', ['registry login as me']);
    assert.deepEqual(await pickTokens(workbench.tokens, user, 'a.sh'), ['registry.example']);
    workbench.dispose();
  });
});
