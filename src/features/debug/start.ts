// What the relay needs to start a target once.
import { posix } from 'node:path';
import { fingerprint } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { quoteForShell } from '../../remote/quote';
import type { Account } from '../../slurm/account';
import { inEnvironment } from '../attach/environment';
import { debugTimesOf } from '../edits/debugTimes';
import redirect from '../runs/job/redirect.py';
import { OWN_FOLDERS } from '../runs/project/paths';
import type { Code } from './code';
import type { DebugConfig } from './config';
import { debugpyFolder } from './installDebugpy';
import launcher from './job/debugpy_launcher.py';
import sitecustomize from './job/sitecustomize.py';
import words from './job/words.py';
import type { Fields } from './protocol';
import type { Target } from './target';

/** debugpy steps over a file whose name ends so. */
const HOOKS = {
  'debugpy_launcher.py': launcher,
  'redirect.debugpy_launcher.py': redirect,
  'sitecustomize.py': sitecustomize,
  'words.debugpy_launcher.py': words,
};

export interface Start {
  readonly folder: string;
  readonly script: string;
  /** The words before the shell that reads the script. */
  readonly wrapper: readonly string[];
  readonly hooks: Readonly<Record<string, string>>;
  readonly hooksFolder: string;
  /** Where it notes when it ran, so that what it writes is not taken for edits. */
  readonly times: ReturnType<typeof debugTimesOf>;
  /** For debugpy_launcher.py. They stand on its command line, and hold no secret. */
  readonly settings: Fields;
}

export function startOf(
  { site }: Cluster,
  account: Account,
  config: DebugConfig,
  { recipe: { environment }, lines }: Target,
  { folder, projectFolder }: Code,
): Start {
  // PYTHONPATH reaches other nodes and later jobs, where anyone could make a folder in /tmp.
  const hooksFolder = posix.join(projectFolder, OWN_FOLDERS, `.debug-${fingerprint(HOOKS)}`);
  const script = [
    `export HPC_DEBUG_HOOKS=${quoteForShell([hooksFolder])} SLURM_SUBMIT_DIR="$PWD"`,
    'export PYTHONUNBUFFERED=1 PYTHONIOENCODING=utf-8 PYDEVD_DISABLE_FILE_VALIDATION=1',
    ...lines(folder),
  ];
  return {
    folder,
    script: `${script.join('\n')}\n`,
    // The project's own packages are installed for each folder of code, and the lock may have changed.
    wrapper: environment.uv ? inEnvironment(site, environment, []).argv : [],
    hooks: HOOKS,
    hooksFolder,
    times: debugTimesOf(projectFolder, folder),
    settings: {
      debugs: !config.noDebug,
      debugsChildren: config.subProcess,
      debugpyFolder: debugpyFolder(account),
      folder,
      isOwnFolder: folder !== projectFolder,
    },
  };
}

/** debugpy's own launch arguments. */
export function optionsOf({ justMyCode, stopOnEntry }: DebugConfig, isFirst: boolean): Fields {
  return {
    justMyCode,
    stopOnEntry: stopOnEntry && isFirst,
    showReturnValue: true,
    resolveSymlinks: true,
    isOutputRedirected: true,
    // sources.ts maps paths. With a mapping that fits no file, debugpy offers the text of each.
    pathMappings: [{ localRoot: '/dev/null/none', remoteRoot: '/dev/null/none' }],
  };
}
