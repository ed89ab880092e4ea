import * as vscode from 'vscode';
import type { Cluster } from '../../../cluster/cluster';
import type { Job } from '../../../slurm/job';
import { askText, choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { setContext } from '../../shared/vscode/contextKeys';
import { runInTerminal } from '../../shared/vscode/localTerminal';
import { notify } from '../../shared/vscode/messages';
import { withProgress, withStatusProgress } from '../../shared/vscode/progress';
import { findWebAddresses, openTunnel, planTunnel, type Tunnel } from '../tunnels';
import type { WebAddress } from '../webAddresses';
import { confirmGuest } from './attachFlow';

const TITLE = 'Forward Port';

interface Forward {
  readonly localPort: number;
  readonly stop: () => void;
}

/** This window's open forwards, by their description. */
const forwards = new Map<string, Forward>();

export async function forwardPort(
  { workbench }: Services,
  cluster: Cluster,
  job: Job,
): Promise<void> {
  const address = await pickAddress(cluster, job);
  const name = `port ${address.port} of job ${job.id} on ${address.node}`;
  const open = forwards.get(name);
  if (open) return openInBrowser(address, open.localPort);
  await confirmGuest(cluster, job);
  const tunnel = await withProgress(`Forwarding ${name}`, async (progress) => {
    const planned = await planTunnel(workbench, cluster, job.id, address, progress);
    if (planned.asksAgain) return planned;
    const { close, closed } = await openTunnel(planned, progress.signal);
    forwards.set(name, { localPort: planned.localPort, stop: close });
    setContext('hpc.isForwarding', true);
    void closed.then(() => {
      forwards.delete(name);
      setContext('hpc.isForwarding', forwards.size > 0);
    });
    return planned;
  });
  if (tunnel.asksAgain) {
    forwardInTerminal(address, tunnel);
    return;
  }
  notify('Information', `localhost:${tunnel.localPort} leads to ${name}.`, {
    'Copy Address': () => vscode.env.clipboard.writeText(linkTo(address, tunnel.localPort)),
    'Stop Forwarding': () => forwards.get(name)?.stop(),
  });
  await openInBrowser(address, tunnel.localPort);
}

export async function stopForwarding(): Promise<void> {
  const choices = [...forwards].map(([name, { localPort, stop }]) => ({
    label: `localhost:${localPort}`,
    description: name,
    value: stop,
  }));
  if (choices.length === 0) notify('Information', 'This window forwards no port.');
  else (await choose('Stop Forwarding', 'Which port?', choices))();
}

async function pickAddress(cluster: Cluster, job: Job): Promise<WebAddress> {
  const found = await withStatusProgress(
    `Reading the log of job ${job.id}`,
    findWebAddresses(cluster, job),
  );
  const choices = found.map((address) => ({
    label: `Port ${address.port} on ${address.node}`,
    description: address.path.includes('token=')
      ? "from the job's log, with its token"
      : "from the job's log",
    value: address,
  }));
  const picked =
    choices[0] &&
    (await choose<WebAddress | undefined>(TITLE, 'Which port?', [
      ...choices,
      { label: 'Another Port…', group: '', value: undefined },
    ]));
  if (picked) return picked;
  const node = job.nodes.find((name) => name === job.batchHost) ?? job.nodes[0] ?? '';
  const prompt = `The port on ${node}, such as 6006 for TensorBoard or 8888 for Jupyter`;
  const port = await askText({ title: TITLE, prompt }, (typed) =>
    /^[1-9]\d*$/.test(typed) && Number(typed) < 65536 ? undefined : 'Type a number up to 65535.',
  );
  return { node, host: 'localhost', port: Number(port), protocol: 'http:', path: '/' };
}

function forwardInTerminal(address: WebAddress, tunnel: Tunnel): void {
  const { localPort } = tunnel;
  runInTerminal(tunnel, { name: `Port ${localPort}`, message: 'Closing it stops the forward.' });
  notify('Information', `Once you have logged in, localhost:${localPort} leads into the job.`, {
    'Open in Browser': () => openInBrowser(address, localPort),
  });
}

function linkTo({ protocol, path }: WebAddress, localPort: number): string {
  // From a remote window, the editor would forward the usual spellings to the remote host.
  const us = vscode.extensions.getExtension('hpc-workbench.hpc-workbench');
  const isElsewhere = vscode.env.remoteName && us?.extensionKind === vscode.ExtensionKind.UI;
  return `${protocol}//${isElsewhere ? '127.1' : '127.0.0.1'}:${localPort}${path}`;
}

async function openInBrowser(address: WebAddress, localPort: number): Promise<void> {
  await vscode.env.openExternal(vscode.Uri.parse(linkTo(address, localPort)));
}
