// Questions that several features ask.
import type { Cluster } from '../../cluster/cluster';
import { accountNames } from '../../slurm/facts';
import type { Job } from '../../slurm/job';
import { describeJob } from '../jobs/describe';
import { nameOf } from '../jobs/workflows';
import type { Choice, Dialogs } from './dialogs';
import type { Step } from './steps';

export function chooseCluster(
  { choose }: Dialogs,
  clusters: readonly Cluster[],
  title: string,
): Promise<Cluster> {
  return choose(title, 'Which cluster?', clusters.map(clusterChoice));
}

export function clusterChoice(cluster: Cluster): Choice<Cluster> {
  const { name, host } = cluster.config;
  return { label: name, description: host === name ? undefined : host, value: cluster };
}

export function jobChoice(job: Job): Choice<Job> {
  return { label: `${job.id} ${nameOf(job)}`, description: describeJob(job), value: job };
}

/** The user's accounts, as a job names them. */
export async function listAccounts(cluster: Cluster): Promise<string[]> {
  await cluster.connect();
  const accounts = await cluster.accounts.latest();
  return accountNames({ accounts });
}

/** The account to charge. Undefined where the site's default will do. */
export async function pickAccount(
  { choose }: Dialogs,
  cluster: Cluster,
  step?: Step,
): Promise<string | undefined> {
  const accounts = await listAccounts(cluster);
  const isRequired = cluster.site.slurm.requiredOptions.includes('account');
  if (accounts.length < 2) return isRequired ? accounts[0] : undefined;
  const choices = accounts.map((account) => ({ label: account, value: account }));
  return choose('Which account pays?', `Your accounts on ${cluster.config.name}`, choices, step);
}
