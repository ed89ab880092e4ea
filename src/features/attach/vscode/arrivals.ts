import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { notify, runCommand } from '../../shared/vscode/messages';
import type { Arrival } from '../attachments';
import type { AttachContext } from '../context';
import { targetOfWindow } from '../windows';
import { windowAuthority } from './remoteSsh';

/** Tells of a job that started after its window had been reloaded, or that follows another. */
export async function announceArrival(
  { workbench }: { readonly workbench: AttachContext },
  { cluster, jobId, outcome }: Arrival,
): Promise<void> {
  const row = { cluster: cluster.config.name, job: { id: jobId } };
  const subject = `Job ${jobId} on ${cluster.config.name}`;
  if (outcome instanceof HpcError) {
    notify('Error', `${subject} has started, but can't be attached to. ${outcome.message}`, {
      'More…': runCommand('hpc.menu.attachedJob', row),
    });
    return;
  }
  const isThisWindows = (await targetOfWindow(workbench, windowAuthority()))?.job?.jobId === jobId;
  notify('Information', `${subject} is ready on ${outcome.node}.`, {
    ...(isThisWindows
      ? { 'Reload Window': reloadWindow }
      : { 'Open Window': runCommand('hpc.menu.attach', row) }),
  });
}

export async function reloadWindow(): Promise<void> {
  await vscode.commands.executeCommand('workbench.action.reloadWindow');
}
