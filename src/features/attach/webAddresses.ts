import { isIP } from 'node:net';
import { script, type RemoteCommand } from '../../remote/command';
import type { StepPlace } from '../../slurm/step';
import { helperStep } from './server';
import webAddressesScript from './webAddresses.sh';

/** A web server inside a job. */
export interface WebAddress {
  readonly node: string;
  /** What it listens on, as the node sees it. */
  readonly host: string;
  readonly port: number;
  readonly protocol: string;
  /** With its query, where Jupyter puts the token. */
  readonly path: string;
}

const LOOPBACK = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])$/;

/** Reads the logs on the node, which may share no files with the login host. */
export function webAddressesIn(
  place: StepPlace,
  logs: readonly string[],
  nodes: readonly string[],
): RemoteCommand<WebAddress[]> {
  return {
    ...helperStep(place, script('web-addresses', webAddressesScript, logs)),
    parse: ({ stdout }) => parseWebAddresses(stdout.toString(), place.node, nodes),
  };
}

/** One address for each port, the latest first. Those that lead out of the job are dropped. */
export function parseWebAddresses(
  text: string,
  scriptNode: string,
  nodes: readonly string[],
): WebAddress[] {
  const found = new Map<string, WebAddress>();
  for (const word of text.split(/\.?(?:\s+|$)/).reverse()) {
    if (!/^https?:/.test(word) || !URL.canParse(word)) continue;
    const { protocol, hostname, port, pathname, search } = new URL(word);
    const named = nodes.find((name) => shortName(name) === shortName(hostname));
    if (!port || (!named && !LOOPBACK.test(hostname))) continue;
    const node = named ?? scriptNode;
    const later = found.get(`${node}:${port}`);
    // Jupyter logs requests to the same port long after it printed its token.
    const isBetter = search.includes('token=') && !later?.path.includes('token=');
    found.set(`${node}:${port}`, {
      node,
      // It also prints a loopback address when it listens on the node's alone.
      host: named ?? later?.host ?? 'localhost',
      port: Number(port),
      protocol,
      path: later && !isBetter ? later.path : pathname + search,
    });
  }
  return [...found.values()];
}

/** Slurm and a server may each know a node with its domain or without. An IP address stays whole. */
function shortName(host: string): string {
  return isIP(host) ? host : host.toLowerCase().replace(/\..*/, '');
}
