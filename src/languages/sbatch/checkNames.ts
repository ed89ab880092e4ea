// Names in a script that a cluster doesn't know.
import { counted } from '../../base/text';
import {
  accountNames,
  featuresOf,
  nodeNames,
  partitionNames,
  qosNames,
  type ClusterFacts,
} from '../../slurm/facts';
import { expandTypedHostlist } from '../../slurm/hostlist';
import { cited, warning, type Finding } from '../findings';
import { slice, type Fragment } from '../spans';
import { suggest } from '../spelling';
import { valueOf, type Component } from './script';
import { itemsOf } from './words';

export function checkNames(
  component: Component,
  name: string,
  facts: ClusterFacts,
  isChosenForUs: boolean,
): Finding[] {
  const items = (option: string, item?: RegExp): Fragment[] => {
    const value = valueOf(component, option);
    return value ? itemsOf(value, item) : [];
  };
  // Accounting ignores case.
  const lowered = (option: string, item?: RegExp): Fragment[] =>
    items(option, item).map((word) => ({ ...word, text: word.text.toLowerCase() }));
  const accounts = [...accountNames(facts), ...facts.accounts.map(({ account }) => account)];
  const edfNames = items('environment').filter(({ text }) => !/^[./]|\.toml$/.test(text));
  const features = ['constraint', 'prefer'].flatMap((option) =>
    items(option, /(?<![*\w])[^&|,()[\]*"']+/g),
  );
  const partitions = isChosenForUs ? [] : partitionNames(facts.nodeGroups);
  return [
    ...notAmong(items('partition'), partitions, `${name} has no partition`),
    ...notAmong(
      lowered('account', /[^"']+/g),
      [...new Set(accounts)],
      `On ${name} you have no account`,
    ),
    ...notAmong(lowered('qos'), qosNames(facts), `On ${name} you have no QOS`),
    ...notIn(
      features,
      facts.nodeGroups[0] && featuresOf(facts.nodeGroups),
      `No node of ${name} has the feature`,
    ),
    ...notIn(items('reservation'), facts.reservations, `${name} has no reservation`),
    ...checkLicenses(items('licenses', /[^,;|"']+/g), name, facts),
    ...notAmong(edfNames, facts.edfNames, `On ${name} you have no EDF`),
    ...['nodelist', 'exclude'].flatMap((option) => {
      const value = valueOf(component, option);
      if (!value || facts.nodeGroups.length === 0) return [];
      const known = nodeNames(facts);
      const node = expandTypedHostlist(value.text).find((host) => !known.has(host));
      if (node === undefined) return [];
      return warning('not-on-cluster', value, `${name} has no node ${cited(node)}.`);
    }),
  ];
}

function checkLicenses(entries: readonly Fragment[], name: string, facts: ClusterFacts): Finding[] {
  const names = facts.licenses?.map((license) => license.name);
  return entries.flatMap((entry) => {
    const [wanted = '', count = '1'] = entry.text.split(/[:=*]/);
    const total = facts.licenses?.find((license) => license.name === wanted)?.total;
    if (total === undefined)
      return notIn([slice(entry, 0, wanted.length)], names, `${name} has no licence`);
    const message = `${name} has ${counted(total, 'such licence')}. Ask for fewer.`;
    return Number(count) > total ? warning('over-limit', entry, message) : [];
  });
}

/** sbatch's help leaves out a few of its own options, but none that a plugin adds. */
export function checkPlugins({ options }: Component, name: string, facts: ClusterFacts): Finding[] {
  if (facts.options.length === 0) return [];
  return options
    .filter(({ spec }) => spec.isPlugin && !facts.options.includes(`--${spec.name}`))
    .map((option) => {
      const message = `sbatch on ${name} doesn't list this option, which is for ${option.spec.only ?? ''}.`;
      return warning('not-on-cluster', option, message);
    });
}

/** For a list that is known even when it is empty. */
function notIn(
  words: readonly Fragment[],
  known: readonly string[] | undefined,
  lead: string,
): Finding[] {
  if (known?.length !== 0) return notAmong(words, known ?? [], lead);
  return words.map((word) =>
    warning('not-on-cluster', word, `${lead} ${cited(word)}, nor any other. Remove the option.`),
  );
}

/** An empty list of names means that the cluster would not say. */
export function notAmong(
  words: readonly Fragment[],
  known: readonly string[],
  lead: string,
): Finding[] {
  if (known.length === 0) return [];
  return words
    .filter(({ text }) => !known.includes(text))
    .map((word) => {
      const { advice, fix } = suggest(word.text, word, known);
      return warning('not-on-cluster', word, `${lead} ${cited(word)}. ${advice}`, fix);
    });
}
