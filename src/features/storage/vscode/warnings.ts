import type { Disposable } from '../../../base/emitter';
import type { Cluster } from '../../../cluster/cluster';
import { HOME } from '../../../cluster/storage/areas';
import type { Usage } from '../../../cluster/storage/usage';
import { notify, runCommand } from '../../shared/vscode/messages';
import type { Workbench } from '../../workbench';
import { describeGrace, describeUsage } from '../usageText';

/** Tells the user when a new reading shows that an area is filling up. */
export function warnOfFullQuotas(workbench: Workbench): Disposable {
  const seen = new WeakSet<readonly Usage[]>();

  async function check({ config, storage }: Cluster): Promise<void> {
    const usages = storage.reading.last?.value;
    if (!usages || seen.has(usages)) return;
    seen.add(usages);
    const due = await workbench.quotaWarnings.takeDue(config.host, usages);
    if (due.length === 0) return;
    notify('Warning', due.map((usage) => describeWarning(config.name, usage)).join(' '), {
      'Show Storage': runCommand('hpc.storage.focus'),
    });
  }

  return workbench.clusters.onDidChange(() => {
    for (const cluster of workbench.clusters.all) {
      if (cluster.connection.state.status === 'connected') void workbench.quietly(check(cluster));
    }
  });
}

function describeWarning(cluster: string, usage: Usage): string {
  const area = `${usage.name ?? HOME} on ${cluster}`;
  const subject = usage.scope === 'filesystem' ? `The file system of ${area}` : area;
  const verdict = usage.state === 'over' ? 'full' : 'nearly full';
  const grace = describeGrace(usage.spaceGrace ?? usage.filesGrace);
  return `${subject} is ${verdict}: ${describeUsage(usage)}.${grace ? ` ${grace}.` : ''}`;
}
