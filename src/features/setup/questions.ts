// What adding, editing and removing a cluster asks.
import * as v from 'valibot';
import { messageOf } from '../../base/errors';
import { counted } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { clusterName, type ClusterConfig } from '../../cluster/settings';
import { PLAIN_NAME } from '../../remote/config/entry';
import { forHost } from '../../sites/hosts';
import type { SiteHost, SiteProfile } from '../../sites/profile';
import { summariseReach } from '../../sites/summary';
import type { Context } from '../shared/context';
import { answered, type Dialogs } from '../shared/dialogs';
import { findCluster, findEntry, freeName } from './loginEntries';
import type { LoginSummary, NewCluster } from './operations';
import { destinationOf, fitsOneWord, parsePasted, type PastedLogin } from './pastedLogin';
import type { RemovalQuestions } from './removeAll';
import { includeRequest } from './sshInclude';

export const ADD_TITLE = 'Add Cluster';
const EDIT_TITLE = 'Edit Cluster';

const TRANSPORTS = [
  {
    label: 'automatic',
    description: 'your ssh if it is usable, else the built-in client',
    value: undefined,
  },
  { label: 'openssh', description: 'your own ssh', value: 'openssh' },
  { label: 'builtin', description: 'no certificates, security keys or Kerberos', value: 'builtin' },
  { label: 'local', description: 'the editor runs on the login node', value: 'local' },
] as const;

type Addition = NewCluster | { readonly existing: Cluster };

/**
 * Asks what is still missing, once the user has picked a site, or given a host or an ssh command.
 * They may find that they have the cluster already.
 */
export async function askNewCluster(
  context: Context,
  dialogs: Dialogs,
  start: { readonly host: string } | { readonly site: string },
): Promise<Addition> {
  if ('host' in start) return askAboutPasted(context, dialogs, parsePasted(start.host));
  const { site } = start;
  const profile = context.sites.get(site);
  const listed = await pickSiteHost(dialogs, profile);
  if (listed) return askAboutSiteHost(context, dialogs, site, listed);

  const login = await askLogin(dialogs, { title: ADD_TITLE, prompt: "The login node's host name" });
  const isGeneric = site === 'generic';
  const needsSitesEntries =
    profile.jumpHosts.length > 0 || profile.login.identityFile !== undefined;
  const isWhole =
    !fitsOneWord(login) ||
    (login.user !== undefined && !needsSitesEntries) ||
    (await context.sshConfig.usersHosts()).includes(login.host);
  if (isWhole) return askAboutPasted(context, dialogs, login, isGeneric ? undefined : site);
  const target = {
    name: isGeneric ? suggestName(login.host) : site,
    hostName: login.host,
    ...(login.port && { port: Number(login.port) }),
  };
  return askAboutSiteHost(context, dialogs, site, target, login.user);
}

async function askAboutPasted(
  context: Context,
  dialogs: Dialogs,
  login: PastedLogin,
  site?: string,
): Promise<Addition> {
  const host = destinationOf(login);
  const existing = await offerExisting(context, dialogs, host);
  if (existing) return { existing };
  const name = await askName(
    context,
    dialogs,
    ADD_TITLE,
    freeClusterName(context, suggestName(login.host)),
  );
  return { name, ...(site && { site }), ...(fitsOneWord(login) ? { host } : { login }) };
}

async function askAboutSiteHost(
  context: Context,
  dialogs: Dialogs,
  site: string,
  target: SiteHost,
  givenUser?: string,
): Promise<Addition> {
  const name = freeClusterName(context, target.name);
  const alias = await findEntry(context, target);
  if (alias !== undefined) {
    const host = destinationOf({ host: alias, user: givenUser });
    const existing = await offerExisting(context, dialogs, host);
    return existing ? { existing } : { name, host, site };
  }
  const user =
    givenUser ?? (await askUser(dialogs, ADD_TITLE, forHost(context.sites.get(site), target)));
  const destination = destinationOf({ host: target.hostName, user, port: target.port?.toString() });
  const existing = await offerExisting(context, dialogs, destination);
  return existing ? { existing } : { name, site, target, user };
}

function freeClusterName({ clusters }: Context, name: string): string {
  return freeName(
    name,
    clusters.all.map(({ config }) => config.name),
  );
}

/** Undefined if there is none, or if the user wants another, as for a second way in. */
async function offerExisting(
  context: Context,
  { confirm }: Dialogs,
  destination: string,
): Promise<Cluster | undefined> {
  const cluster = await findCluster(context, destination);
  if (!cluster) return undefined;
  const question = `You have this cluster already, as ${cluster.config.name}.`;
  const detail =
    'It logs in to the same host as the same user. A second one would list the same jobs.';
  const answer = await answered(confirm(question, detail, 'Connect to It', 'Add Anyway'));
  return answer === 'Add Anyway' ? undefined : cluster;
}

/** Undefined where the profile lists none. */
async function pickSiteHost(
  { choose }: Dialogs,
  { hosts }: SiteProfile,
): Promise<SiteHost | undefined> {
  const choices = hosts.map((host) => ({
    label: host.name,
    description: host.description ?? host.hostName,
    value: host,
  }));
  return hosts[1] ? choose(ADD_TITLE, 'Which cluster?', choices) : hosts[0];
}

/** Takes a host in any form that people paste. */
async function askLogin(
  { askText }: Dialogs,
  question: Parameters<Dialogs['askText']>[0],
): Promise<PastedLogin> {
  return parsePasted(await askText(question, findLoginFault));
}

function findLoginFault(text: string): string | undefined {
  try {
    parsePasted(text);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** `narval.example.org` gives `narval`, and `login2.hpc.example.org` gives `hpc`. */
function suggestName(hostName: string): string {
  if (!/^[^:]*[a-z][^:]*$/i.test(hostName)) return 'cluster';
  const labels = hostName.toLowerCase().split('.');
  return labels.find((label) => !/^g?login[\d-]*$/.test(label)) ?? hostName;
}

function askName(
  { clusters }: Context,
  { askText }: Dialogs,
  title: string,
  value: string,
): Promise<string> {
  const prompt = 'A short name for the cluster. Its nodes get SSH aliases that start with it.';
  return askText({ title, prompt, value }, (name) => {
    if (!v.is(clusterName, name)) return 'Type a name.';
    const isTaken = clusters.find(name)?.config.name === name;
    return isTaken ? 'A cluster has this name already.' : undefined;
  });
}

function askUser(
  { askText }: Dialogs,
  title: string,
  { login }: SiteProfile,
  value?: string,
): Promise<string> {
  const prompt = login.userHint ?? 'Your user name on the cluster';
  return askText({ title, prompt, value }, (user) =>
    PLAIN_NAME.test(user) ? undefined : 'Type a user name, with no spaces.',
  );
}

/** What we found at the first login, and what the site asks of its users. */
export function describeLogin({ config, site }: Cluster, summary: LoginSummary): string {
  const { user, partitionCount, accounts } = summary;
  const also = accounts.length > 0 ? ` and your accounts: ${accounts.join(', ')}` : '';
  const found = `Found ${counted(partitionCount, 'partition')}${also}.`;
  return [`Connected to ${config.name} as ${user}.`, found, ...site.rules.notes].join(' ');
}

type Change = Partial<ClusterConfig> | { readonly user: string } | { readonly login: PastedLogin };

/** Asks for one field, and for its new value. */
export async function askChange(
  context: Context,
  dialogs: Dialogs,
  { config, site }: Cluster,
): Promise<Change> {
  const { sites, sshConfig } = context;
  const { choose } = dialogs;
  const title = EDIT_TITLE;
  const askHost = async (): Promise<Change> => {
    const question = {
      title,
      prompt: 'An SSH alias, user@host or an ssh command',
      value: config.host,
    };
    const login = await askLogin(dialogs, question);
    return fitsOneWord(login) ? { host: destinationOf(login) } : { login };
  };
  const siteChoices = sites.ids().map((id) => ({ label: sites.get(id).name, value: id }));
  // The user name in an entry of the user's is theirs to edit.
  const user = (await sshConfig.entries('login')).find(({ alias }) => alias === config.host)?.user;
  const fields: [label: string, now: string | undefined, ask: () => Promise<Change>][] = [
    [
      'Name',
      config.name,
      async () => ({ name: await askName(context, dialogs, title, config.name) }),
    ],
    ['Host', config.host, askHost],
    ['Site', site.name, async () => ({ site: await choose(title, 'Which site?', siteChoices) })],
    [
      'Transport',
      config.transport ?? 'automatic',
      async () => ({ transport: await choose(title, 'Which transport?', TRANSPORTS) }),
    ],
    ['User name', user, async () => ({ user: await askUser(dialogs, title, site, user) })],
  ];
  const choices = fields.flatMap(([label, description, value]) =>
    description === undefined ? [] : { label, description, value },
  );
  return (await choose(title, 'What should change?', choices))();
}

export async function confirmRemoval({ confirm }: Dialogs, { config }: Cluster): Promise<void> {
  const detail =
    'Its jobs keep running and your files on it stay. The SSH entries that HPC Workbench wrote for it go.';
  await answered(confirm(`Remove the cluster ${config.name}?`, detail, 'Remove'));
}

export async function confirmImport(
  { confirm }: Dialogs,
  profile: SiteProfile,
  replacesOne: boolean,
): Promise<void> {
  const action = replacesOne ? 'Replace' : 'Import';
  const detail = `${summariseReach(profile)}\n\nGo on only if you trust whoever shared it.`;
  await answered(confirm(`${action} the profile "${profile.name}"?`, detail, action));
}

export async function confirmLogOut({ confirm }: Dialogs, { config }: Cluster): Promise<void> {
  const detail =
    'Other windows, terminals, attached windows and forwarded ports that share this login are cut off too. Your batch jobs keep running.';
  await answered(confirm(`Disconnect everything from ${config.name}?`, detail, 'Disconnect'));
}

/** Confirms Remove All, and returns the questions that it has about each cluster. */
export async function confirmRemoveAll(
  context: Context,
  { confirm }: Dialogs,
): Promise<RemovalQuestions> {
  const parts = [
    `On this computer: the Include line in ${includeRequest(context).configFile}, the folder ${context.sshConfig.folder}, your clusters, presets, tokens, job records with the copies of their code, and imported site profiles, and the Remote-SSH settings that you let us change.`,
    'On each cluster: the jobs that Attach started, and our scripts and token files. You are asked about your own work there. Your EDFs, and SSH keys that you set up for logging in, stay.',
  ];
  await answered(confirm('Remove all that HPC Workbench added?', parts.join('\n\n'), 'Remove'));
  return {
    async confirmSkip(name, error) {
      await answered(confirm(`Leave ${name} as it is?`, error.message, 'Skip It'));
    },
    async deletesWork(name, { work, attachJobs, otherJobs }) {
      const detail = [
        attachJobs[0] &&
          `This cancels ${counted(attachJobs.length, 'job')}: ${attachJobs.map(({ id }) => id).join(', ')}.`,
        work[0] && `These hold your own work, such as your jobs' results:\n${work.join('\n')}`,
        otherJobs[0] &&
          `You have ${counted(otherJobs.length, 'other job')} in the queue. One that needs a token, a cache or a file that goes will fail.`,
      ].filter(Boolean);
      if (detail.length === 0) return false;
      const answers = work[0] ? ['Keep My Work', 'Delete My Work Too'] : ['Continue'];
      const answer = await answered(confirm(`Clear ${name}?`, detail.join('\n\n'), ...answers));
      return answer === answers[1];
    },
  };
}
