// What only some versions of Slurm take.
import { warning, type Finding } from '../findings';
import { optionSpan, type Component } from './script';

/** Values that came later than their option: its name, their form, and the first version. */
const NEWER_VALUES: readonly (readonly [string, RegExp, number])[] = [
  ['nodes', /[,:]/, 23.02],
  ['qos', /,/, 24.11],
  ['licenses', /=/, 23.11],
  ['exclusive', /^topo$/i, 24.05],
  ['exclusive', /^(allocation|none|node)$/i, 26.05],
  ['requeue', /^expedite$/i, 25.11],
];

/** `version` is a number such as 22.05. */
export function checkVersion({ final }: Component, name: string, version?: number): Finding[] {
  if (version === undefined) return [];
  return [...final.values()].flatMap((option) => {
    const { spec, value } = option;
    const [, bound, side] = /^Slurm ([\d.]+) and (\w+)/.exec(spec.only ?? '') ?? [];
    const has = `${name} has Slurm ${version.toFixed(2)}`;
    if (side === 'later' ? version < Number(bound) : version > Number(bound)) {
      const message = `${has}, and --${spec.name} is for ${spec.only ?? ''}. Remove it.`;
      return warning('not-on-cluster', optionSpan(option), message);
    }
    const [, , since = 0] =
      NEWER_VALUES.find(([one, form]) => one === spec.name && form.test(value?.text ?? '')) ?? [];
    const message = `${has}, whose --${spec.name} takes no such value. Write a plainer one.`;
    return value && version < since ? warning('not-on-cluster', value, message) : [];
  });
}
