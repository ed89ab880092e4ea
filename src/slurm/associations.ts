import type { RemoteCommand } from '../remote/command';
import { minutesIn } from './facts';
import { ACCOUNT_LIMITS, describeLimits } from './limits';
import { accountingTable } from './query';

/** An account that the user may charge jobs to. */
export interface Association {
  readonly account: string;
  readonly qos: readonly string[];
  /** The user's own limits in it, in words. */
  readonly limits: readonly string[];
  /** The limits on each job, as a QOS has them, if they are the same in every partition. */
  readonly perJob?:
    { readonly maxMinutes?: number | undefined; readonly most?: string | undefined } | undefined;
}

export function associations(user: string): RemoteCommand<Association[]> {
  const format = ['Account', 'QOS', 'Cluster', 'Partition', ...Object.keys(ACCOUNT_LIMITS)].join(
    ',',
  );
  return accountingTable(
    ['sacctmgr', 'show', 'associations', `user=${user}`, `format=${format}`],
    toAssociations,
  );
}

/** An account has one row for each cluster of the site, and each partition that it is limited to. */
export function toAssociations(rows: readonly string[][]): Association[] {
  const accounts = new Map<string, Association>();
  const hasSeveralClusters = new Set(rows.map(([, , cluster]) => cluster)).size > 1;
  for (const [account = '', qos = '', cluster, partition, ...cells] of rows) {
    const place = [hasSeveralClusters && cluster, partition].filter(Boolean).join(', ');
    const known = accounts.get(account);
    const limits = describeLimits(ACCOUNT_LIMITS, cells).map((limit) =>
      place ? `${limit} on ${place}` : limit,
    );
    const cell = (column: keyof typeof ACCOUNT_LIMITS): string =>
      cells[Object.keys(ACCOUNT_LIMITS).indexOf(column)] ?? '';
    const perJob = {
      maxMinutes: minutesIn(cell('MaxWall')) ?? undefined,
      most: cell('MaxTRES') || undefined,
    };
    accounts.set(account, {
      ...(!known && !partition && (perJob.maxMinutes ?? perJob.most) ? { perJob } : {}),
      account,
      qos: [...new Set([...(known?.qos ?? []), ...qos.split(',').filter(Boolean)])],
      limits: [...(known?.limits ?? []), ...limits],
    });
  }
  return [...accounts.values()];
}
