#!/usr/bin/env node
import { messageOf, systemCode } from '../../base/errors';
import { runProgram } from './program';

// The editor's launcher sets it for us alone. A program that we start must not inherit it.
delete process.env.ELECTRON_RUN_AS_NODE;

const stop = new AbortController();
for (const stream of [process.stdout, process.stderr]) {
  // A reader such as head may stop early, which ends the work and is no failure of ours.
  stream.on('error', (error: Error) => {
    if (systemCode(error) !== 'EPIPE') {
      if (stream === process.stdout)
        console.error(`hpc: Can't write the output: ${messageOf(error)}`);
      process.exit(255);
    }
    if (stream === process.stdout) stop.abort();
  });
}

void runProgram(process.argv.slice(2), stop.signal).then(async (status) => {
  // A master's or a proxy's pipes could keep us alive, so we exit once ours are written.
  const streams = [process.stdout, process.stderr];
  await Promise.all(streams.map((one) => new Promise((resolve) => one.write('', resolve))));
  process.exit(status);
});
