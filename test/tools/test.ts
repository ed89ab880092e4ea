// Usage: npm test [-- STAGE...], or npm run test:full [-- STAGE...].
// HPC_GREP narrows the tests by title, and HPC_FILES by file name.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { globSync } from 'tinyglobby';
import which from 'which';
import { benchTable } from './benchTable';
import { prepareBrowser } from './browser';
import { findDesktop } from './desktop';
import { installSnakemake } from './debianTree';
import {
  installApps,
  installCondaPackage,
  installDebianPackages,
  installOldDebugpy,
} from './install';
import { prepareLab, runInLab } from './lab';
import { installFromGit, installFromPack, packageVsix } from './packages';
import { npm, root, run, typescript } from './processes';
import { allOf, LOAD, task } from './tasks';
import { prepareWine } from './wine';

const CLUSTER_LABS = 5;
const GUIDES = 'test/browser/guides/*.test.ts';

class Skip extends Error {}

const scratch = mkdtempSync(path.join(tmpdir(), 'hpc-test-'));
const tally = (process.env.HPC_TALLY = path.join(scratch, 'tally'));
if (process.argv.includes('--full')) process.env.HPC_FULL = 'yes';
const notes: string[] = [];
let extensionFolder = Promise.resolve(root);

function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= work());
}

/** Each `prepare` or `install` function returns what stands in its way. */
async function need(obstacle: Promise<string | undefined>): Promise<void> {
  const reason = await obstacle;
  if (reason) throw new Skip(reason);
}

async function needProgram(program: string, purpose: string, debianPackage: string): Promise<void> {
  if (!which.sync(program, { nothrow: true }))
    await need(installDebianPackages(purpose, [debianPackage]));
}

async function installRuntimes(): Promise<string | undefined> {
  const obstacle =
    (await installCondaPackage('apptainer')) ??
    (await installCondaPackage('uv')) ??
    (await installCondaPackage('debugpy', 'python'));
  if (obstacle !== undefined || !process.env.HPC_FULL) return obstacle;
  return (
    (await installCondaPackage('code-server')) ??
    (await installApps()) ??
    (await installCondaPackage('podman')) ??
    (await installOldDebugpy()) ??
    (await installSnakemake()) ??
    installCondaPackage('singularityce', 'singularity')
  );
}

const wineObstacle = once(prepareWine);
const labObstacle = once(async () => {
  // Installing a package can replace /etc/passwd, which breaks a lab that is running.
  if (chosenStages().includes('wine')) await Promise.allSettled([wineObstacle()]);
  return (await prepareLab()) ?? installRuntimes();
});
const build = once(() => run(npm('run', '--silent', 'build')));
const makeVsix = once(packageVsix);

async function needCodeServer(): Promise<void> {
  await need(installCondaPackage('code-server'));
  await need(prepareBrowser());
}

async function needEditorInLab(): Promise<void> {
  await need(labObstacle());
  await needCodeServer();
  await makeVsix();
}

function filesOf(...patterns: string[]): string[] {
  const wanted = new RegExp(process.env.HPC_FILES ?? '');
  return globSync(patterns, { cwd: root })
    .filter((file) => wanted.test(file) && (process.env.HPC_FULL || !isAllFull(file)))
    .sort();
}

/** Starting a lab for such a file would only take time. */
function isAllFull(file: string): boolean {
  const suites = readFileSync(path.join(root, file), 'utf8').match(/^describe\(.*/gm) ?? [];
  return suites.length > 0 && suites.every((suite) => suite.includes('#full'));
}

function mocha(files: string[], timeout: string): string[] {
  const { HPC_FULL, HPC_GREP = '' } = process.env;
  const grep = ['--grep', `^${HPC_FULL ? '' : '(?!.*#full)'}[^]*(?:${HPC_GREP})`];
  const options = ['--reporter', './test/tools/reporter.ts', '--timeout', timeout, '--exit'];
  return [process.execPath, require.resolve('mocha/bin/mocha.js'), ...options, ...grep, ...files];
}

function inLab(title: string, load: number, command: string[], env = {}): Promise<void> {
  return task(title, load, (options) => runInLab(command, { ...options, env }));
}

/** A stage first gets what it needs, one stage at a time. What it returns runs beside the others. */
type Stage = () => Promise<() => Promise<unknown>>;

function cluster(title: string, slurm = process.env.HPC_SLURM): Stage {
  return async () => {
    await need(labObstacle());
    if (slurm) await need(prepareLab(slurm));
    await build();
    const files = filesOf('test/cluster/**/*.test.ts');
    const shards = files
      .slice(0, CLUSTER_LABS)
      .map((_file, shard) => files.filter((_other, index) => index % CLUSTER_LABS === shard));
    const start = (shard: string[], index: number) =>
      inLab(`${title}, lab ${index + 1}`, LOAD.waiting, mocha(shard, '120s'), { HPC_SLURM: slurm });
    return () => allOf(shards.map(start));
  };
}

const faults: Stage = async () => {
  await need(labObstacle());
  await build();
  const start = (file: string) => inLab(file, LOAD.waiting, mocha([file], '300s'));
  const files = filesOf(`test/faults/${process.env.HPC_FULL ? '*' : 'faults'}.test.ts`);
  return () => allOf(files.map(start));
};

function browser(...patterns: string[]): Stage {
  return async () => {
    await needEditorInLab();
    // Each file is one user's steps in order, from an empty queue.
    const walk = (file: string) => inLab(file, LOAD.busy, mocha([file], '180s'));
    return () => allOf(filesOf(...patterns).map(walk));
  };
}

/** Those that mostly wait come first, so that the cores are busy to the end. */
const STAGES: Record<string, Stage> = {
  async package() {
    await makeVsix();
    if (!process.env.HPC_FULL) return async () => undefined;
    // Packing builds again, which must not happen under a running test.
    const packed = await installFromPack(scratch);
    const lacksLab = await labObstacle();
    return async () => {
      extensionFolder = task('install from git', LOAD.busy, (options) =>
        installFromGit(scratch, options),
      );
      const env = { HPC_INSTALLED: [packed, await extensionFolder].join(path.delimiter) };
      if (lacksLab) return void notes.push(`The installed hpc was not run: ${lacksLab}`);
      await inLab(
        'installed hpc',
        LOAD.waiting,
        mocha(['test/installed/command.test.ts'], '120s'),
        env,
      );
    };
  },
  cluster: cluster('cluster'),
  faults,
  browser: browser('test/browser/**/*.test.ts', `!${GUIDES}`),
  async editor() {
    const desktop = await findDesktop();
    if (!desktop) await needCodeServer();
    await build();
    // With no lab, the tests that need one report themselves as skipped.
    return async () => {
      const args = [await extensionFolder, 'test/editor/*.test.ts', ...(desktop ? [desktop] : [])];
      const command = typescript('test/tools/runEditorTests.ts', ...args);
      if (await labObstacle()) await task('editor', LOAD.busy, (options) => run(command, options));
      else await inLab('editor', LOAD.busy, command);
    };
  },
  lint: async () => () =>
    task('lint', LOAD.busy, (options) => run(npm('run', '--silent', 'lint'), options)),
  async unit() {
    await needProgram('ssh', 'checking SSH configs', 'openssh-client');
    const command = mocha(filesOf('test/unit/**/*.test.ts'), '60s');
    return () => task('unit', LOAD.busy, (options) => run(command, options));
  },
  async shellcheck() {
    await needProgram('shellcheck', 'checking shell scripts', 'shellcheck');
    const scripts = globSync(['{src,test}/**/*.{sh,sbatch}', '.ci/run', 'bin/hpc'], {
      cwd: root,
      dot: true,
    });
    return () =>
      task('shellcheck', LOAD.busy, (options) => run(['shellcheck', ...scripts], options));
  },
};

/** What `npm run test:full` adds, beside the longer form of the tests in the other stages. */
const LONG_STAGES: Record<string, Stage> = {
  'slurm-24.11': cluster('Slurm 24.11', '24.11'),
  guides: browser(GUIDES),
  async wine() {
    await need(labObstacle());
    await need(wineObstacle());
    await build();
    return () => inLab('wine', LOAD.busy, mocha(filesOf('test/wine/*.test.ts'), '300s'));
  },
};

const bench: Stage = async () => {
  const results = (process.env.HPC_BENCH = path.join(scratch, 'results'));
  writeFileSync(results, '');
  await needEditorInLab();
  return async () => {
    // One at a time, each on a cluster that remembers no other's jobs.
    for (const file of filesOf('test/bench/*.bench.ts')) {
      await runInLab(mocha([file], '600s')).catch(() => notes.push(`FAILED ${file}`));
    }
    console.log(await benchTable(results));
  };
};

const pictures: Stage = async () => {
  await needEditorInLab();
  return () => runInLab(mocha(['test/pictures/readme.ts'], '180s'));
};

function counts(): number[] {
  const rows = readFileSync(tally, 'utf8').match(/.+/g) ?? [];
  return [0, 1, 2].map((column) => rows.reduce((n, row) => n + Number(row.split(' ')[column]), 0));
}

function chosenStages(): string[] {
  const named = process.argv.slice(2).filter((arg) => arg !== '--full');
  if (named.length > 0) return named;
  return Object.keys({ ...STAGES, ...(process.env.HPC_FULL && LONG_STAGES) });
}

async function main(): Promise<void> {
  const known: Record<string, Stage> = { ...STAGES, ...LONG_STAGES, bench, pictures };
  const names = chosenStages();
  const note = (name: string) => (error: unknown) => {
    const isSkip = error instanceof Skip && !process.env.CI;
    notes.push(`${isSkip ? 'Skipped' : 'FAILED'} ${name}: ${(error as Error).message}`);
  };
  const unknown = () =>
    Promise.reject(new Error(`the stages are ${Object.keys(known).join(', ')}`));
  writeFileSync(tally, '');
  const running = [];
  for (const name of names) {
    const start = await (known[name] ?? unknown)().catch(note(name));
    running.push(start?.().catch(note(name)));
  }
  await Promise.all(running);

  const [passed, failedTests = 0, skipped] = counts();
  // A stage can fail with no failing test, as lint does.
  const failed = failedTests || notes.filter((line) => line.startsWith('FAILED')).length;
  console.log(['', ...notes, `${passed} passed, ${failed} failed, ${skipped} skipped`].join('\n'));
  process.exitCode = failed > 0 ? 1 : 0;
}

process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
void main();
