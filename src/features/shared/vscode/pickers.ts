import type { Cluster } from '../../../cluster/cluster';
import { runAddCluster } from '../../setup/vscode/addCluster';
import type { Workbench } from '../../workbench';
import { chooseCluster } from '../pickers';
import type { Row } from '../row';
import { dialogs } from './dialogs';

/** The row's cluster, the only one, or the one that the user picks or adds. */
export async function pickCluster(
  workbench: Workbench,
  row?: Pick<Row, 'cluster'>,
): Promise<Cluster> {
  const { clusters } = workbench;
  if (row?.cluster !== undefined) return clusters.get(row.cluster);
  const [first, second] = clusters.all;
  if (!first && clusters.problems[0]) throw clusters.problems[0].error;
  if (!second) return first ?? runAddCluster(workbench);
  return chooseCluster(dialogs, clusters.all, '');
}
