// Usage: npm test [-- STAGE...]. HPC_GREP narrows the tests by title.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { globSync } from 'tinyglobby';
import which from 'which';
import { prepareBrowser } from './browser';
import { findDesktop } from './desktop';
import { installCondaPackage, installDebianPackages } from './install';
import { prepareLab, runInLab, runInLabs } from './lab';
import { installFromGit, packageVsix } from './packages';
import { npm, root, run, typescript } from './processes';

class Skip extends Error {}

const scratch = mkdtempSync(path.join(tmpdir(), 'hpc-test-'));
const tally = (process.env.HPC_TALLY = path.join(scratch, 'tally'));
let extensionFolder = root;
let labObstacle: Promise<string | undefined> | undefined;

/** Each `prepare` or `install` function returns what stands in its way. */
async function need(obstacle: Promise<string | undefined>): Promise<void> {
  const reason = await obstacle;
  if (reason) throw new Skip(reason);
}

const needLab = (): Promise<void> => need((labObstacle ??= prepareLab()));

async function needCodeServer(): Promise<void> {
  await need(installCondaPackage('code-server'));
  await need(prepareBrowser());
}

function mocha(patterns: string | string[], timeout: string): string[] {
  const grep = process.env.HPC_GREP ? ['--grep', process.env.HPC_GREP] : [];
  const options = [
    '--reporter',
    './test/tools/reporter.ts',
    '--timeout',
    timeout,
    '--exit',
    ...grep,
  ];
  return [process.execPath, require.resolve('mocha/bin/mocha.js'), ...options, patterns].flat();
}

async function editorTests(pattern: string): Promise<string[]> {
  const desktop = await findDesktop();
  if (!desktop) await needCodeServer();
  await run(npm('run', '--silent', 'build'));
  const args = [extensionFolder, pattern, ...(desktop ? [desktop] : [])];
  return typescript('test/tools/runEditorTests.ts', ...args);
}

const STAGES: Record<string, () => Promise<void>> = {
  lint: () => run(npm('run', '--silent', 'lint')),
  async shellcheck() {
    if (!which.sync('shellcheck', { nothrow: true })) {
      await need(installDebianPackages('checking shell scripts', ['shellcheck']));
    }
    const scripts = globSync(['{src,test}/**/*.{sh,sbatch}', '.ci/run'], { cwd: root, dot: true });
    await run(['shellcheck', ...scripts]);
  },
  async unit() {
    if (!which.sync('ssh', { nothrow: true })) {
      await need(installDebianPackages('checking SSH configs', ['openssh-client']));
    }
    await run(mocha('test/unit/**/*.test.ts', '20s'));
  },
  async cluster() {
    await needLab();
    // The tests that need it report themselves as skipped where it can't be installed.
    await installCondaPackage('apptainer');
    await run(npm('run', '--silent', 'build'));
    // These tests mostly wait for Slurm, so several labs fit on two cores.
    const files = globSync('test/cluster/*.test.ts', { cwd: root }).sort();
    const shards = [0, 1, 2].map((shard) => files.filter((_file, index) => index % 3 === shard));
    await runInLabs(
      shards.map((shard) => mocha(shard, '120s')),
      scratch,
    );
  },
  async package() {
    await packageVsix();
    extensionFolder = await installFromGit(scratch);
  },
  async editor() {
    const command = await editorTests('test/editor/*.test.ts');
    // With no lab, the tests that need one report themselves as skipped.
    if (await (labObstacle ??= prepareLab())) await run(command);
    else await runInLab(command);
  },
  async browser() {
    await needLab();
    await needCodeServer();
    if (extensionFolder === root) await packageVsix();
    await runInLab(mocha('test/browser/*.test.ts', '120s'));
  },
};

async function bench(): Promise<void> {
  await needLab();
  await needCodeServer();
  await packageVsix();
  await runInLab(mocha('test/bench/*.bench.ts', '600s'));
}

function counts(): number[] {
  const rows = readFileSync(tally, 'utf8').match(/.+/g) ?? [];
  return [0, 1, 2].map((column) => rows.reduce((n, row) => n + Number(row.split(' ')[column]), 0));
}

async function main(): Promise<void> {
  const known = { ...STAGES, bench } as typeof STAGES;
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(STAGES);
  const notes: string[] = [];
  let brokenStages = 0;
  writeFileSync(tally, '');
  for (const name of names) {
    console.log(`\n== ${name}`);
    const [, failedBefore] = counts();
    try {
      if (!known[name]) throw new Error(`the stages are ${Object.keys(known).join(', ')}`);
      await known[name]();
    } catch (error) {
      const isSkip = error instanceof Skip && !process.env.CI;
      notes.push(`${isSkip ? 'Skipped' : 'FAILED'} ${name}: ${(error as Error).message}`);
      if (!isSkip && counts()[1] === failedBefore) brokenStages++;
    }
  }
  const [passed, failedTests = 0, skipped] = counts();
  const failed = failedTests + brokenStages;
  console.log(['', ...notes, `${passed} passed, ${failed} failed, ${skipped} skipped`].join('\n'));
  process.exitCode = failed > 0 ? 1 : 0;
}

process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
void main();
