import type { Cluster } from '../../../cluster/cluster';
import type { SetupContext } from '../../setup/operations';
import { runAddCluster } from '../../setup/vscode/addCluster';
import { chooseCluster } from '../pickers';
import type { Row } from '../row';
import { dialogs } from './dialogs';

/** The row's cluster, the only one, or the one that the user picks or adds. */
export async function pickCluster(
  context: SetupContext,
  row?: Pick<Row, 'cluster'>,
): Promise<Cluster> {
  const { clusters } = context;
  if (row?.cluster !== undefined) return clusters.get(row.cluster);
  const [first, second] = clusters.all;
  if (!first && clusters.problems[0]) throw clusters.problems[0].error;
  if (!second) return first ?? runAddCluster(context);
  return chooseCluster(dialogs, clusters.all, '');
}
