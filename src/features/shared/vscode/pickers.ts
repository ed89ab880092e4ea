import type { Cluster } from '../../../cluster/cluster';
import { accountNames } from '../../../slurm/facts';
import type { Job } from '../../../slurm/job';
import { describeJob } from '../../jobs/vscode/describe';
import { addCluster } from '../../setup/vscode/addCluster';
import type { Workbench } from '../../workbench';
import type { Row } from '../row';
import type { Step } from '../steps';
import type { Choice } from '../dialogs';
import { choose } from './ask';

/** The row's cluster, the only one, or the one that the user picks or adds. */
export async function pickCluster(
  workbench: Workbench,
  row?: Pick<Row, 'cluster'>,
): Promise<Cluster> {
  const { clusters } = workbench;
  if (row?.cluster !== undefined) return clusters.get(row.cluster);
  const [first, second] = clusters.all;
  if (!first && clusters.problems[0]) throw clusters.problems[0].error;
  if (!second) return first ?? addCluster(workbench);
  return chooseCluster(clusters.all, '');
}

export function chooseCluster(clusters: readonly Cluster[], title: string): Promise<Cluster> {
  return choose(title, 'Which cluster?', clusters.map(clusterChoice));
}

export function clusterChoice(cluster: Cluster): Choice<Cluster> {
  const { name, host } = cluster.config;
  return { label: name, description: host === name ? undefined : host, value: cluster };
}

export function jobChoice(job: Job): Choice<Job> {
  return { label: `${job.id} ${job.name}`, description: describeJob(job), value: job };
}

/** The user's accounts, as a job names them. */
export async function listAccounts(cluster: Cluster): Promise<string[]> {
  await cluster.connect();
  const accounts = await cluster.accounts.latest();
  return accountNames({ accounts });
}

/** The account to charge. Undefined where the site's default will do. */
export async function pickAccount(cluster: Cluster, step?: Step): Promise<string | undefined> {
  const accounts = await listAccounts(cluster);
  const isRequired = cluster.site.slurm.requiredOptions.includes('account');
  if (accounts.length < 2) return isRequired ? accounts[0] : undefined;
  const choices = accounts.map((account) => ({ label: account, value: account }));
  return choose('Which account pays?', `Your accounts on ${cluster.config.name}`, choices, step);
}
