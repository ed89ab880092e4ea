import { formatDuration } from '../../../base/units';
import type { Snapshot } from '../../../cluster/cluster';
import type { ConnectionState } from '../../../cluster/connection';
import type { ClusterProblem } from '../../../cluster/settings';
import type { Association } from '../../../slurm/associations';
import type { Partition } from '../../../slurm/sinfo';
import type { Standing } from '../../../slurm/standing';
import { nodeRow } from '../../nodes/vscode/nodeRows';
import {
  joinDetails,
  joinLines,
  tagsFor,
  type Icon,
  type Row,
  type ViewContent,
} from '../../shared/row';
import { nextStepOf } from '../../shared/vscode/nextStep';
import {
  ERROR,
  loginFix,
  noticeFor,
  noticeRows,
  WARNING,
  type Notice,
} from '../../shared/vscode/notices';
import { describeCapacity, describeLimits } from '../partitionText';

const STATUS: Record<ConnectionState['status'], { words: string; icon: Icon }> = {
  idle: { words: 'not connected', icon: { id: 'vm-outline' } },
  connecting: { words: 'connecting…', icon: { id: 'loading~spin' } },
  connected: { words: 'connected', icon: { id: 'vm-active', color: 'charts.green' } },
  disconnected: { words: 'disconnected', icon: { id: 'vm-outline' } },
  failed: { words: 'not connected', icon: ERROR },
};

const NO_PARTITIONS: Notice = {
  summary: 'Slurm shows you no partitions.',
  nextStep: "Ask the site's support whether your account may run jobs.",
  icon: WARNING,
};

export function clustersView(
  snapshots: readonly Snapshot[],
  problems: readonly ClusterProblem[],
): ViewContent {
  return {
    message: problems.map(({ error }) => error.summary).join(' ') || undefined,
    rows: [...(problems.length > 0 ? [FIX_SETTINGS] : []), ...snapshots.map(clusterRow)],
  };
}

const FIX_SETTINGS: Row = {
  id: '/settings',
  label: 'Correct the Settings',
  icon: ERROR,
  command: 'hpc.openSettings',
};

function clusterRow(snapshot: Snapshot): Row {
  const { config, site, connection, partitions } = snapshot;
  const { words, icon } = STATUS[connection.status];
  const cluster = config.name;
  const isConnected = connection.status === 'connected';
  // A narrow sidebar cuts off the notice that says so.
  const hasBadKey = 'error' in connection && connection.error.kind === 'host-key';
  const notice = noticeRows(cluster, noticeFor(snapshot, partitions, NO_PARTITIONS));
  const action = actionRow(snapshot);
  return {
    id: cluster,
    label: cluster,
    description: isConnected
      ? joinDetails(
          `${words} as ${connection.account.user}`,
          connection.via === 'builtin' && 'built-in SSH',
        )
      : hasBadKey
        ? 'host key not trusted'
        : words,
    tooltip: joinLines(
      `Host: ${config.host}`,
      config.site !== undefined && `Site: ${site.name}`,
      ...site.rules.notes,
      'error' in connection && connection.error.message,
    ),
    icon,
    tags: tagsFor({
      cluster: true,
      online: isConnected || connection.status === 'connecting',
      offline: action !== undefined,
      loginWindow: site.rules.editorOnLoginNode !== 'forbidden' && config.transport !== 'local',
      renewable: site.login.renewCommand !== undefined,
    }),
    cluster,
    children: [
      // The action stands in for the words that would point to it.
      ...(action ? [...notice.slice(0, 1), action] : notice),
      ...certificateRow(snapshot),
      ...maintenanceRows(snapshot),
      ...(partitions.last?.value ?? []).map((partition) => partitionRow(snapshot, partition)),
      ...accountsRow(snapshot),
    ],
  };
}

/** The one thing to click while there is no connection. */
function actionRow({ config, site, connection, jobs }: Snapshot): Row | undefined {
  if (connection.status === 'connected' || connection.status === 'connecting') return undefined;
  const error = 'error' in connection ? connection.error : undefined;
  const awaitsFirstLogin = error?.kind === 'login-needed' && !jobs.last;
  return {
    id: `${config.name}/action`,
    label: error && !awaitsFirstLogin ? 'Reconnect' : 'Connect',
    command: 'hpc.connect',
    ...(error && loginFix(error, site)),
    description: error && error.kind !== 'login-needed' ? nextStepOf(error) : undefined,
    tooltip: error?.message,
    icon: { id: 'plug', color: 'textLink.foreground' },
    cluster: config.name,
  };
}

function certificateRow({ config, site, certificate }: Snapshot): Row[] {
  if (!certificate || certificate.expiresAt === Infinity) return [];
  const secondsLeft = (certificate.expiresAt - Date.now()) / 1000;
  const { renewCommand } = site.login;
  const row = {
    id: `${config.name}/certificate`,
    label: 'Certificate',
    description: secondsLeft > 0 ? `${formatDuration(secondsLeft)} left` : 'expired',
    tooltip: joinLines(certificate.file, renewCommand && `Renew it with: ${renewCommand}`),
    icon: secondsLeft > 3600 ? { id: 'verified' } : WARNING,
    tags: tagsFor({ certificate: renewCommand !== undefined }),
    cluster: config.name,
  };
  return [row];
}

function partitionRow(snapshot: Snapshot, partition: Partition): Row {
  const cluster = snapshot.config.name;
  const id = `${cluster}/partition/${partition.name}`;
  return {
    id,
    label: partition.name,
    description: describeCapacity(partition),
    tooltip: joinLines(partition.name, describeCapacity(partition), describeLimits(partition)),
    icon: partition.availability === 'up' ? { id: 'layers', meaning: 'partition' } : WARNING,
    tags: tagsFor({ gpus: partition.gpus.total > 0 }),
    cluster,
    expand: () => partition.nodes.map((node) => nodeRow(snapshot, id, node)),
  };
}

/** Maintenance that is further off holds up few jobs. */
const SOON_MS = 3 * 24 * 3600_000;

function dateAndTime(time: number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

function maintenanceRows({ config, standing }: Snapshot, now = Date.now()): Row[] {
  const windows = standing.last?.value[0]?.maintenance.filter(({ endsAt }) => endsAt > now) ?? [];
  const between = (from: number, to: number): string => formatDuration((to - from) / 1000);
  return windows.map(({ name, startsAt, endsAt, hostlist }) => ({
    id: `${config.name}/maintenance/${name}`,
    label: 'Maintenance',
    description: joinDetails(
      startsAt > now
        ? `in ${between(now, startsAt)}, for ${between(startsAt, endsAt)}`
        : `now, for ${between(now, endsAt)} more`,
      hostlist ?? 'all nodes',
    ),
    tooltip: joinLines(
      `${name}: ${dateAndTime(startsAt)} to ${dateAndTime(endsAt)}`,
      'A job whose time limit reaches into it waits until it is over.',
    ),
    icon: startsAt - now < SOON_MS ? { ...WARNING, id: 'tools' } : { id: 'tools' },
  }));
}

function accountsRow({ config, accounts, standing }: Snapshot): Row[] {
  const all = accounts.last?.value ?? [];
  if (all.length === 0) return [];
  const id = `${config.name}/accounts`;
  const row = {
    id,
    label: 'Accounts',
    description: all.map(({ account }) => account).join(', '),
    icon: { id: 'credit-card' },
    expand: () => all.map((account) => accountRow(id, account, standing.last?.value[0])),
  };
  return [row];
}

function accountRow(parentId: string, association: Association, standing?: Standing): Row {
  const { account, qos, limits } = association;
  const id = `${parentId}/${account}`;
  const share = standing?.shares.find((other) => other.account === account)?.fairShare ?? null;
  const group = standing?.groups.find(({ name }) => name === account);
  const sources = [
    { holder: 'you', limits },
    { holder: 'the whole account', limits: group?.limits ?? [] },
    ...(standing?.qos ?? [])
      .filter(({ name }) => qos.includes(name))
      .map((source) => ({ ...source, holder: `QOS ${source.name}` })),
  ];
  const limitRows = sources
    .flatMap((source) => source.limits.map((label) => ({ label, description: source.holder })))
    .map((row, index) => ({ ...row, id: `${id}/${index}`, icon: { id: 'law' } }));
  return {
    id,
    label: account,
    description: joinDetails(
      share !== null && `fair share ${share.toFixed(2)}`,
      qos.length > 0 && `QOS ${qos.join(', ')}`,
    ),
    tooltip: joinLines(
      account,
      share !== null &&
        'Fair share runs from 0 to 1. It falls as you and your group compute, and your jobs then wait longer.',
    ),
    icon: { id: 'organization' },
    children: limitRows.length > 0 ? limitRows : undefined,
  };
}
