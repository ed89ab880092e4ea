// What a job in an own folder runs before its first command, and the lists that this reads.
import { posix } from 'node:path';
import { joinScripts } from '../../attach/joinScripts';
import { forEffect, script, type RemoteCommand } from '../../ssh/command';
import { quoteForShell } from '../../ssh/quote';
import { toRecords } from '../../ssh/rawText';
import { OURS, OWN_FOLDERS, ownFolderAround } from '../project/paths';
import { parentOf, type Items } from '../project/version';
import type { Dependency } from './dependencies';
import { asList } from './fill';
import inheritScript from './inherit.sh';
import linkScript from './link.sh';
import redirect from './redirect.py';
import startScript from './start.sh';

const PYTHON_HOOK = 'import _hpc_workbench\n\n_hpc_workbench.give_way(__name__)\n';
const MAX_HOOKED_PACKAGES = 50;

export interface Start {
  readonly items: Items;
  /** Both with their links resolved. */
  readonly projectFolder: string;
  readonly folder: string;
  /** Each with the paths at which its folder has other code than this one. */
  readonly dependencies: readonly (Dependency & { readonly otherCode: readonly string[] })[];
  readonly isTaskByTask: boolean;
  /** The ids of the live jobs in the project's folder. */
  readonly earlierJobs: readonly string[];
  /** The inputs that are folders. A search for results need not enter them. */
  readonly linkedFolders: readonly string[];
  /** For a job that starts in the project's folder: the way from there to where it works. */
  readonly spareFor?: string;
}

export function startCommand(folder: string): string {
  return `. ${quoteForShell([posix.join(folder, OURS, 'start.sh')])} || exit`;
}

/** Tells the jobs that wait in own folders that from now on another may write in the project's. */
export function noteSubmit(projectFolder: string): RemoteCommand<void> {
  const source = '[[ ! -d $1 ]] || date +%s >>"$1/.submits"';
  return forEffect(script('note-submit', source, [posix.join(projectFolder, OWN_FOLDERS)]), {
    summary: `Can't write in ${projectFolder} on the cluster.`,
    nextStep: 'Check that it is yours, and that your quota has room.',
  });
}

/** By their path in the own folder. */
export function startFiles(start: Start): Map<string, Buffer> {
  const { projectFolder, folder, dependencies, isTaskByTask, linkedFolders } = start;
  const lines = [
    ...guardOf(start),
    `export HPC_PROJECT_FOLDER=${quoteForShell([projectFolder])} HPC_OWN_FOLDER=${quoteForShell([folder])}`,
    startScript,
  ];
  const files: [string, Buffer | string][] = [
    ['start.sh', lines.join('\n')],
    ['link.sh', joinScripts(linkScript, { 'inherit.sh': inheritScript })],
    ['python/_hpc_workbench.py', redirect],
    ...pythonHooks(start.items).map((name): [string, string] => [`python/${name}`, PYTHON_HOOK]),
    ['earlier-jobs', start.earlierJobs.map((id) => `${id}\n`).join('')],
    ['linked-folders', asList(linkedFolders)],
    [
      'dependencies',
      toRecords(
        dependencies.map(
          (one) => `${one.jobId} ${inSeconds(one.since)} ${inSeconds(one.until)} ${one.folder}/`,
        ),
      ),
    ],
    ...dependencies.map(({ otherCode }, index): [string, Buffer] => [
      `code-of-${index}`,
      asList(otherCode),
    ]),
    ...(isTaskByTask ? [['for-each-task', ''] as [string, string]] : []),
  ];
  return new Map(files.map(([name, content]) => [`${OURS}/${name}`, Buffer.from(content)]));
}

function inSeconds(time = Date.UTC(2200, 0)): string {
  return (time / 1000).toFixed(3);
}

/** A site's Python module may hide our sitecustomize, so each of the project's packages has a hook too. */
function pythonHooks(items: Items): string[] {
  const packages = [...items.keys()]
    .filter((path) => path.endsWith('/__init__.py'))
    .map(parentOf)
    .filter((folder) => !items.has(posix.join(parentOf(folder), '__init__.py')))
    .map((folder) => `${posix.basename(folder)}/__init__.py`);
  return ['sitecustomize.py', ...new Set(packages.slice(0, MAX_HOOKED_PACKAGES))];
}

/** It stays in the project's folder if that still has its code, and its dependencies stayed too. */
function guardOf({ projectFolder, folder, dependencies, spareFor }: Start): string[] {
  if (spareFor === undefined) return [];
  const quote = (...parts: string[]): string => quoteForShell([posix.join(...parts)]);
  const tests = [
    ...dependencies
      .filter((one) => ownFolderAround(one.folder))
      .map((one) => `[ ! -e ${quote(one.folder, OURS, 'inherited')} ]`),
    `(cd ${quote(projectFolder)} && sha256sum --status -c ${quote(folder, OURS, 'sums')} 2>/dev/null)`,
  ];
  const work = quote(folder, spareFor);
  return [
    `if ${tests.join(' && ')}; then return 0; fi`,
    `echo "HPC Workbench: the project has changed since the submit, so this job runs in" ${work} >&2`,
    `mkdir -p ${work} && cd ${work} || exit`,
    'export SLURM_SUBMIT_DIR="$PWD"',
  ];
}
