// The ways from the login node into a job, and what each needs to know.
import { HpcError } from '../../base/errors';
import { script, stdoutOf, type RemoteCommand } from '../../remote/command';
import type { Route } from '../../remote/config/entry';
import { quoteForShell } from '../../remote/quote';
import type { SiteProfile } from '../../sites/profile';
import { AS_LAUNCHER, helperOptions, type StepPlace } from '../../slurm/step';
import nodeKeysScript from './nodeKeys.sh';
import { helperStep } from './steps';

export const ROUTE_NAMES: Readonly<Record<Route, string>> = {
  forward: "forwarding to the job's port",
  relay: 'a relay through srun',
  'node-sshd': "the node's own sshd",
};

export const LOST_WITH_NODE_SSHD =
  "Sessions come through the node's own sshd, so they get neither the job's variables nor its modules, conda environment, container or tokens. With two jobs on the node, the site decides which one they join.";

/** Those that the site allows, best first, or the one that the user chose among them. */
export function routesFor(site: SiteProfile, chosen: Route | undefined): Route[] {
  const routes = site.attach.routes.filter((route) => route === (chosen ?? route));
  if (routes.length > 0) return routes;
  const what = chosen ? `doesn't allow ${ROUTE_NAMES[chosen]}` : 'allows no way into a job';
  throw new HpcError('unsupported', `${site.name} ${what}.`, {
    nextStep: chosen
      ? 'Remove "route" from the cluster in hpc.clusters.'
      : "See the site's documentation for its own way.",
  });
}

/** The least that a job's sshd has to listen on. Empty if it is not needed. */
export function listenAddress(routes: readonly Route[]): string {
  if (routes.includes('forward')) return '0.0.0.0';
  return routes.includes('relay') ? '127.0.0.1' : '';
}

/**
 * Whichever direction ends first ends the step's other processes, so a killed client leaves no
 * relay. It has no `$` and no quotes, which VSCodium's extension can't take in a ProxyCommand.
 */
const COPY_BOTH_WAYS = 'trap : TERM; (cat; kill 0) <&0 >&3 & (cat; kill 0) <&3 & wait; exit 0';

/** The command line that joins its input and output to a port on the node's loopback. */
export function relayCommand(place: StepPlace, port: number): RemoteCommand<string> {
  return {
    // The shell that runs it is no login shell, and may not have Slurm set up.
    ...script('find-srun', 'type -P srun; echo "$SLURM_CONF"', []),
    parse({ stdout }) {
      const [srun, config] = stdout
        .toString()
        .split('\n')
        .map((path) => (/^\/[\w/.+-]+$/.test(path) ? path : undefined));
      const pipe = `exec 3<>/dev/tcp/127.0.0.1/${port} || exit; ${COPY_BOTH_WAYS}`;
      return quoteForShell([
        ...['env', AS_LAUNCHER, ...(config ? [`SLURM_CONF=${config}`] : [])],
        // Without --unbuffered, srun waits for a line end that never comes.
        ...[srun ?? 'srun', ...helperOptions(place), '--unbuffered', 'bash', '--norc', '-c', pipe],
      ]);
    },
  };
}

/** The strongest host key of the node's own sshd, read through Slurm. */
export function nodeHostKey(place: StepPlace): RemoteCommand<string> {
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
