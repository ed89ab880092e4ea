import type { Cluster } from '../../cluster/cluster';
import type { Job } from '../../slurm/job';
import type { Dialogs } from '../shared/dialogs';
import type { TerminalCommand } from '../shared/terminal';
import type { AttachContext } from './context';
import { findWebAddresses, openTunnel, planTunnel } from './operations';
import { confirmGuest } from './questions';
import type { WebAddress } from './webAddresses';

const TITLE = 'Forward Port';

export interface PortViews {
  /** How a link has to spell this computer's address. */
  loopback(): string;
  openInBrowser(link: string): Promise<void>;
  copy(text: string): unknown;
  runInTerminal(command: TerminalCommand, options: { name: string; message: string }): void;
  showForwarding(isForwarding: boolean): void;
}

/** One window's forwarded ports. */
export class PortForwards {
  /** By their description. */
  private readonly open = new Map<string, { localPort: number; close: () => void }>();

  constructor(
    private readonly dialogs: Dialogs,
    private readonly views: PortViews,
  ) {}

  async start(context: AttachContext, cluster: Cluster, job: Job): Promise<void> {
    const { dialogs, views, open } = this;
    const address = await pickAddress(dialogs, cluster, job);
    const name = `port ${address.port} of job ${job.id} on ${address.node}`;
    const linkTo = (port: number): string =>
      `${address.protocol}//${views.loopback()}:${port}${address.path}`;
    const known = open.get(name);
    if (known) return views.openInBrowser(linkTo(known.localPort));

    await confirmGuest(dialogs, cluster, job);
    const tunnel = await dialogs.withProgress(`Forwarding ${name}`, async (progress) => {
      const planned = await planTunnel(context, cluster, job.id, address, progress);
      if (planned.asksAgain) return planned;
      const { close, closed } = await openTunnel(planned, progress.signal);
      open.set(name, { localPort: planned.localPort, close });
      views.showForwarding(true);
      void closed.then(() => {
        open.delete(name);
        views.showForwarding(open.size > 0);
      });
      return planned;
    });
    const { localPort } = tunnel;
    const link = linkTo(localPort);
    if (tunnel.asksAgain) {
      views.runInTerminal(tunnel, {
        name: `Port ${localPort}`,
        message: 'Closing it stops the forward.',
      });
      const message = `Once you have logged in, localhost:${localPort} leads into the job.`;
      dialogs.notify('Information', message, {
        'Open in Browser': () => views.openInBrowser(link),
      });
      return;
    }
    dialogs.notify('Information', `localhost:${localPort} leads to ${name}.`, {
      'Copy Address': () => views.copy(link),
      'Stop Forwarding': () => open.get(name)?.close(),
    });
    await views.openInBrowser(link);
  }

  async stop(): Promise<void> {
    const { choose, notify } = this.dialogs;
    const choices = [...this.open].map(([name, { localPort, close }]) => ({
      label: `localhost:${localPort}`,
      description: name,
      value: close,
    }));
    if (choices.length === 0) notify('Information', 'This window forwards no port.');
    else (await choose('Stop Forwarding', 'Which port?', choices))();
  }
}

async function pickAddress(
  { askText, choose, withStatusProgress }: Dialogs,
  cluster: Cluster,
  job: Job,
): Promise<WebAddress> {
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
