import * as v from 'valibot';
import * as vscode from 'vscode';
import { counted } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import type { Connection } from '../../../cluster/connection';
import { sshHost, type ClusterConfig } from '../../../cluster/settings';
import { parseDestination } from '../../../remote/config/resolve';
import type { SiteHost, SiteProfile } from '../../../sites/profile';
import type { Sites } from '../../../sites/sites';
import { accountNames } from '../../../slurm/facts';
import { askText, choose } from '../../shared/vscode/ask';
import { answered, notify, runCommand } from '../../shared/vscode/messages';
import { plainText } from '../../shared/vscode/plainText';
import { withProgress } from '../../shared/vscode/progress';
import { editClusters } from '../../shared/vscode/settings';
import type { Workbench } from '../../workbench';
import { detectSite, findEntry, freeName, writeLoginEntries } from '../loginEntries';
import { ensureIncluded } from '../sshInclude';
import { askToInclude } from './consent';
import { importSite } from './importSite';
import { mayInstallKey, offerMissingKey } from './keys';
import { askName, askUser } from './questions';

const TITLE = 'Add Cluster';

export async function addCluster(workbench: Workbench): Promise<Cluster> {
  const { clusters, sshConfig, sites } = workbench;
  const hosts = (await sshConfig.usersHosts()).filter((host) => v.is(sshHost, host));
  const picked = await answered(pickStart(hosts, sites));
  const start = picked === 'import' ? { site: await importSite(workbench) } : picked;
  const config = await ('host' in start
    ? forHost(workbench, start.host)
    : forSite(workbench, start.site));

  // A first login made in the background could not ask, and would only count as a failure.
  await workbench.loginHistory.note(config.host, true);
  await editClusters((entries) => [...entries, config]);
  const cluster = clusters.get(config.name);
  await vscode.commands.executeCommand('hpc.clusters.focus');
  try {
    await offerMissingKey(workbench, cluster);
    await withProgress(`Connecting to ${config.name}`, async ({ signal }) => {
      await cluster.connect(signal);
      await cluster.refresh();
    });
  } finally {
    // The first login may come much later, as when the site has yet to learn of a new key.
    void workbench.quietly(welcome(cluster));
  }
  return cluster;
}

async function forHost(workbench: Workbench, host: string): Promise<ClusterConfig> {
  const name = await askName(TITLE, suggestName(parseDestination(host).host), workbench.clusters);
  return { name, host, site: await detectSite(workbench, host) };
}

async function forSite(workbench: Workbench, id: string): Promise<ClusterConfig> {
  const site = workbench.sites.get(id);
  const target = await pickSiteHost(site, id);
  let host = await findEntry(workbench, target);
  if (host === undefined) {
    const user = await askUser(TITLE, site.login.userHint);
    await ensureIncluded(workbench, askToInclude);
    host = await writeLoginEntries(workbench, site, target, user);
  }
  const taken = workbench.clusters.all.map(({ config }) => config.name);
  return { name: freeName(target.name, taken), host, site: id };
}

async function pickSiteHost({ hosts }: SiteProfile, id: string): Promise<SiteHost> {
  const [first, second] = hosts;
  if (first && !second) return first;
  if (first) {
    const choices = hosts.map((host) => ({
      label: host.name,
      description: host.description ?? host.hostName,
      value: host,
    }));
    return choose(TITLE, 'Which cluster?', choices);
  }
  const hostName = await askText({ title: TITLE, prompt: "The login node's host name" }, (name) =>
    /^[a-z\d][a-z\d.-]*$/i.test(name) ? undefined : 'Type a name such as login.example.org.',
  );
  return { name: id === 'generic' ? suggestName(hostName) : id, hostName };
}

/** `narval.example.org` gives `narval`, and `login2.hpc.example.org` gives `hpc`. */
function suggestName(hostName: string): string {
  if (!/^[^:]*[a-z][^:]*$/i.test(hostName)) return 'cluster';
  const labels = hostName.toLowerCase().split('.');
  return labels.find((label) => !/^g?login[\d-]*$/.test(label)) ?? hostName;
}

/** Says what we found and what the site asks of its users, once the first login is through. */
async function welcome(cluster: Cluster): Promise<void> {
  const { connection } = cluster;
  const { name } = cluster.config;
  if (connection.state.status !== 'connected') {
    await untilConnected(connection);
    await Promise.all([cluster.partitions.tryRefresh(), cluster.accounts.tryRefresh()]);
  }
  const { account, asked } = await connection.resume();
  const partitions = cluster.partitions.reading.last?.value ?? [];
  const accounts = accountNames({ accounts: cluster.accounts.reading.last?.value ?? [] });
  const found = accounts.length > 0 ? ` and your accounts: ${accounts.join(', ')}` : '';
  const usedPassword = asked.some(
    (prompt) => 'text' in prompt && /password: *$/i.test(prompt.text),
  );
  const row = { cluster: name };
  const message = `Connected to ${name} as ${account.user}. Found ${counted(partitions.length, 'partition')}${found}.`;
  notify('Information', [message, ...cluster.site.rules.notes].join(' '), {
    'Submit a Test Job': runCommand('hpc.submitTestJob', row),
    ...(usedPassword &&
      mayInstallKey(cluster.site) && { 'Use a Key Next Time': runCommand('hpc.setUpKey', row) }),
  });
}

function untilConnected(connection: Connection): Promise<void> {
  return new Promise((resolve) => {
    const listener = connection.onDidChange(() => {
      if (connection.state.status !== 'connected') return;
      listener.dispose();
      resolve();
    });
  });
}

export type Start = { readonly host: string } | { readonly site: string } | 'import';
type Item = vscode.QuickPickItem & { readonly start?: Start };

const heading = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });

/** One list of the config's hosts and the known sites, which also takes whatever is typed. */
function pickStart(hosts: readonly string[], sites: Sites): Promise<Start | undefined> {
  const items: Item[] = [
    heading('Your SSH config'),
    ...hosts.map((host) => ({ label: host, start: { host } })),
    heading('Sites'),
    ...sites.ids().map((site) => {
      const { name, hosts: siteHosts } = sites.get(site);
      const description = siteHosts.map((host) => host.name).join(', ');
      return { label: plainText(name), description, start: { site } };
    }),
    { label: 'Import a Site Profile…', start: 'import' },
  ];
  const picker = vscode.window.createQuickPick<Item>();
  picker.title = TITLE;
  picker.placeholder = 'Pick a host or your site, or type user@host';
  picker.ignoreFocusOut = true;
  picker.matchOnDescription = true;
  picker.items = items;

  picker.onDidChangeValue((value) => {
    // People paste the whole command from their site's guide.
    const host = value.trim().replace(/^ssh\s+/, '');
    const isShown = hosts.includes(value) || !v.is(sshHost, host);
    const typed = { label: `Connect to ${host}`, alwaysShow: true, start: { host } };
    picker.items = isShown ? items : [...items, heading('As typed'), typed];
  });
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      const start = picker.selectedItems[0]?.start;
      if (start === undefined) {
        picker.title = `${TITLE}: type user@host or ssh://user@host:port, with no options`;
        return;
      }
      resolve(start);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}
