// What a cluster has, and this job may not use.
import { counted } from '../../base/text';
import type { ClusterFacts } from '../../slurm/facts';
import type { PartitionRules } from '../../slurm/rules';
import { cited, listed, warning, type Finding } from '../findings';
import { parseArray } from './quantities';
import { requestOf } from './request';
import { valueOf, type Component } from './script';

export function checkAccess(
  component: Component,
  name: string,
  facts: ClusterFacts,
  partitions: readonly string[],
): Finding[] {
  const faults = (facts.partitions ?? [])
    .filter((rules) => partitions.includes(rules.name))
    .map((rules) => checkPartition(component, rules, facts));
  const isRefused = facts.settings?.enforcedLimits === 'ALL' || faults.every((some) => some[0]);
  return [
    ...(isRefused ? faults.flat().slice(0, 1) : []),
    ...checkQosOfAccount(component, facts),
    ...checkArray(component, name, facts),
  ];
}

function accountOf(component: Component, facts: ClusterFacts): string | undefined {
  return valueOf(component, 'account')?.text.toLowerCase() ?? facts.defaultAccount;
}

function checkPartition(
  component: Component,
  rules: PartitionRules,
  facts: ClusterFacts,
): Finding[] {
  const fault = (option: string, message: string): Finding[] => {
    const value = valueOf(component, option) ?? valueOf(component, 'partition');
    return value ? [warning('not-allowed', value, `Partition ${rules.name} ${message}`)] : [];
  };
  if (rules.isClosed) return fault('partition', 'takes no new jobs. Choose another.');

  const account = accountOf(component, facts);
  const own = facts.accounts.map((one) => one.account);
  if (account !== undefined && own.includes(account)) {
    const { allowedAccounts: allowed, deniedAccounts: denied } = rules;
    const usable = own.filter((one) => allowed.includes(one));
    // From 23.02 on, the list may name an account's parent instead, which we don't know.
    const isWhole = usable.length > 0 || (facts.settings?.version ?? Infinity) < 23.02;
    if (denied.includes(account) || (allowed[0] && isWhole && !allowed.includes(account))) {
      const advice = usable[0] ? `Use --account with ${listed(usable)}.` : 'Choose another.';
      return fault(
        usable[0] ? 'account' : 'partition',
        `doesn't take the account ${cited(account)}. ${advice}`,
      );
    }
  }
  const qos = valueOf(component, 'qos')?.text.toLowerCase();
  const { allowedQos, deniedQos } = rules;
  if (qos && (deniedQos.includes(qos) || (allowedQos[0] && !allowedQos.includes(qos)))) {
    const advice = allowedQos[0] ? `It takes ${listed(allowedQos)}.` : 'Choose another.';
    return fault('qos', `doesn't take the QOS ${cited(qos)}. ${advice}`);
  }
  const { minNodes = 0 } = rules;
  if ((requestOf(component).maxNodes ?? Infinity) >= minNodes) return [];
  return fault('nodes', `takes jobs of ${counted(minNodes, 'node')} or more.`);
}

function checkQosOfAccount(component: Component, facts: ClusterFacts): Finding[] {
  const value = valueOf(component, 'qos');
  const account = facts.accounts.find((one) => one.account === accountOf(component, facts));
  const qos = value?.text.toLowerCase() ?? '';
  const others = facts.accounts.filter((one) => one.qos.includes(qos)).map((one) => one.account);
  if (!value || !account?.qos[0] || account.qos.includes(qos) || !others[0]) return [];
  const message = `The account ${cited(account.account)} doesn't have this QOS. Use --account with ${listed(others)}.`;
  return [warning('not-allowed', value, message)];
}

function checkArray(component: Component, name: string, { settings }: ClusterFacts): Finding[] {
  const value = valueOf(component, 'array');
  const array = value?.text ? parseArray(value.text) : undefined;
  const { maxArraySize = Infinity, maxArrayTasks = Infinity } = settings ?? {};
  if (!value || !array) return [];
  const over = (message: string): Finding[] => [warning('over-limit', value, `${name} ${message}`)];
  if (maxArraySize === 0) return over('takes no arrays. Submit each task as a job.');
  if (array.lastIndex >= maxArraySize)
    return over(
      `takes indexes up to ${maxArraySize - 1}. Split the array, and add an offset in the script.`,
    );
  return array.tasks > maxArrayTasks
    ? over(`takes ${maxArrayTasks} tasks in an array at most. Split it.`)
    : [];
}
