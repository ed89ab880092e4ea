// What an agent can learn about the clusters.
import { unlessRefused } from '../../base/errors';
import { groupBy } from '../../base/lists';
import { PERIOD_DAYS, rounded } from '../../features/agents/budget';
import { budgetLeft, projectFolderOf } from '../../features/agents/operations';
import { listQuotas } from '../../features/storage/operations';
import { nodeGroups, type NodeGroup } from '../../slurm/facts';
import type { Partition } from '../../slurm/sinfo';
import { isLoggedIn } from './answers';
import { cluster, offset, paged, tool } from './tool';

const PARTITIONS_MAX_AGE_MS = 60_000;
const LIMITS_MAX_AGE_MS = 30 * 60_000;
const MAX_KINDS_OF_NODE = 10;
const NO_LIMITS = { qos: [], groups: [], maintenance: [] };

function partitionData(partition: Partition, groups: readonly NodeGroup[] = []): object {
  const { name, isDefault, availability, maxSeconds, cpus, gpus } = partition;
  return {
    name,
    isDefault,
    availability,
    maxMinutes: maxSeconds && maxSeconds / 60,
    maxNodes: groups[0]?.maxNodes,
    cpus,
    gpus,
    nodes: groups
      .slice(0, MAX_KINDS_OF_NODE)
      .map(({ nodeCount, cpus, megabytes, gres, features }) => ({
        nodeCount,
        cpus,
        megabytes,
        gres,
        features,
      })),
  };
}

export const clusterTools = {
  list_clusters: tool(
    {
      title: 'List clusters',
      description: "The user's clusters, your project, and what is left of the agents' budget.",
    },
    {},
    async ({ host, signal }) => {
      const { workbench: context, budget } = host;
      const { clusters, agentLedger } = context;
      const project = await host.project();
      const left = await budgetLeft({ context, budget, reach: (one) => host.reach(one, signal) });
      const listed = clusters.all.map(async (one) => ({
        name: one.config.name,
        site: one.site.name,
        isLoggedIn: await isLoggedIn(one),
      }));
      return {
        clusters: await Promise.all(listed),
        problems: clusters.problems.map(({ error }) => error.summary),
        project: project.top,
        budget: { whole: budget(), left: rounded(left), days: PERIOD_DAYS },
        isStoppedByUser: await agentLedger.isStopped(),
      };
    },
  ),

  describe_cluster: tool(
    {
      title: 'Describe a cluster',
      description:
        "The site's rules, the user's accounts and their limits, and a page of partitions. Read it before you write a script.",
    },
    { cluster, offset },
    async ({ host, signal }, input) => {
      const agent = await host.enter(input, signal);
      const { site, partitions, accounts, standing } = agent.cluster;
      const [groups = []] = await Promise.all([
        unlessRefused(agent.cluster.run(nodeGroups(), signal)),
        partitions.poll(PARTITIONS_MAX_AGE_MS),
        accounts.poll(LIMITS_MAX_AGE_MS),
        standing.poll(LIMITS_MAX_AGE_MS),
      ]);
      const byPartition = groupBy(groups, ({ partition }) => partition);
      const known = partitions.reading.last?.value ?? [];
      const page = paged(
        known.map((one) => partitionData(one, byPartition.get(one.name))),
        input.offset,
      );
      if (input.offset > 0) return { partitions: page };
      const own = accounts.reading.last?.value ?? [];
      const [{ qos, groups: shared, maintenance } = NO_LIMITS] = standing.reading.last?.value ?? [];
      const { slurm, nodes, containers, storage, rules } = site;
      return {
        site: site.name,
        docs: site.docs,
        projectFolder: await projectFolderOf(agent),
        rules: {
          ...slurm,
          nodes,
          containers,
          storage,
          conda: rules.conda,
          condaNote: rules.condaNote,
          notes: rules.notes,
        },
        accounts: own.map((one) => ({ account: one.account, qos: one.qos, limits: one.limits })),
        accountLimits: shared.filter(({ limits }) => limits[0]),
        qosLimits: qos.filter(({ name }) => own.some((one) => one.qos.includes(name))),
        maintenance: maintenance.map(({ startsAt, endsAt }) => ({
          from: new Date(startsAt).toISOString(),
          to: new Date(endsAt).toISOString(),
        })),
        partitions: page,
        problem: partitions.reading.error?.summary,
      };
    },
  ),

  list_quotas: tool(
    { title: 'List quotas', description: "How full the user's storage on a cluster is." },
    { cluster, offset },
    async ({ host, signal }, input) => {
      const usages = await listQuotas((await host.enter(input, signal)).cluster);
      return paged(
        usages.map((usage) => ({ ...usage, output: undefined })),
        input.offset,
      );
    },
  ),
};
