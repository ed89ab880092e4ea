import * as v from 'valibot';
import * as vscode from 'vscode';
import { sshHost } from '../../cluster/settings';
import type { Sites } from '../../sites/sites';
import { plainText } from '../plainText';

export const TITLE = 'Add Cluster';

export type Start = { readonly host: string } | { readonly site: string } | 'import';
type Item = vscode.QuickPickItem & { readonly start?: Start };

const heading = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });

/** One list of the config's hosts and the known sites, which also takes whatever is typed. */
export function pickStart(hosts: readonly string[], sites: Sites): Promise<Start | undefined> {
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
