import { slug } from '../base/text';
import type { Entry, JobEntry } from '../ssh/config/entry';
import type { OurConfig } from '../ssh/config/ourConfig';

/** Names a job `<cluster>-<node>`, and adds its id if the user or another job has that name. */
export async function addAlias(
  config: OurConfig,
  cluster: string,
  target: Omit<JobEntry, 'kind' | 'alias' | 'createdAt'>,
): Promise<string> {
  const usersHosts = await config.usersHosts();
  const isSameJob = (old: Entry): boolean =>
    old.kind === 'job' && old.host === target.host && old.jobId === target.jobId;
  let alias = `${slug(cluster, 'cluster')}-${slug(target.node, 'node')}`;
  await config.update((entries) => {
    const others = entries.filter((old) => !isSameJob(old));
    const taken = new Set([...usersHosts, target.host, ...others.map((old) => old.alias)]);
    alias = entries.find(isSameJob)?.alias ?? alias;
    while (taken.has(alias)) alias += `-${slug(target.jobId, 'job')}`;
    return [...others, { ...target, kind: 'job', alias, createdAt: Date.now() }];
  });
  return alias;
}
