import * as v from 'valibot';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { LoginHistory } from '../../cluster/loginHistory';
import type { ClusterConfig } from '../../cluster/settings';
import { cleanScript } from '../../languages/sbatch/clean';
import type { SiteHost, SiteProfile } from '../../sites/profile';
import { accountNames } from '../../slurm/facts';
import type { AppContext } from '../apps/context';
import type { Context } from '../shared/context';
import { mayInstallKey } from './keys';
import {
  changeUser,
  detectSite,
  removeEntries,
  writeLoginEntries,
  writePastedEntry,
} from './loginEntries';
import type { PastedLogin } from './pastedLogin';
import { ensureIncluded, type Consent } from './sshInclude';

export { chooseKey, renewCertificate, setUpKey } from './keys';
export { clearClusters, clearLaptop } from './removeAll';
export { submitTestJob } from './testJob';

const MAX_PROFILE_BYTES = 100_000;

export interface SetupContext extends Context {
  readonly loginHistory: LoginHistory;
}

/** A host that ssh can reach already, or a pasted login or a site's host that needs SSH entries. */
export type NewCluster =
  | Pick<ClusterConfig, 'name' | 'host' | 'site'>
  | { name: string; site?: string; login: PastedLogin }
  | { name: string; site: string; target: SiteHost; user: string };

/** Saves it in the settings, and makes no login. */
export async function addCluster(
  context: SetupContext,
  input: NewCluster,
  mayInclude?: Consent,
): Promise<Cluster> {
  const { clusters, loginHistory, settings, sites } = context;
  let host: string;
  if ('host' in input) host = input.host;
  else {
    await ensureIncluded(context, mayInclude);
    host =
      'login' in input
        ? await writePastedEntry(context, input.name, input.login)
        : await writeLoginEntries(context, sites.get(input.site), input.target, input.user);
  }
  const config = { name: input.name, host, site: input.site ?? (await detectSite(context, host)) };
  // A first login made in the background could not ask, and would only count as a failure.
  await loginHistory.note(host, true);
  await settings.editClusters((entries) => [...entries, config]);
  return clusters.get(config.name);
}

export async function changeCluster(
  { settings }: Pick<Context, 'settings'>,
  { config }: Cluster,
  change: Partial<ClusterConfig>,
): Promise<void> {
  await settings.editClusters((entries) =>
    entries.map((entry) => (isEntryOf(config, entry) ? { ...config, ...change } : entry)),
  );
}

/** Gives it a login that needs an SSH entry, such as one through a jump host. */
export async function changeLogin(
  context: Context,
  cluster: Cluster,
  login: PastedLogin,
  mayInclude?: Consent,
): Promise<void> {
  await ensureIncluded(context, mayInclude);
  const host = await writePastedEntry(context, cluster.config.name, login);
  await changeCluster(context, cluster, { host });
}

/** Changes it in the SSH entries that we wrote, and logs in as that user. */
export async function changeUserName(
  context: Context,
  cluster: Cluster,
  user: string,
): Promise<void> {
  await changeUser(context, cluster.config.host, user);
  cluster.connection.reset();
  await connect(cluster);
}

export async function removeCluster(
  context: Context & Pick<AppContext, 'apps'>,
  cluster: Cluster,
): Promise<void> {
  const { config, connection } = cluster;
  await context.settings.editClusters((all) => all.filter((entry) => !isEntryOf(config, entry)));
  await connection.disconnect();
  await removeEntries(context, config.host);
  // No reading of its queue will tell that their jobs have ended, so their ports would stay taken.
  if (!context.clusters.all.some((other) => other.config.host === config.host))
    await context.apps.remove(cluster, () => true);
}

function isEntryOf({ name }: ClusterConfig, entry: unknown): boolean {
  return v.is(v.object({ name: v.literal(name) }), entry);
}

export async function connect(cluster: Cluster, signal?: AbortSignal): Promise<void> {
  await cluster.connect(signal);
  await cluster.refresh();
}

/** Failures show in the snapshots. Among several clusters, it must not set off every prompt. */
export async function refreshAll({ clusters: { all } }: Pick<Context, 'clusters'>): Promise<void> {
  const refreshes = all.map((cluster) => {
    const { status } = cluster.connection.state;
    const mayPrompt = status === 'connected' || (all.length === 1 && status !== 'disconnected');
    return mayPrompt ? connect(cluster) : cluster.poll(0);
  });
  await Promise.allSettled(refreshes);
}

export interface LoginSummary {
  readonly user: string;
  readonly partitionCount: number;
  readonly accounts: readonly string[];
  /** Whether it took a password, and the site would take a key in its place. */
  readonly couldUseKey: boolean;
}

/** Waits for a login, which may come much later, as when the site has yet to learn of a new key. */
export async function summariseLogin(cluster: Cluster): Promise<LoginSummary> {
  const { connection, partitions, accounts, site } = cluster;
  if (connection.state.status !== 'connected') {
    await new Promise<void>((resolve) => {
      const listener = connection.onDidChange(() => {
        if (connection.state.status !== 'connected') return;
        listener.dispose();
        resolve();
      });
    });
    await Promise.all([partitions.tryRefresh(), accounts.tryRefresh()]);
  }
  const { account, asked } = await connection.resume();
  const usedPassword = asked.some((one) => 'text' in one && /password: *$/i.test(one.text));
  return {
    user: account.user,
    partitionCount: partitions.reading.last?.value.length ?? 0,
    accounts: accountNames({ accounts: accounts.reading.last?.value ?? [] }),
    couldUseKey: usedPassword && mayInstallKey(site),
  };
}

/** Returns the profile's id. `confirm` throws to refuse it, before anything is stored. */
export async function importSite(
  { sites }: Pick<Context, 'sites'>,
  file: { readonly name: string; readonly size: number; read(): Promise<Uint8Array> },
  confirm?: (profile: SiteProfile, replacesOne: boolean) => Promise<void>,
): Promise<string> {
  if (file.size > MAX_PROFILE_BYTES) {
    throw new HpcError('bad-input', `${file.name} is too large to be a site profile.`, {
      nextStep: 'Choose the YAML file that your lab shared.',
    });
  }
  const { parseProfile } = await import('../../sites/parse');
  const profile = parseProfile(cleanScript(await file.read()).toString(), file.name);
  const id = sites.idFor(file.name);
  await confirm?.(profile, sites.ids().includes(id));
  await sites.import(id, profile);
  return id;
}
