import type { SiteProfile } from '../../sites/profile';
import { accountNames, partitionNames, type ClusterFacts } from '../../slurm/facts';
import { info, listed, replaceWith, warning, type Finding } from '../findings';
import { at, lineAt, wholeLine } from '../spans';
import { checkGpus, checkLimits, checkQosTime } from './checkLimits';
import { checkNames, checkPlugins } from './checkNames';
import { optionSpan, valueOf, type Component, type Script } from './script';

/**
 * Warnings only: the facts may be old, a site's plugin may rewrite the request, and the command
 * line may add to it.
 */
export function checkCluster(
  component: Component,
  name: string,
  facts: ClusterFacts,
  site: SiteProfile | undefined,
): Finding[] {
  if (component.final.has('clusters')) return [];
  const partitions = valueOf(component, 'partition')?.text.split(',');
  const isChosenForUs = site?.slurm.choosesPartition ?? false;
  const groups = facts.nodeGroups.filter(
    (group) => partitions?.includes(group.partition) ?? (group.isDefault || isChosenForUs),
  );
  const [only, ...others] = partitionNames(groups);
  const place = only === undefined || others.length > 0 ? name : `Partition ${only} of ${name}`;
  return [
    ...checkNames(component, name, facts, isChosenForUs),
    ...checkPlugins(component, name, facts),
    ...checkQosTime(component, facts),
    ...(groups.length > 0 ? checkLimits(component, place, groups) : []),
    ...(groups.length > 0 ? checkGpus(component, place, groups) : []),
  ];
}

/** None is an error, since the command line may add to the request. */
export function checkSite(
  { text, components, directives }: Script,
  site: SiteProfile,
  facts?: ClusterFacts,
): Finding[] {
  const [{ final }] = components;
  const anchor = directives[0] ?? lineAt(text, 0);
  const findings = site.slurm.requiredOptions
    .map((names) => [names].flat())
    .filter((names) => !names.some((name) => final.has(name)))
    .map((names) => {
      const options = names.map((name) => `--${name}`);
      const values = facts && names[0] === 'account' ? accountNames(facts) : [];
      const yours = values.length > 1 ? ` You have ${listed(values)}.` : '';
      const message = `${site.name} needs ${options.join(' or ')} for every job.${yours}`;
      const value = values.find((name) => /^\w[\w.-]*$/.test(name)) ?? '';
      const line = `#SBATCH ${options[0] ?? ''}=${value}`;
      const end = wholeLine(text, anchor).end;
      const fix = replaceWith(
        at(end),
        end === anchor.end ? `\n${line}` : `${line}\n`,
        `Add ${line}`,
      );
      return warning('site-rule', anchor, message, fix);
    });
  const partition = final.get('partition');
  if (!partition || !site.slurm.choosesPartition) return findings;
  const message = `At ${site.name} the scheduler picks the partition. Leave this out.`;
  return [...findings, info('site-rule', optionSpan(partition), message)];
}
