const { rmSync } = require('node:fs');
const { createServer } = require('node:net');
const { createInterface } = require('node:readline');
const vscode = require('vscode');

const OURS = 'hpc-workbench.hpc-workbench';

let timer;
let longestStall;

/** Each line on the socket names one of these, and gets a number of milliseconds back. */
const MEASURES = {
  startWatching() {
    let last = performance.now();
    longestStall = 0;
    timer = setInterval(() => {
      longestStall = Math.max(longestStall, performance.now() - last);
      last = performance.now();
    }, 1);
    return 0;
  },
  stopWatching() {
    clearInterval(timer);
    return longestStall;
  },
  activation() {
    const marks = globalThis.MonacoPerformanceMarks.getMarks();
    const at = (event) =>
      marks.find(({ name }) => name === `code/extHost/${event}/${OURS}`).startTime;
    const span = (step) => at(`did${step}`) - at(`will${step}`);
    return span('LoadExtensionCode') + span('ActivateExtension');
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
