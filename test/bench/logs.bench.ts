import { formatBytes } from '../../src/base/units';
import { readLog } from '../../src/features/jobs/logs/jobLog';
import { formatTime, report, time, under } from '../support/bench';
import { sbatchScript } from '../support/jobs';
import { exec, onLogin, untilState } from '../support/lab';
import { Laptop } from '../support/laptop';
import { EditorWindow } from '../support/window';

async function finishedWithLog(size: string): Promise<string> {
  const id = await sbatchScript('big', 'true', '-o', `${size}.log`);
  await untilState(id, 'COMPLETED');
  const lines = 'yes "epoch 12  loss 0.4711  lr 3e-4"';
  await onLogin(String.raw`{ ${lines} | head -c "$1"; printf '\nthe end\n'; } >"$1.log"`, size);
  return id;
}

async function clickToScreen(editor: EditorWindow, id: string): Promise<number> {
  const row = editor.row(`${id} big`);
  const aim = async () => {
    await editor.runCommand('View: Close All Editors');
    await row.hover();
    await row.locator('.action-label[aria-label^="Open Log"]').hover();
  };
  const click = async () => {
    await editor.page.mouse.down();
    await editor.page.mouse.up();
    await editor.page.waitForFunction(
      '/the.end/.test(document.querySelector(".view-lines")?.textContent)',
    );
  };
  await aim();
  return time(click, 5, aim);
}

describe('large logs', () => {
  const laptop = new Laptop();

  it('shows their end', async () => {
    const ids = { '100MB': await finishedWithLog('100MB'), '1GB': await finishedWithLog('1GB') };
    await laptop.cluster.connect();
    const editor = await EditorWindow.open({ 'hpc.clusters': [{ name: 'hlrn' }] });
    await editor.showSidebar('HPC');
    for (const [size, id] of Object.entries(ids)) {
      const ours = await clickToScreen(editor, id);
      const tail = await time(() => exec(['ssh', 'hlrn', `tail -c 512K ${size}.log`]), 5);
      const { text } = await readLog(laptop.workbench, laptop.cluster, id);
      report({
        work: `The end of a ${size.replace(/\d+/, '$& ')} log, from the click to the screen`,
        ours: `${formatTime(ours)}, ${formatBytes(text.length)} held`,
        baseline: `${formatTime(tail)}: \`ssh hlrn tail\``,
        target: under(1000, ours),
      });
    }
    await editor.close();
  });
});
