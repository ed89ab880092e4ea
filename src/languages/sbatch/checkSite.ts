// What a site's profile has against a script.
import { counted } from '../../base/text';
import { sum } from '../../base/units';
import { allowsGpus, gpusFrom, leastMinutes, siteOptions } from '../../sites/jobRules';
import type { SiteProfile } from '../../sites/profile';
import { accountNames, type ClusterFacts } from '../../slurm/facts';
import { parseGpus } from '../../slurm/gpus';
import { info, listed, replaceWith, warning, type Finding } from '../findings';
import { at, lineAt, wholeLine } from '../spans';
import { describeMinutes, formatLimit, gpuRequests, limitMinutes } from './quantities';
import { canonicalName, optionSpan, valueOf, type Component, type Script } from './script';

/** None is an error, since the command line may add to the request, and a profile may be old. */
export function checkSite(script: Script, site: SiteProfile, facts?: ClusterFacts): Finding[] {
  return [
    ...checkRequired(script, site, facts),
    ...checkPartition(script.components[0], site),
    ...script.components.flatMap((component) => [
      ...checkForbidden(script.text, component, site),
      ...checkShortest(component, site),
      ...checkGpuCount(component, site, facts),
    ]),
  ];
}

function checkRequired(
  { text, components, directives }: Script,
  site: SiteProfile,
  facts?: ClusterFacts,
): Finding[] {
  const [{ final }] = components;
  const defaults = siteOptions(site, gpuRequests(components[0]).length > 0);
  const anchor = directives[0] ?? lineAt(text, 0);
  return site.slurm.requiredOptions
    .map((names) => [names].flat())
    .filter((names) => !names.some((name) => final.has(name)))
    .map((names) => {
      const options = names.map((name) => `--${name}`);
      const values = facts && names[0] === 'account' ? accountNames(facts) : [];
      const yours = values.length > 1 ? ` You have ${listed(values)}.` : '';
      const message = `${site.name} needs ${options.join(' or ')} for every job.${yours}`;
      // Of several accounts, only the user's default may be taken for granted.
      const only = values
        .filter((name) => values.length === 1 || name === facts?.defaultAccount)
        .find((name) => /^\w[\w.-]*$/.test(name));
      const value = only ?? defaults[names[0] ?? ''] ?? '';
      const line = `#SBATCH ${options[0] ?? ''}=${value}`;
      const end = wholeLine(text, anchor).end;
      const fix = replaceWith(
        at(end),
        end === anchor.end ? `\n${line}` : `${line}\n`,
        `Add ${line}`,
      );
      return warning('site-rule', anchor, message, value === '' ? undefined : fix);
    });
}

function checkPartition({ final }: Component, site: SiteProfile): Finding[] {
  const partition = final.get('partition');
  const { choosesPartition, testPartitions } = site.slurm;
  if (!partition || !choosesPartition || testPartitions.includes(partition.value?.text ?? ''))
    return [];
  const message = `At ${site.name} the scheduler picks the partition. Leave this out.`;
  return [info('site-rule', optionSpan(partition), message)];
}

function checkForbidden(text: string, { options }: Component, site: SiteProfile): Finding[] {
  return options.flatMap((option) => {
    const name = canonicalName(option);
    if (!site.slurm.forbiddenOptions.includes(name)) return [];
    const span = optionSpan(option);
    const line = lineAt(text, span.start);
    const rest = text.slice(line.start, span.start) + text.slice(span.end, line.end);
    const removed = /^#SBATCH\s*(#.*)?$/.test(rest) ? wholeLine(text, line) : span;
    // Its value may be on the next line, and its letter may be one of several in a word.
    const isPlain = span.end <= line.end && text[span.start] === '-';
    const fix = isPlain ? replaceWith(removed, '', `Remove --${name}`) : undefined;
    return warning('site-rule', span, `${site.name} refuses --${name}. Leave it out.`, fix);
  });
}

function checkShortest(component: Component, site: SiteProfile): Finding[] {
  const time = valueOf(component, 'time');
  const least = leastMinutes(site, valueOf(component, 'partition')?.text);
  if (!time || (limitMinutes(time.text) ?? Infinity) >= least) return [];
  const message = `${site.name} takes no job of under ${describeMinutes(least)}.`;
  return [warning('site-rule', time, message, replaceWith(time, formatLimit(least)))];
}

export function checkGpuCount(
  component: Component,
  site: SiteProfile,
  facts?: ClusterFacts,
): Finding[] {
  const { gpuMultiple, gpuExceptions, takesAllGpus } = site.slurm;
  const nodes = parseInt(valueOf(component, 'nodes')?.text ?? '1', 10) || 1;
  return gpuRequests(component).flatMap(({ value, gres }) => {
    const isPerNode = ['gres', 'gpus-per-node'].some((name) => valueOf(component, name) === value);
    // How many tasks or sockets a job gets is Slurm's to settle.
    if (!isPerNode && valueOf(component, 'gpus') !== value) return [];
    const asked = parseGpus(gres);
    const count = sum(asked.map((gpus) => gpus.count));
    const total = isPerNode ? count * nodes : count;
    if (!allowsGpus(site, total)) {
      const allowed = [...gpuExceptions, `a multiple of ${gpuMultiple}`].join(' or ');
      const message = `At ${site.name} a job's GPUs must number ${allowed}, and this asks for ${total}.`;
      const enough = String(gpusFrom(site, count, total === count));
      const text = value.text.replace(/(?<=^|:)\d+$/, enough);
      const isPlain = text !== value.text && !text.includes(',');
      return warning('site-rule', value, message, isPlain ? replaceWith(value, text) : undefined);
    }
    const sizes = (takesAllGpus ? (facts?.nodeGroups ?? []) : [])
      .flatMap((group) => parseGpus(group.gres))
      .filter(({ type }) => asked.some((gpus) => !gpus.type || gpus.type === type))
      .map((gpus) => gpus.count);
    if (!sizes[0] || sizes.some((size) => count % size === 0)) return [];
    const message = `At ${site.name} a job takes all of a node's ${counted(sizes[0], 'GPU')}.`;
    return warning('site-rule', value, message);
  });
}
