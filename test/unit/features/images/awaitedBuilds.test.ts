import assert from 'node:assert/strict';
import { finishBuild } from '../../../../src/features/images/operations';
import { scratchFolder } from '../../../support/helpers';
import { offlineWorkbench } from '../../../support/offline';

describe('a build whose cluster is edited while it runs', () => {
  const at = scratchFolder();

  it('is taken up again by the same window, once', async () => {
    const workbench = offlineWorkbench(at());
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
