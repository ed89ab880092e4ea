import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { lint } from '../../src/languages';
import type { Finding } from '../../src/languages/findings';
import { provenFix } from '../../src/languages/fixes';
import { RUN_SNIPPETS } from '../../src/languages/hpcToml/snippets';
import type { Context, Language } from '../../src/languages/language';
import { applyEdits } from '../../src/languages/spans';
import type { ClusterFacts, NodeGroup } from '../../src/slurm/facts';

export { applyEdits };

export function findingsOf(language: Language, text: string, context?: Context): Finding[] {
  return lint(language, { text, encoding: 'utf-8' }, context);
}

export function hasError(language: Language, text: string): boolean {
  return findingsOf(language, text).some(({ severity }) => severity === 'error');
}

/** Each finding as "severity code: the text that it marks". */
export function summaries(language: Language, text: string, context?: Context): string[] {
  return findingsOf(language, text, context).map(
    ({ severity, code, span }) => `${severity} ${code}: ${text.slice(span.start, span.end)}`,
  );
}

/** The text after the first quick fix. */
export function fixed(language: Language, text: string, context?: Context): string {
  const [first] = offeredFixes(language, text, context);
  assert.ok(first, 'nothing offers a fix');
  return first.text;
}

/** Each quick fix that the editor would offer, with the text that it makes. */
export function offeredFixes(
  language: Language,
  text: string,
  context: Context = {},
): { finding: Finding; text: string }[] {
  const findings = findingsOf(language, text, context);
  return findings.flatMap((finding) => {
    const fix = provenFix(language, { text, encoding: 'utf-8' }, context, findings, finding);
    return fix && 'edits' in fix ? { finding, text: applyEdits(text, fix.edits) } : [];
  });
}

/** A ▮ marks the cursor. */
export function withCursor(marked: string): [text: string, offset: number] {
  return [marked.replace('▮', ''), marked.indexOf('▮')];
}

export function labelsAt(language: Language, marked: string, context: Context = {}): string[] {
  return language.complete(...withCursor(marked), context).map(({ label }) => label);
}

/** The text after a completion is accepted. */
export function accepting(
  language: Language,
  marked: string,
  wanted: string,
  context: Context = {},
): string {
  const [text, offset] = withCursor(marked);
  const item = language.complete(text, offset, context).find(({ label }) => label === wanted);
  assert.ok(item, `${wanted} is not offered`);
  return applyEdits(text, [
    { ...item.span, text: (item.text ?? item.label) + (item.closing ?? '') },
  ]);
}

/** What a snippet gives to someone who keeps every default. */
export function withDefaults(snippet: string): string {
  const values = new Map<string, string>();
  const syntax = /\\([$}\\])|\$\{(\d+)(?::([^}]*)|\|([^,|]*)[^}]*)\}|\$(\d+)/g;
  for (const [, , stop, text, choice] of snippet.matchAll(syntax)) {
    if (stop) values.set(stop, text ?? choice!);
  }
  return snippet.replace(
    syntax,
    (_, escaped, stop, _text, _choice, mirror) => escaped ?? values.get(stop ?? mirror),
  );
}

export function snippetsOf(id: string): [name: string, text: string][] {
  if (id === 'hpc-toml')
    return RUN_SNIPPETS.map(({ prefix, text }) => [prefix, withDefaults(text)]);
  const snippets: Record<string, { body: string[] }> = JSON.parse(
    readFileSync(`snippets/${id}.json`, 'utf8'),
  );
  return Object.entries(snippets).map(([name, { body }]) => [
    name,
    `${withDefaults(body.join('\n'))}\n`,
  ]);
}

const NODES = {
  isDefault: false,
  maxNodes: null,
  nodeCount: 2,
  cpus: 16,
  megabytes: 65536,
  gres: '',
  features: [],
};

const nodeGroups: NodeGroup[] = [
  { ...NODES, partition: 'cpu', isDefault: true, maxMinutes: 2880, hostlist: 'c[01-02]' },
  {
    ...NODES,
    partition: 'gpu:shared',
    maxMinutes: 30,
    hostlist: 'g[1-2]',
    gres: 'gpu:a100:4(S:0-1)',
    features: ['80gb', 'inet'],
  },
];

export const FACTS: ClusterFacts = {
  nodeGroups,
  accounts: [
    { account: 'science', qos: ['normal', 'short'] },
    { account: 'def-pi_cpu', qos: [] },
    { account: 'def-pi_gpu', qos: [] },
  ],
  qosLimits: [{ name: 'short', maxMinutes: 120 }],
  edfNames: ['pytorch', 'base'],
  options: ['--time', '--licensed'],
};

export const ON_CLUSTER: Context = { cluster: { name: 'alps', facts: FACTS } };
