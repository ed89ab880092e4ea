import type { SiteProfile } from '../../sites/profile';
import { accountNames, type ClusterFacts } from '../../slurm/facts';
import { info, listed, replaceWith, warning, type Finding } from '../findings';
import { at, lineAt, wholeLine } from '../spans';
import { optionSpan, type Script } from './script';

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
