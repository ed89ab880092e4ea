import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { call, describeInLab, setSetting, tidyUp } from '../support/editor';
import { sbatchScript } from '../support/jobs';
import { untilState } from '../support/lab';

describeInLab("a job's documents", () => {
  const cluster = 'hlrn';
  const text = () => vscode.window.activeTextEditor!.document.getText();
  let jobId: string;

  before(async () => {
    await setSetting('hpc.clusters', [{ name: cluster }]);
    jobId = await sbatchScript('long.sh', 'seq -f %01023.0f 2100; echo oops >&2', '-e', '%j.err');
    await untilState(jobId, 'COMPLETED');
  });
  after(tidyUp);

  it('opens standard error', async () => {
    await call('hpc.openLog', { cluster, jobId, stream: 'stderr' });
    assert.equal(text(), 'oops\n');
    assert.equal(
      vscode.window.activeTextEditor!.selection.active.line,
      1,
      'the cursor is at its end',
    );
  });

  it('brings earlier parts of a large log by its lenses, and keeps the place', async () => {
    await call('hpc.openLog', { cluster, jobId });
    const editor = vscode.window.activeTextEditor!;
    const click = async (title: string) => {
      const lenses = await call<vscode.CodeLens[]>(
        'vscode.executeCodeLensProvider',
        editor.document.uri,
      );
      const { command } = lenses.find((lens) => lens.command!.title === title)!;
      await vscode.commands.executeCommand(command!.command, ...command!.arguments!);
    };
    const first = editor.document.lineAt(1).text;
    await click('Show Earlier');
    assert.equal(Number(editor.document.lineAt(0).text), 1);
    assert.equal(editor.document.lineAt(editor.selection.active.line).text, first);
    await vscode.commands.executeCommand('hpc.showLogPart', editor.document.uri, 'start');
    assert.equal(editor.selection.active.line, 0);
    assert.match(text().slice(-50), /The last 52 KiB are not shown/);
    await click('End');
    assert.ok(text().endsWith('02100\n'));
  });

  it('shows the details and the script', async () => {
    const row = { cluster, job: { id: jobId, name: 'long.sh' } };
    await call('hpc.showJobDetails', row);
    assert.match(text(), new RegExp(`^JobId=${jobId} JobName=long.sh[^]*SubmitTime=\\d{4}-`));
    await call('hpc.showJobScript', row);
    assert.match(text(), /^seq -f/m);
  });

  it('keeps the open script off a node, once', async () => {
    const content = '#!/bin/sh\n#SBATCH -t 5\nls\n';
    const script = await vscode.workspace.openTextDocument({ language: 'shellscript', content });
    await vscode.window.showTextDocument(script);
    const row = { cluster, node: 'runner-01' };
    await call('hpc.excludeNode', row);
    await call('hpc.excludeNode', row);
    assert.equal(text(), content.replace('ls', '#SBATCH --exclude=runner-01\nls'));
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
  });
});
