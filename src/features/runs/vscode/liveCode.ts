import { cancelled } from '../../../base/errors';
import { firstFew } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import { confirm } from '../../shared/vscode/messages';
import type { Workbench } from '../../workbench';
import { jobsWithCodeAt } from '../code';

/** Auto save would ask again every second. */
const agreed = new WeakMap<Cluster, string[]>();

/** Asks before a file is changed by hand that a waiting or running job has as its code. */
export async function confirmIfLiveCode(
  workbench: Workbench,
  cluster: Cluster,
  paths: readonly string[],
): Promise<void> {
  const known = agreed.get(cluster) ?? [];
  const ids = (await jobsWithCodeAt(workbench, cluster, paths)).filter((id) => !known.includes(id));
  if (ids.length === 0) return;
  const question = `This would change the code of ${ids[1] ? 'jobs' : 'job'} ${firstFew(ids).join(', ')}.`;
  const detail =
    "A job's record would then not show what it ran. To change only later jobs, edit the file on your computer and submit from there.";
  if (!(await confirm(question, detail, 'Change Anyway'))) throw cancelled();
  agreed.set(cluster, [...known, ...ids]);
}
