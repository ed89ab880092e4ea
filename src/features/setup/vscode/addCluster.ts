import * as v from 'valibot';
import * as vscode from 'vscode';
import { messageOf } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { sshHost } from '../../../cluster/settings';
import type { Sites } from '../../../sites/sites';
import { answered } from '../../shared/dialogs';
import { askForFile } from '../../shared/vscode/ask';
import { dialogs } from '../../shared/vscode/dialogs';
import { openSaved } from '../../shared/vscode/documents';
import { notify, runCommand } from '../../shared/vscode/messages';
import { plainText } from '../../shared/vscode/plainText';
import { nameOf } from '../../shared/vscode/uris';
import { addCluster, connect, importSite, summariseLogin, type SetupContext } from '../operations';
import { describePasted, parsePasted } from '../pastedLogin';
import { ADD_TITLE, askNewCluster, confirmImport, describeLogin } from '../questions';
import { askToInclude } from '../sshInclude';
import { offerMissingKey } from './keys';

export async function runAddCluster(context: SetupContext): Promise<Cluster> {
  const hosts = (await context.sshConfig.usersHosts()).filter((host) => v.is(sshHost, host));
  const picked = await answered(pickStart(hosts, context.sites));
  const start = picked === 'import' ? { site: await runImport(context) } : picked;
  const input = await askNewCluster(context, dialogs, start);
  const cluster =
    'existing' in input ? input.existing : await addCluster(context, input, askToInclude(dialogs));
  await vscode.commands.executeCommand('hpc.clusters.focus');
  try {
    await offerMissingKey(context, cluster);
    const title = `Connecting to ${cluster.config.name}`;
    await dialogs.withProgress(title, ({ signal }) => connect(cluster, signal));
  } finally {
    void context.quietly(welcome(cluster));
  }
  return cluster;
}

/** Returns the id of the profile, once the user has seen what it names and agreed. */
export async function runImport(context: SetupContext, given?: vscode.Uri): Promise<string> {
  const options = { title: 'Import Site Profile', filters: { 'Site profile': ['yaml', 'yml'] } };
  const uri = given ?? (await askForFile(options));
  const file = { ...(await openSaved(uri)), name: nameOf(uri) };
  return importSite(context, file, (...question) => confirmImport(dialogs, ...question));
}

async function welcome(cluster: Cluster): Promise<void> {
  const summary = await summariseLogin(cluster);
  const row = { cluster: cluster.config.name };
  notify('Information', describeLogin(cluster, summary), {
    'Submit a Test Job': runCommand('hpc.submitTestJob', row),
    ...(summary.couldUseKey && { 'Use a Key Next Time': runCommand('hpc.setUpKey', row) }),
  });
}

type Start = { readonly host: string } | { readonly site: string } | 'import';
type Item = vscode.QuickPickItem & { readonly start?: Start };

const heading = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });

function typedItems(text: string): Item[] {
  const asTyped = (label: string, start?: Start): Item[] => [
    heading('As typed'),
    { label: plainText(label), alwaysShow: true, start },
  ];
  try {
    return asTyped(`Connect to ${describePasted(parsePasted(text))}`, { host: text });
  } catch (error) {
    // Other words are a search for a site's name.
    return /@|^\W*ssh\b/.test(text) ? asTyped(messageOf(error)) : [];
  }
}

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
    { label: 'Import Site Profile…', start: 'import' },
  ];
  const picker = vscode.window.createQuickPick<Item>();
  picker.title = ADD_TITLE;
  picker.placeholder = 'Pick a host or your site, or type user@host or an ssh command';
  picker.ignoreFocusOut = true;
  picker.matchOnDescription = true;
  picker.items = items;

  picker.onDidChangeValue((value) => {
    const isShown = hosts.includes(value) || !value.trim();
    picker.items = isShown ? items : [...items, ...typedItems(value)];
  });
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      const start = picker.selectedItems[0]?.start;
      if (start === undefined) {
        picker.title = `${ADD_TITLE}: type user@host, or paste an ssh command`;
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
