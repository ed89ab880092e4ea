import { distinctBy, groupBy } from '../../base/lists';
import type { SiteProfile } from '../../sites/profile';
import { partitionNames, type ClusterFacts, type NodeGroup } from '../../slurm/facts';
import type { Finding } from '../findings';
import { checkAccess } from './checkAccess';
import { checkFit } from './checkFit';
import { checkGpus, checkLimits, checkQos, checkSize } from './checkLimits';
import { checkNames, checkPlugins } from './checkNames';
import { checkVersion } from './checkVersion';
import { valueOf, type Component } from './script';

/**
 * Warnings only: the facts may be old, a site's plugin may rewrite the request, and the command
 * line may add to it. `found` are the faults that its text shows.
 */
export function checkCluster(
  component: Component,
  name: string,
  facts: ClusterFacts,
  site: SiteProfile | undefined,
  found: readonly Finding[],
): Finding[] {
  const partitions = valueOf(component, 'partition')?.text.split(',');
  const isChosenForUs = site?.slurm.choosesPartition ?? false;
  // A reservation may bring a partition of its own.
  const isOpen = isChosenForUs || component.final.has('reservation');
  const groups = facts.nodeGroups.filter(
    (group) => partitions?.includes(group.partition) ?? (group.isDefault || isOpen),
  );
  const placeOf = (some: readonly NodeGroup[]): string => {
    const [only, ...others] = partitionNames(some);
    return only === undefined || others.length > 0 ? name : `Partition ${only} of ${name}`;
  };
  const place = placeOf(groups);
  const { enforcedLimits = 'NO', version } = facts.settings ?? {};
  const eachAlone = partitions && enforcedLimits === 'ALL' && !isChosenForUs;
  const sets = eachAlone ? [...groupBy(groups, ({ partition }) => partition).values()] : [groups];
  const used = isOpen && !partitions ? [] : partitionNames(groups);
  const findings = [
    ...checkNames(component, name, facts, isChosenForUs),
    ...(groups[0]
      ? sets.flatMap((some) => checkSize(component, placeOf(some), some, enforcedLimits !== 'NO'))
      : []),
    ...(groups[0] ? checkLimits(component, place, groups) : []),
    ...(groups[0] ? checkGpus(component, place, groups) : []),
  ];
  const isExplained = [...found, ...findings].some(
    ({ span }) => span.start !== valueOf(component, 'time')?.start,
  );
  return distinctBy(
    [
      ...found,
      ...findings,
      ...checkVersion(component, name, version),
      ...checkPlugins(component, name, facts),
      ...checkQos(component, facts, used),
      ...checkAccess(component, name, facts, used),
      ...(groups[0] && !isExplained ? checkFit(component, place, groups, facts) : []),
    ],
    ({ span }) => String(span.start),
  );
}
