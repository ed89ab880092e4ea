// Asks one of ssh's questions on Windows's desktop, with no editor.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { windowsProgram } from '../../base/programs';
import type { Prompt } from '../login';

/**
 * The server's text comes in a variable, so it is never code. The answer is encoded, as the console's
 * code page would garble it. A command needs no leave from the execution policy, which a file would.
 */
export const DIALOG = [
  "$ErrorActionPreference = 'Stop'",
  'Add-Type -AssemblyName System.Windows.Forms',
  "$form = [Windows.Forms.Form]@{ Text = 'HPC Workbench'; TopMost = $true; AutoSize = $true; AutoSizeMode = 'GrowAndShrink'; StartPosition = 'CenterScreen'; FormBorderStyle = 'FixedDialog'; MaximizeBox = $false }",
  "$rows = [Windows.Forms.FlowLayoutPanel]@{ FlowDirection = 'TopDown'; AutoSize = $true }",
  '$label = [Windows.Forms.Label]@{ Text = $env:HPC_PROMPT; AutoSize = $true; UseMnemonic = $false }',
  "$box = [Windows.Forms.TextBox]@{ UseSystemPasswordChar = $true; Width = 400; Visible = ($env:HPC_PROMPT_KIND -eq 'secret') }",
  "$ok = [Windows.Forms.Button]@{ Text = 'OK'; DialogResult = 'OK' }",
  "$cancel = [Windows.Forms.Button]@{ Text = 'Cancel'; DialogResult = 'Cancel' }",
  'foreach ($part in $label, $box, $cancel, $ok) { $rows.Controls.Add($part) }',
  '$form.Controls.Add($rows)',
  '$form.AcceptButton = $ok',
  '$form.CancelButton = $cancel',
  "if ($form.ShowDialog() -eq 'OK') { 'answer:' + [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($box.Text)) }",
].join('; ');

function textOf(prompt: Prompt): string {
  if (prompt.kind === 'host-key')
    return `${prompt.host} is new to this computer. Trust its key ${prompt.fingerprint}?`;
  return prompt.kind === 'secret' ? `${prompt.instructions}\n${prompt.text}`.trim() : prompt.text;
}

/** A PowerShell that is missing or barred counts as a dismissed prompt, for which nothing is sent. */
export async function askOnWindows(
  prompt: Prompt,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (prompt.kind === 'notice') return once(signal, 'abort').then(() => undefined);
  const program = windowsProgram('WindowsPowerShell/v1.0/powershell');
  // Node's own way to hide the console would hide the dialog too.
  const args = ['-NoProfile', '-NonInteractive', '-WindowStyle', 'Hidden', '-Command', DIALOG];
  const env = { ...process.env, HPC_PROMPT: textOf(prompt), HPC_PROMPT_KIND: prompt.kind };
  const output = await new Promise<string>((resolve) => {
    execFile(program, args, { env, signal }, (_error, stdout) => resolve(stdout)).stdin?.end();
  });
  const [, answer] = /^answer:(\S*)/m.exec(output) ?? [];
  if (answer === undefined) return undefined;
  return prompt.kind === 'secret' ? Buffer.from(answer, 'base64').toString() : 'yes';
}
