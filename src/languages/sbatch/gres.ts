// The values of --gres and --gpus*, as people misspell them.
import { gpuTypesOf, type ClusterFacts } from '../../slurm/facts';
import { cited, listed, replaceWith, warning, type Finding } from '../findings';
import type { Fragment } from '../spans';
import { isNear } from '../spelling';
import type { Component } from './script';
import { itemsOf } from './words';

const COUNT = /^[1-9]\d{0,2}$/;
const FOR_GPU = /^(gpus?|nvidia|cuda)$/i;
const MODEL = /^(([abhklptv]|gh|gb|mi)\d+[a-z]?|[gr]tx\w*)$/i;

/** As `[type:]count`, if the words say that much and no more. */
export function meantGpus(entry: string, types: readonly string[] = []): string | undefined {
  const words = entry
    .replace(/^gpus?[-_]?(?=\d|[a-z]\d)/i, '')
    .replace(/^(\d+)x(?=[a-z])|(?<=\d)x(?=\d+$)/, '$1:')
    .split(/[:=;/]/)
    .filter((word) => word !== '' && !FOR_GPU.test(word));
  const [count = '1', ...counts] = words.filter((word) => COUNT.test(word));
  const [type, ...others] = words.filter((word) => !COUNT.test(word));
  if (counts.length > 0 || others.length > 0 || entry.includes(',')) return undefined;
  if (type === undefined) return /\d/.test(entry) ? count : undefined;
  const isType = types.length > 0 ? types.includes(type) : MODEL.test(type);
  return isType ? `${type}:${count}` : undefined;
}

/** Warnings, since a site may give a resource or a type any name. */
export function checkGres({ final }: Component, facts?: ClusterFacts): Finding[] {
  const types = gpuTypesOf(facts?.nodeGroups ?? []);
  return [...final.values()].flatMap(({ spec, value }) => {
    if (!value) return [];
    const takesEquals = (facts?.settings?.version ?? 0) >= 23.11;
    const entries = itemsOf(value).map((entry) =>
      takesEquals ? { ...entry, text: entry.text.replace('=', ':') } : entry,
    );
    if (spec.name === 'gres')
      return entries.flatMap((entry) => checkResource(entry, value.text, types, facts));
    if (spec.valueType !== 'gpus') return [];
    return entries.flatMap((entry) => {
      if (!/^gpus?:|=|^\d+x|^\d+-\d+$|^all$/i.test(entry.text)) return [];
      if (types.includes(entry.text.split(':')[0] ?? '')) return [];
      const meant = meantGpus(entry.text, types);
      const message = `--${spec.name} takes a count, or a type and a count as in a100:2.`;
      return warning('bad-value', entry, message, meant ? replaceWith(entry, meant) : undefined);
    });
  });
}

function checkResource(
  entry: Fragment,
  whole: string,
  types: readonly string[],
  facts?: ClusterFacts,
): Finding[] {
  const text = entry.text.replace(/^gres[:/]/, '');
  const [name = ''] = text.split(':');
  const known = facts?.settings?.gresNames;
  if (/^(none|help)$/i.test(text) || text.endsWith(':0')) return [];
  if ((known?.includes(name) ?? name === 'gpu') && !text.includes('=')) return [];
  const isForGpus =
    /^(gpus?([^a-z]|$)|\d+$)/i.test(name) ||
    FOR_GPU.test(name) ||
    MODEL.test(name) ||
    types.includes(name) ||
    isNear(name, ['gpu']);
  if (isForGpus && known?.includes('gpu') !== false) {
    // In "gpu,2" the number belongs to what stands before it.
    const meant = COUNT.test(text) && whole !== text ? undefined : meantGpus(text, types);
    const message = `GPUs are asked for as gpu:count or gpu:type:count, not as ${cited(entry)}.`;
    const fix = meant === undefined ? undefined : replaceWith(entry, `gpu:${meant}`);
    return [warning('bad-value', entry, message, fix)];
  }
  if (!known) return [];
  const advice = known[0] ? `It has ${listed(known)}.` : 'Remove it.';
  return [
    warning('not-on-cluster', entry, `The cluster has no resource ${cited(name)}. ${advice}`),
  ];
}
