// Usage: runEditorTests.ts EXTENSION_FOLDER SUITE [DESKTOP_VS_CODE]
// Runs one suite in the extension host of desktop VS Code if it is given, else of code-server.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { globSync } from 'tinyglobby';
import { eventually } from '../support/eventually';
import { launchBrowser } from './browser';
import { editorLink, startCodeServer } from './codeServer';
import { openGate } from './gate';
import { root } from './processes';
import { Profile } from './profile';

const [extensionDevelopmentPath = root, pattern = '', desktop] = process.argv.slice(2);
const extensionTestsPath = path.join(root, 'out/editorTests.js');

async function bundleSuite(): Promise<void> {
  const wanted = new RegExp(process.env.HPC_FILES ?? '');
  const files = globSync(pattern, { cwd: root })
    .filter((file) => wanted.test(file))
    .sort();
  const loads = files.map((file) => `require('./${file}');`).join('');
  const contents = `exports.run = () => require('./test/tools/inEditor').runSuite(() => {${loads}});`;
  await build({
    stdin: { contents, resolveDir: root },
    outfile: extensionTestsPath,
    bundle: true,
    platform: 'node',
    external: ['vscode', 'mocha', 'ssh2'],
    loader: { '.sh': 'text', '.py': 'text', '.yaml': 'empty' },
  });
}

async function inCodeServer(profile: Profile, report: string, verdict: string): Promise<void> {
  const [server, gate, browser] = await Promise.all([
    startCodeServer(profile),
    openGate(profile.socket),
    launchBrowser(),
  ]);
  try {
    const page = await browser.newPage();
    await page.goto(editorLink(gate, profile, { extensionDevelopmentPath, extensionTestsPath }));
    await eventually('the editor tests start', () => readFileSync(report, 'utf8'), 90_000);
    await eventually('the editor tests end', () => existsSync(verdict), 5 * 60_000);
  } finally {
    await browser.close();
    await server.stop();
  }
}

async function main(): Promise<void> {
  const profile = Profile.create();
  const report = path.join(profile.folder, 'report');
  const verdict = path.join(profile.folder, 'verdict');
  process.env.HPC_PROFILE = profile.folder;
  // Outside the lab too, the user's own ~/.ssh stays out of it.
  if (!process.env.HPC_LAB) process.env.HOME = process.env.USERPROFILE = profile.folder;

  let printed = 0;
  const printReport = (): void => {
    const text = readFileSync(report, 'utf8');
    process.stdout.write(text.slice(printed));
    printed = text.length;
  };
  writeFileSync(report, '');
  const printer = setInterval(printReport, 300);
  try {
    await bundleSuite();
    if (desktop) {
      const launchArgs = [profile.workspace, ...profile.args];
      const paths = { extensionDevelopmentPath, extensionTestsPath };
      await runTests({ vscodeExecutablePath: desktop, launchArgs, ...paths });
    } else await inCodeServer(profile, report, verdict);
    process.exitCode = readFileSync(verdict, 'utf8') === 'passed' ? 0 : 1;
  } finally {
    clearInterval(printer);
    printReport();
    profile.remove();
  }
}

void main();
