import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { format } from 'node:util';
import Mocha from 'mocha';
import Reporter from './reporter';

/** Runs in the extension host, whose console doesn't reach the terminal. */
export async function runSuite(loadTests: () => void): Promise<void> {
  const file = (name: string): string => path.join(process.env.HPC_PROFILE!, name);
  const print = (...args: unknown[]): void =>
    appendFileSync(file('report'), `${format(...args)}\n`);
  Mocha.reporters.Base.consoleLog = print;
  let failures = 1;
  try {
    const mocha = new Mocha({ reporter: Reporter, timeout: 90_000, grep: process.env.HPC_GREP });
    mocha.suite.emit('pre-require', globalThis, '', mocha);
    loadTests();
    failures = await new Promise<number>((resolve) => mocha.run(resolve));
  } catch (error) {
    print(error);
  }
  writeFileSync(file('verdict.draft'), failures === 0 ? 'passed' : 'failed');
  renameSync(file('verdict.draft'), file('verdict'));
}
