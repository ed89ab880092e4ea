import assert from 'node:assert/strict';
import { parsePresets } from '../../src/attach/presets';
import { finishBuild } from '../../src/workflows/images/finish';
import { Workbench } from '../../src/workflows/workbench';
import { scratchFolder } from '../support/helpers';
import { secretsInMemory } from '../support/secrets';

describe('a build whose cluster is edited while it runs', () => {
  const at = scratchFolder();

  it('is taken up again by the same window, once', async () => {
    const workbench = new Workbench({
      settings: { ssh: () => ({}), manageConfig: () => 'never', presets: () => parsePresets([]) },
      log: { info: () => undefined, warn: assert.fail },
      secrets: secretsInMemory(),
      prompterFor: () => assert.fail,
      storageFolder: at('storage'),
      sshFolder: at('ssh'),
      askpassClient: '',
    });
    const { builds, clusters } = workbench;
    const adopted: string[] = [];
    builds.onDidAdopt(({ jobId }) => adopted.push(jobId));
    clusters.configure([{ name: 'old', host: 'localhost' }]);
    const cluster = clusters.get('old');
    await builds.add({ cluster, jobId: '12', kind: 'sif', output: '/scratch/tools.sif' });

    clusters.configure([{ name: 'new', host: 'localhost' }]);
    await assert.rejects(finishBuild(workbench, cluster, '12'), { kind: 'cancelled' });
    await builds.adopt(clusters.get('new'));
    await builds.adopt(clusters.get('new'));
    workbench.dispose();
    assert.deepEqual(adopted, ['12']);
  });
});
