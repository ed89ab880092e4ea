import { formatDuration } from '../../../base/units';
import type { Snapshot } from '../../../cluster/cluster';
import type { Association } from '../../../slurm/associations';
import type { Standing } from '../../../slurm/standing';
import { joinDetails, joinLines, type Row } from '../../shared/row';
import { WARNING } from '../../shared/vscode/notices';

/** Maintenance that is further off holds up few jobs. */
const SOON_MS = 3 * 24 * 3600_000;

function dateAndTime(time: number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}

export function maintenanceRows({ config, standing }: Snapshot, now = Date.now()): Row[] {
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

export function accountsRow({ config, accounts, standing }: Snapshot): Row[] {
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
