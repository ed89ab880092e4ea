import * as v from 'valibot';
import type { Cluster } from '../../../cluster/cluster';
import { renamed, sshHost, type ClusterConfig } from '../../../cluster/settings';
import { askText, choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { answered, confirm } from '../../shared/vscode/messages';
import { editClusters, editPresets } from '../../shared/vscode/settings';
import { moveChoices } from '../../submit/choices';
import type { Workbench } from '../../workbench';
import { changeUser, removeEntries } from '../loginEntries';
import { askName, askUser } from './questions';

const TITLE = 'Edit Cluster';

const TRANSPORTS = [
  {
    label: 'automatic',
    description: 'your ssh if it is usable, else the built-in client',
    value: undefined,
  },
  { label: 'openssh', description: 'your own ssh', value: 'openssh' },
  { label: 'builtin', description: 'no certificates, security keys or Kerberos', value: 'builtin' },
  { label: 'local', description: 'the editor runs on the login node', value: 'local' },
] as const;

function isEntryOf({ name }: ClusterConfig, entry: unknown): boolean {
  return v.is(v.object({ name: v.literal(name) }), entry);
}

export async function changeCluster(
  { config }: Cluster,
  change: Partial<ClusterConfig>,
): Promise<void> {
  const changed = { ...config, ...change };
  await editClusters((all) => all.map((entry) => (isEntryOf(config, entry) ? changed : entry)));
}

/** What is stored under its name goes with it, since another cluster may take that name. */
async function rename({ files, memory }: Services, cluster: Cluster, name: string): Promise<void> {
  const former = cluster.config.name;
  await changeCluster(cluster, renamed(cluster.config, name));
  await files.tree.moveAdded(former, name);
  await moveChoices(memory, former, name);
  await editPresets((all) =>
    all.map((old) => (old?.cluster === former ? { ...old, cluster: name } : old)),
  );
}

export async function editCluster(services: Services, cluster: Cluster): Promise<void> {
  const { workbench } = services;
  const { config, site } = cluster;
  const { sites, clusters, sshConfig } = workbench;
  const save = (change: Partial<ClusterConfig>): Promise<void> => changeCluster(cluster, change);
  const ourUser = (await sshConfig.entries('login')).find(
    ({ alias }) => alias === config.host,
  )?.user;

  const askHost = (): Promise<string> =>
    askText({ title: TITLE, prompt: 'An SSH alias or user@host', value: config.host }, (host) =>
      v.is(sshHost, host) ? undefined : 'Type a host, with no spaces or options.',
    );
  const siteItems = sites.ids().map((id) => ({ label: sites.get(id).name, value: id }));
  const fields = [
    {
      label: 'Name',
      now: config.name,
      edit: async () => rename(services, cluster, await askName(TITLE, config.name, clusters)),
    },
    { label: 'Host', now: config.host, edit: async () => save({ host: await askHost() }) },
    {
      label: 'Site',
      now: site.name,
      edit: async () => save({ site: await choose(TITLE, 'Which site?', siteItems) }),
    },
    {
      label: 'Transport',
      now: config.transport ?? 'automatic',
      edit: async () => save({ transport: await choose(TITLE, 'Which transport?', TRANSPORTS) }),
    },
  ];
  // The user name in an entry of the user's is theirs to edit.
  if (ourUser !== undefined) {
    const edit = async (): Promise<void> => {
      await changeUser(workbench, config.host, await askUser(TITLE, site.login.userHint, ourUser));
      cluster.connection.reset();
      await cluster.connect();
      await cluster.refresh();
    };
    fields.push({ label: 'User name', now: ourUser, edit });
  }
  const choices = fields.map(({ label, now, edit }) => ({ label, description: now, value: edit }));
  const editField = await choose(TITLE, 'What should change?', choices);
  await editField();
}

export async function removeCluster(workbench: Workbench, cluster: Cluster): Promise<void> {
  const { config } = cluster;
  const detail =
    'Its jobs keep running and your files on it stay. The SSH entries that HPC Workbench wrote for it go.';
  await answered(confirm(`Remove the cluster ${config.name}?`, detail, 'Remove'));
  await editClusters((entries) => entries.filter((entry) => !isEntryOf(config, entry)));
  await cluster.connection.disconnect();
  await removeEntries(workbench, config.host);
}
