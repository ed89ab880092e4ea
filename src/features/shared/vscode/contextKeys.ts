import * as vscode from 'vscode';

/** What the `when` clauses in package.json may ask about, besides settings and rows. */
type ContextKey =
  | 'hpc.areAgentsStopped'
  | 'hpc.hasAgentJobs'
  | 'hpc.hasApp'
  | 'hpc.hasAttachedJob'
  | 'hpc.hasRuns'
  | 'hpc.isActive'
  | 'hpc.isForwarding';

/** `hpc.idle` has a word for each command that the palette leaves out for now. */
export function setContext(...[key, value]: [ContextKey, boolean] | ['hpc.idle', string]): void {
  void vscode.commands.executeCommand('setContext', key, value);
}
