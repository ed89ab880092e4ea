// A project's hpc.toml.
import { HpcError } from '../../base/errors';
import { firstFew } from '../../base/text';
import { readHpcToml } from '../../languages/hpcToml/read';
import { HPC_TOML, type HpcToml, type RunEntry } from '../../languages/hpcToml/schema';
import { decode } from '../../languages/source';
import { readScript, type WorkspaceFile } from '../submit/workspaceFile';

export interface RunsFile {
  /** It gives what was read here, whatever has happened to the file since. */
  readonly file: WorkspaceFile;
  readonly content: HpcToml;
}

export async function readRunsFile(given: WorkspaceFile): Promise<RunsFile> {
  const { original } = await readScript(given);
  const content = readHpcToml(decode(original).text);
  if (Array.isArray(content)) {
    const lines = content.map(({ line, message }) => `Line ${line}: ${message}`);
    throw new HpcError('bad-input', `${HPC_TOML} has errors, so nothing was submitted.`, {
      stderr: firstFew(lines, 5).join('\n'),
      nextStep: 'Correct the file, and run it again.',
    });
  }
  return { content, file: { ...given, read: () => Promise.resolve(original) } };
}

export function entryOf({ runs = {} }: HpcToml, name: string): RunEntry {
  const entry = Object.hasOwn(runs, name) ? runs[name] : undefined;
  if (entry) return entry;
  const names = Object.keys(runs);
  throw new HpcError('bad-input', `${HPC_TOML} has no run named ${JSON.stringify(name)}.`, {
    nextStep: names[0]
      ? `Use one of: ${firstFew(names, 20).join(', ')}.`
      : 'Add it as [runs.NAME].',
  });
}

/** A run and all that it needs, each after those that it needs. The file has no circle. */
export function chainOf(content: HpcToml, name: string): string[] {
  const chain = new Set<string>();
  const add = (one: string): void => {
    if (chain.has(one)) return;
    entryOf(content, one).after?.forEach(add);
    chain.add(one);
  };
  add(name);
  return [...chain];
}

/** Whether another run comes after this one. */
export function isNeededIn({ runs = {} }: HpcToml, name: string): boolean {
  return Object.values(runs).some(({ after }) => after?.includes(name));
}
