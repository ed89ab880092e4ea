// The `sbatch` lists: each by itself, and all that one run gets together.
import { blame, cited, error, replaceWith, warning, type Finding } from '../findings';
import type { Context } from '../language';
import { checkOptions } from '../sbatch/checkOptions';
import { checkRequest } from '../sbatch/checkRequest';
import { checkGpuCount } from '../sbatch/checkSite';
import type { Option } from '../sbatch/getopt';
import { rivalsOf } from '../sbatch/rivals';
import { optionSpan, type Component, type Directive, type Script } from '../sbatch/script';
import { fragment, indexAt } from '../spans';
import type { Places } from '../toml/places';
import { clusterNames, layersOn, type Layer, type Run } from './layers';
import { findLogClash } from './logs';
import { asScript } from './options';
import { placeholdersIn } from './placeholders';
import { RESERVED_OPTIONS } from './reserved';

export function checkSbatch(
  places: Places,
  layers: readonly Layer[],
  runs: readonly Run[],
  shared: readonly string[] | undefined,
  context: Context,
): Finding[] {
  const scripts = new Map(layers.map((layer) => [layer, scriptOf(places, layer)]));
  const merged = (some: readonly Layer[]): Component =>
    merge(some.flatMap((layer) => scripts.get(layer)?.components ?? []));
  /** Runs that share a line mostly share its fault. */
  const findings = new Map<string, Finding>();
  const add = (found: readonly Finding[]): void => {
    for (const one of found) {
      const key = `${one.span.start} ${one.code} ${one.severity}`;
      if (!findings.has(key)) findings.set(key, one);
    }
  };

  for (const script of scripts.values()) add(checkList(places.text, script, context));
  for (const run of runs) {
    const clusters = new Set(run.layers.flatMap(({ cluster }) => cluster ?? []));
    for (const names of [[], ...Array.from(clusters, (name) => [name])]) {
      const some = layersOn(run.layers, names);
      add(checkTogether(run, some, merged(some), shared));
    }
  }
  for (const run of runs[0] ? runs : [{ layers }])
    add(checkOnTarget(merged(layersOn(run.layers, clusterNames(context))), context));

  const entries = [...scripts.values()].flatMap(({ directives }) => directives);
  entries.sort((a, b) => a.start - b.start);
  return [...findings.values()].map((finding) => withSafeFix(places.text, entries, finding));
}

function scriptOf(places: Places, { path, settings: { sbatch = [] } }: Layer): Script {
  return asScript(
    sbatch.map((text, index) =>
      fragment(text, places.within([...path, 'sbatch', index], { start: 0, end: 0 }).start),
    ),
  );
}

function merge(components: readonly Component[]): Component {
  const final = new Map<string, Option>();
  for (const component of components) {
    for (const name of [...component.final.keys()].flatMap(rivalsOf)) final.delete(name);
    for (const [name, option] of component.final) final.set(name, option);
  }
  return { directives: [], words: [], options: [...final.values()], final };
}

function checkList(text: string, script: Script, { cluster }: Context): Finding[] {
  const { directives, components } = script;
  const inScriptWords = checkOptions(script, []).flatMap((finding) => {
    const { code, span, severity, fix } = finding;
    const written = text.slice(span.start, span.end);
    const isSites = severity !== 'error' && cluster?.facts.options.includes(written);
    if (code === 'unknown-option' && isSites) return [];
    if (code === 'stray-word' && !fix) {
      const message = `${cited(written)} is not an option. Write each as "--name=value".`;
      return { ...finding, message };
    }
    if (code !== 'not-expanded') return finding;
    const advice = fix?.title ?? 'Write the value out';
    return { ...finding, message: `No shell expands ${cited(written)} here. ${advice}.` };
  });
  return [
    ...blame(directives, directives.flatMap(checkEntry), inScriptWords),
    ...components[0].options.flatMap(checkReserved),
  ];
}

function checkEntry(entry: Directive): Finding[] {
  const { text, start, words } = entry;
  if (text.trim() === ':') {
    const message = "A run can't be a heterogeneous job. Submit that as a batch script.";
    return [error('reserved-option', entry, message)];
  }
  const placeholder = placeholdersIn(text).find(({ isEscaped }) => !isEscaped);
  if (placeholder) {
    const span = { start: start + placeholder.start, end: start + placeholder.end };
    const message = `All points of a sweep get the same options, so no parameter can go here. In a log's name, %a is the point's number.`;
    return [error('misplaced-parameter', span, message)];
  }
  if (/\s--?[A-Za-z]/.test(text.trim()) && !/^\s*--(wrap|comment)\b/.test(text)) {
    const message = 'This is read as one option with its value. Give each its own quotes.';
    return [warning('option-syntax', entry, message)];
  }
  const [, name, quoted] = /^(--[\w-]+=)?(["'].*["'])$/.exec(words.at(-1)?.text ?? '') ?? [];
  if (quoted === undefined) return [];
  const word = words.at(-1) ?? entry;
  const fix = replaceWith(word, (name ?? '') + quoted.slice(1, -1), 'Remove the quotes');
  const message = 'No shell reads this, so the inner quotes become part of the value. Remove them.';
  return [warning('option-syntax', word, message, fix)];
}

function checkReserved(option: Option): Finding[] {
  const { name } = option.spec;
  const advice =
    name === 'dependency' && option.value?.text !== 'singleton'
      ? `A job's id is good for one submission. Name the runs to wait for in "after".`
      : RESERVED_OPTIONS.get(name);
  if (advice === undefined) return [];
  return [
    error('reserved-option', optionSpan(option), `A run can't have this --${name}. ${advice}`),
  ];
}

function checkTogether(
  { name, entry }: Run,
  layers: readonly Layer[],
  { final }: Component,
  shared: readonly string[] | undefined,
): Finding[] {
  const turns = layers.findLast(({ settings }) => settings.continue !== undefined)?.settings
    .continue;
  const clash = (option: string, isClash: unknown, reason: string): Finding[] => {
    const use = final.get(option);
    if (!use || !isClash) return [];
    const message = `The run ${cited(name)} can't have --${option}, as ${reason}. Keep one of them.`;
    return [error('conflicting-options', optionSpan(use), message)];
  };
  const isSingleton = final.get('dependency')?.value?.text === 'singleton';
  const logs = ['output', 'error'].flatMap((option) => {
    const file = final.get(option)?.value;
    const found = file && findLogClash(file.text, entry.sweep !== undefined, shared);
    if (!found) return [];
    const message = `All ${found.writers} of ${cited(name)} would write this one file. Put ${found.pattern} in its name.`;
    const fix = replaceWith(file, file.text.replace(/(\.\w+)?$/, `_${found.pattern}$&`));
    return error('shared-log', file, message, fix);
  });
  return [
    ...clash('array', entry.sweep, 'its sweep is an array already'),
    ...clash('dependency', isSingleton && entry.after?.[0], '"after" sets that'),
    ...clash('no-requeue', turns, '"continue" requeues the job'),
    ...logs,
  ];
}

/** A site's other rules are met when the run starts, by leaving out or adding options. */
function checkOnTarget(component: Component, { site, cluster }: Context): Finding[] {
  const final = new Map(component.final);
  for (const name of site?.slurm.forbiddenOptions ?? []) final.delete(name);
  const sent = { ...component, final };
  return [
    ...checkRequest(sent, { site, cluster }),
    ...(site ? checkGpuCount(sent, site, cluster?.facts) : []),
  ];
}

/** A fix that was made for a directive must stay inside one string, and need no escape. */
function withSafeFix(text: string, entries: readonly Directive[], finding: Finding): Finding {
  const edits = finding.fix && 'edits' in finding.fix ? finding.fix.edits : [];
  const isSafe = edits.every((edit) => {
    const entry = entries[indexAt(entries, edit.start)];
    const isPlain = entry && edit.end <= entry.end && text.startsWith(entry.text, entry.start);
    return isPlain && !/["'\\]/.test(edit.text);
  });
  return isSafe ? finding : { ...finding, fix: undefined };
}
