import * as v from 'valibot';
import * as vscode from 'vscode';
import type { Cluster } from '../../cluster/cluster';
import { clusterName, sshHost } from '../../cluster/settings';
import { listHosts } from '../../ssh/config/hosts';
import { userConfigFile } from '../../ssh/sshProgram';
import type { Workbench } from '../../workflows/workbench';
import { answered } from '../messages';
import { withCancellableProgress } from '../progress';
import { editClusters } from '../settings';

const TITLE = 'Add Cluster';

export async function addCluster({ clusters, aliases, settings }: Workbench): Promise<Cluster> {
  const known = await listHosts(userConfigFile(settings.ssh()), aliases.configFile);
  const host = await answered(pickHost(known.filter((name) => v.is(sshHost, name))));
  const name = await answered(
    vscode.window.showInputBox({
      title: TITLE,
      prompt: 'A short name for the cluster. Its nodes get SSH aliases that start with it.',
      value: suggestName(host),
      ignoreFocusOut: true,
      validateInput(value) {
        if (!v.is(clusterName, value.trim())) return 'Type a name.';
        return clusters.find(value.trim()) && 'A cluster has this name already.';
      },
    }),
  );
  await editClusters((entries) => [...entries, { name: name.trim(), host }]);
  const cluster = clusters.get(name.trim());
  await vscode.commands.executeCommand('hpc.clusters.focus');
  await withCancellableProgress(`Connecting to ${host}`, ({ signal }) => cluster.connect(signal));
  return cluster;
}

/** `me@narval.example.org` gives `narval`, and `login2.hpc.example.org` gives `hpc`. */
function suggestName(host: string): string {
  const hostName = host.replace(/^(ssh:\/\/)?(.*@)?/, '').replace(/:\d+$/, '');
  if (!/[a-z]/i.test(hostName)) return 'cluster';
  const labels = hostName.split('.');
  return labels.find((label) => !/^g?login[\d-]*$/.test(label)) ?? hostName;
}

/** A list of the config's hosts that also takes whatever is typed. */
function pickHost(known: readonly string[]): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick();
  const fromConfig = known.map((label) => ({ label, description: 'from your SSH config' }));
  picker.title = TITLE;
  picker.placeholder = 'Pick the login node from your SSH config, or type user@host';
  picker.ignoreFocusOut = true;
  picker.items = fromConfig;

  // People paste the whole command from their site's guide.
  const typed = (): string => picker.value.trim().replace(/^ssh\s+/, '');
  picker.onDidChangeValue(() => {
    const isHost = v.is(sshHost, typed());
    const isNew = isHost && !known.includes(typed());
    const asTyped = { label: typed(), description: 'as typed', alwaysShow: true };
    const exact = fromConfig.map((item) => ({ ...item, alwaysShow: item.label === typed() }));
    picker.items = isNew ? [...exact, asTyped] : exact;
    picker.title =
      isHost || typed() === '' ? TITLE : `${TITLE}: type user@host or ssh://user@host:port`;
  });
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      const host = picker.selectedItems[0]?.label ?? typed();
      if (!v.is(sshHost, host)) return;
      resolve(host);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}
