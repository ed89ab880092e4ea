// The ways from the login node into a job. All that differs between them is in this table.
import * as fs from 'node:fs/promises';
import { HpcError } from '../../base/errors';
import { ifExists } from '../../base/files';
import type { Cluster } from '../../cluster/cluster';
import {
  forEffect,
  script,
  stdoutOf,
  type RemoteCommand,
  type Request,
} from '../../remote/command';
import { settingsOf } from '../../remote/config/effective';
import type { JobEntry, Route } from '../../remote/config/entry';
import { joinScripts } from '../../remote/joinScripts';
import { LOOPBACK } from '../../remote/loopback';
import { quoteForShell } from '../../remote/quote';
import type { SshSettings } from '../../remote/sshProgram';
import type { SiteProfile } from '../../sites/profile';
import defaults from '../../slurm/defaults.sh';
import { AS_LAUNCHER, HELPER, helperOptions, type StepPlace } from '../../slurm/step';
import { describeEnvironment } from './environment';
import findSrun from './findSrun.sh';
import nodeKeysScript from './nodeKeys.sh';
import type { Recipe } from './presets';
import { helperStep, type NoServer, type Server } from './server';

const findSrunScript = joinScripts(findSrun, { 'defaults.sh': defaults });

export const ALL_ADDRESSES = '0.0.0.0';
export const ASK_SUPPORT =
  "Ask the site's support whether the login node may forward to compute nodes.";

/** The running job that a route is tried on. */
interface Attempt {
  readonly cluster: Cluster;
  readonly ssh: SshSettings;
  readonly place: StepPlace;
  /** The node's, as the login node knows it. */
  readonly address: string;
  readonly server: Server | NoServer;
  readonly signal?: AbortSignal;
}

/** A route's part of the job's entry in our SSH config. */
type Endpoint = Pick<JobEntry, 'port' | 'hostKey' | 'relay' | 'identityFiles' | 'certificateFiles'>;

interface RouteRow {
  /** As it follows "By" in a sentence. */
  readonly label: string;
  /** Where the job's own sshd has to listen. Absent if the route doesn't use that sshd. */
  readonly listensOn?: typeof ALL_ADDRESSES | typeof LOOPBACK;
  /** Whether the login node forwards the connection to a port of the node. */
  readonly needsForwarding: boolean;
  /** What the user is told after attaching by it. */
  readonly warning?: string;
  /** An `unreachable` error passes on to the next route, and any other ends the attach. */
  readonly prepare: (attempt: Attempt) => Promise<Endpoint>;
}

export const ROUTES: Readonly<Record<Route, RouteRow>> = {
  forward: {
    label: "forwarding to the job's port",
    listensOn: ALL_ADDRESSES,
    needsForwarding: true,
    async prepare(attempt) {
      const server = requireServer(attempt);
      await attempt.cluster.run(checkPort(attempt.address, server.port), attempt.signal);
      return server;
    },
  },
  relay: {
    label: 'a relay through srun',
    listensOn: LOOPBACK,
    needsForwarding: false,
    async prepare(attempt) {
      const { cluster, place, signal } = attempt;
      const server = requireServer(attempt);
      const step = await cluster.route({ argv: helperOptions(place) });
      return { ...server, relay: await cluster.run(relayCommand(step, server.port), signal) };
    },
  },
  'node-sshd': {
    label: "the node's own sshd",
    needsForwarding: true,
    warning:
      "Sessions come through the node's own sshd, so they don't get the job's variables. With two jobs on the node, the site decides which one they join.",
    async prepare({ cluster, ssh, place, address, signal }) {
      await cluster.run(checkPort(address, 22), signal);
      const hostKey = await cluster.run(nodeHostKey(place), signal);
      return { port: 22, hostKey, ...(await usersKeys(ssh, cluster.config.host)) };
    },
  },
};

/** Those that the site allows, best first, or the one that the user chose among them. */
export function routesFor(site: SiteProfile, chosen: Route | undefined): Route[] {
  const routes = site.attach.routes.filter((route) => route === (chosen ?? route));
  if (routes.length > 0) return routes;
  const what = chosen ? `doesn't allow ${ROUTES[chosen].label}` : 'allows no way into a job';
  throw new HpcError('unsupported', `${site.name} ${what}.`, {
    nextStep: chosen
      ? 'Remove "route" from the cluster in the settings.'
      : "See the site's documentation for its own way.",
    setting: chosen && 'hpc.clusters',
  });
}

/** The least that a job's sshd has to listen on. Empty if it is not needed. */
export function listenAddress(routes: readonly Route[]): string {
  const needed: unknown[] = routes.map((route) => ROUTES[route].listensOn);
  return [ALL_ADDRESSES, LOOPBACK].find((address) => needed.includes(address)) ?? '';
}

/** What the sessions of a recipe would lack on all of these routes, in words. Empty for nothing. */
export function lackingOn(routes: readonly Route[], { environment, tokens }: Recipe): string {
  if (listenAddress(routes)) return '';
  return [describeEnvironment(environment), ...tokens].filter(Boolean).join(', ');
}

function requireServer({ server, place }: Attempt): Server {
  if ('port' in server) return server;
  const summary = `A job on ${place.node} can't run sshd. ${server.reason}`;
  throw new HpcError('unreachable', summary, { nextStep: '' });
}

/** Whether the login node reaches a port. A firewall may drop the attempt without a word. */
export function checkPort(address: string, port: number): RemoteCommand<void> {
  const connect = ['bash', '--norc', '-p', '-c', ': <"/dev/tcp/$0/$1"', address, String(port)];
  const summary = `The login node can't reach ${address}:${port}.`;
  return forEffect(
    { argv: ['timeout', '4', ...connect] },
    { kind: 'unreachable', summary, nextStep: ASK_SUPPORT },
  );
}

/**
 * Whichever direction ends first ends the step's other processes, so a killed client leaves no
 * relay. It has no `$` and no quotes, which a ProxyCommand can't hold on Windows.
 */
const COPY_BOTH_WAYS = 'trap : TERM; (cat; kill 0) <&0 >&3 & (cat; kill 0) <&3 & wait; exit 0';

/** The command line that joins its input and output to a port on the node's loopback. */
function relayCommand({ argv: options, prelude }: Request, port: number): RemoteCommand<string> {
  return {
    // The shell that runs it is no login shell. It may lack Slurm, and yet have the user's variables.
    ...script('find-srun', findSrunScript, []),
    prelude,
    parse({ stdout }) {
      const [paths = '', ...variables] = stdout.toString().split('\0');
      const unset = variables.filter((name) => /^\w+$/.test(name)).flatMap((name) => ['-u', name]);
      const [srun, config] = paths
        .split('\n')
        .map((path) => (/^\/[\w/.+-]+$/.test(path) ? path : undefined));
      const pipe = `exec 3<>/dev/tcp/127.0.0.1/${port} || exit; ${COPY_BOTH_WAYS}`;
      return quoteForShell([
        ...['env', ...unset, AS_LAUNCHER, ...(config ? [`SLURM_CONF=${config}`] : [])],
        // Without --unbuffered, srun waits for a line end that never comes.
        ...[srun ?? 'srun', ...options, '--unbuffered', ...HELPER, 'bash', '--norc', '-c', pipe],
      ]);
    },
  };
}

/** The strongest host key of the node's own sshd, read through Slurm. */
function nodeHostKey(place: StepPlace): RemoteCommand<string> {
  const failure = {
    kind: 'unreachable',
    summary: `${place.node} has no sshd of its own.`,
    nextStep: "Ask the site's support how to reach a job's node.",
  } as const;
  return {
    ...helperStep(place, script('node-keys', nodeKeysScript, [])),
    parse(output) {
      const keys = stdoutOf(output, failure);
      const [key] = ['ssh-ed25519', 'ecdsa-sha2-nistp\\d+', 'ssh-rsa'].flatMap(
        (type) => new RegExp(`${type} [\\w+/=]+`).exec(keys) ?? [],
      );
      if (key !== undefined) return key;
      throw new HpcError(failure.kind, failure.summary, failure);
    },
  };
}

/** A node's own sshd knows the keys that the login node knows, and not ours. */
async function usersKeys(
  ssh: SshSettings,
  host: string,
): Promise<Pick<Endpoint, 'identityFiles' | 'certificateFiles'>> {
  const config = await settingsOf(ssh, host);
  const existing = async (keyword: string): Promise<string[]> => {
    const found = config.files(keyword).map(async (file) => {
      const isThere = await ifExists(fs.stat(file));
      return isThere ? file : [];
    });
    return (await Promise.all(found)).flat();
  };
  return {
    identityFiles: await existing('identityfile'),
    certificateFiles: await existing('certificatefile'),
  };
}
