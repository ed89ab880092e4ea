import type { RemoteCommand } from '../ssh/command';
import { slurmRequest } from './query';

/** An account that the user may charge jobs to. */
export interface Association {
  readonly account: string;
  readonly qos: readonly string[];
}

/** Empty where a site keeps no accounting, or hides it. */
export function associations(user: string): RemoteCommand<Association[]> {
  const query = ['show', 'associations', `user=${user}`, 'format=Account,QOS'];
  return {
    ...slurmRequest(['sacctmgr', '--noheader', '--parsable2', ...query], 'sacctmgr show assoc'),
    timeoutMs: 20_000,
    parse({ exitCode, stdout }) {
      const rows = exitCode === 0 ? stdout.toString().matchAll(/^([^|\n]+)\|(.*)$/gm) : [];
      // An account has one row for each partition that it is limited to.
      const qosByAccount = new Map<string, string[]>();
      for (const [, account = '', qos = ''] of rows) {
        const known = qosByAccount.get(account) ?? [];
        qosByAccount.set(account, [...new Set([...known, ...qos.split(',').filter(Boolean)])]);
      }
      return [...qosByAccount].map(([account, qos]) => ({ account, qos }));
    },
  };
}
