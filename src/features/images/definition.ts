import { posix } from 'node:path';
import {
  defaultsOf,
  headerValue,
  parseDefinition,
  PLACEHOLDER,
  wordsOf,
  type Stage,
} from '../../languages/apptainer/definition';
import type { Fragment } from '../../languages/spans';
import {
  gather,
  joinContexts,
  leavesRoot,
  type BuildContext,
  type SourceTree,
} from './buildContext';
import { BuildFault, lineNumberAt } from './fault';
import { parseReference } from './reference';

/** The agents whose `From` is a path. */
const LOCAL_AGENTS = ['localimage', 'docker-archive', 'oci-archive', 'oci'];
const OFFLINE_AGENTS = [...LOCAL_AGENTS, 'scratch', 'docker-daemon'];

export interface Input {
  /** It may hold wildcards. */
  readonly path: string;
  readonly line: number;
}

/** What a build reads from the host: its `%files`, and a base image that is a file. */
export function inputsOf(text: string): Input[] {
  return parseDefinition(text).stages.flatMap((stage) => {
    const from = LOCAL_AGENTS.includes(agentOf(stage)) ? headerValue(stage, 'From') : undefined;
    const copies = stage.sections
      .filter((each) => each.name === 'appfiles' || (each.name === 'files' && !wordsOf(each)[0]))
      .flatMap(({ lines }) => lines);
    const input = ({ start }: Fragment, path: string): Input[] =>
      /^(#|$)/.test(path) ? [] : [{ path, line: lineNumberAt(text, start) }];
    const firstWord = (line: string): string =>
      /(?:"[^"]*"|[^\s"])+/.exec(line)?.[0].replaceAll('"', '') ?? '';
    return [
      ...(from ? input(from, filled(stage, from.text)) : []),
      ...copies.flatMap((line) => input(line, firstWord(filled(stage, line.text)))),
    ];
  });
}

export function needsInternet(text: string): boolean {
  return parseDefinition(text).stages.some((stage) => !OFFLINE_AGENTS.includes(agentOf(stage)));
}

/** Apptainer shows one login to every registry, so there is an answer only if there is one. */
export function registryOf(text: string): string | undefined {
  const registries = parseDefinition(text)
    .stages.filter((stage) => ['docker', 'oras'].includes(agentOf(stage)))
    .map((stage) => {
      const [registry, from] = [headerValue(stage, 'Registry'), headerValue(stage, 'From')];
      const name = [registry?.text, from?.text].filter(Boolean).join('/');
      return parseReference(filled(stage, name))?.registry;
    });
  return new Set(registries).size === 1 ? registries[0] : undefined;
}

/**
 * The files to send with a definition, and the folder that its relative paths start from: its own,
 * or else the root. Absolute paths are the cluster's.
 */
export async function definitionContext(
  tree: SourceTree,
  file: string,
  text: string,
): Promise<{ context: BuildContext; folder: string }> {
  const inputs = inputsOf(text).filter(({ path }) => !/^[/~$]/.test(path));
  const from = async (folder: string): Promise<Attempt> => {
    const paths = inputs.map(({ path }) => posix.join(folder, path));
    const found = await Promise.all(
      paths.map(async (path) => (leavesRoot(path) ? undefined : gather(tree, path))),
    );
    return { folder, found, missing: inputs.find((_, index) => !found[index]) };
  };
  const beside = await from(posix.dirname(file));
  const atRoot = beside.missing && (await from('.'));
  const { folder, found, missing } = atRoot && !atRoot.missing ? atRoot : beside;
  // These two sections run first, and may make the file.
  if (missing && !/^\s*%(pre|setup)\b/im.test(text)) throw missingInput(file, missing);
  const own = await tree.contentsOf(file);
  return { context: joinContexts([own, ...found].flatMap((each) => each ?? [])), folder };
}

interface Attempt {
  readonly folder: string;
  readonly found: readonly (BuildContext | undefined)[];
  readonly missing: Input | undefined;
}

function missingInput(file: string, { path, line }: Input): BuildFault {
  const isOutside = leavesRoot(posix.join(posix.dirname(file), path));
  const fault = isOutside ? `${path} is outside the workspace folder` : `there is no ${path}`;
  const nextStep = 'Put it beside the definition, or give its absolute path on the cluster.';
  const summary = `${posix.basename(file)}, line ${line + 1}: ${fault}.`;
  return new BuildFault(summary, { nextStep }, { line });
}

function agentOf(stage: Stage): string {
  const agent = headerValue(stage, 'Bootstrap');
  return agent ? filled(stage, agent.text) : 'scratch';
}

function filled(stage: Stage, text: string): string {
  const defaults = defaultsOf(stage);
  return text.replace(PLACEHOLDER, (whole) => defaults.get(whole.slice(2, -2).trim()) ?? whole);
}
