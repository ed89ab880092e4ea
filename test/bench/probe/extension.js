const { readFileSync, rmSync } = require('node:fs');
const { createServer } = require('node:net');
const { createInterface } = require('node:readline');
const vscode = require('vscode');

const OURS = 'hpc-workbench.hpc-workbench';

let timer;
let longest;

/** How long this thread has been ready to run while other programs had the cores. */
function waitedForCore() {
  return Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[1]) / 1e6;
}

/** Each line on the socket names one of these, and gets a number of milliseconds back. */
const MEASURES = {
  ping: () => 0,
  startWatching() {
    let last = { at: performance.now(), waited: waitedForCore() };
    longest = { stall: 0, gap: 0 };
    timer = setInterval(() => {
      const now = { at: performance.now(), waited: waitedForCore() };
      const gap = now.at - last.at;
      longest.gap = Math.max(longest.gap, gap);
      longest.stall = Math.max(longest.stall, gap - (now.waited - last.waited));
      last = now;
    }, 1);
    return 0;
  },
  stopWatching() {
    clearInterval(timer);
    return longest.stall;
  },
  longestGap: () => longest.gap,
  activation() {
    const marks = globalThis.MonacoPerformanceMarks.getMarks();
    const at = (event) =>
      marks.find(({ name }) => name === `code/extHost/${event}/${OURS}`).startTime;
    const span = (step) => at(`did${step}`) - at(`will${step}`);
    return span('LoadExtensionCode') + span('ActivateExtension');
  },
  async submit() {
    const start = performance.now();
    await vscode.commands.executeCommand('hpc.submit', { cluster: 'hlrn', file: 'job.sbatch' });
    return performance.now() - start;
  },
  async listJobs() {
    const start = performance.now();
    await vscode.commands.executeCommand('hpc.listJobs', { cluster: 'hlrn' });
    return performance.now() - start;
  },
};

exports.activate = () => {
  const path = `${process.env.HPC_LAB}/probe`;
  rmSync(path, { force: true });
  createServer((socket) => {
    createInterface({ input: socket }).once('line', async (name) => {
      socket.end(String(await MEASURES[name]()));
    });
  }).listen(path);
};
