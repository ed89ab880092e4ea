import * as vscode from 'vscode';
import type { Job } from '../../../slurm/job';
import { changeCluster } from '../../setup/operations';
import { askToInclude, ensureIncluded } from '../../setup/sshInclude';
import type { Row } from '../../shared/row';
import { onRow, type Command, type Commands, type Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { answered, confirm, notify, runCommand } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { editPresets, openSettings } from '../../shared/vscode/settings';
import { createPreset } from '../presetQuestions';
import { whereaboutsOf } from '../windows';
import {
  detachFrom,
  followOn,
  needingJob,
  pickTarget,
  showJobMenu,
  toggleAgent,
  type Target,
} from './attachedJob';
import { showDiagnosis } from './diagnosis';
import { forwardPort, stopForwarding } from './forwardPort';
import { windowAuthority } from './remoteSsh';

function onJob(
  action: (services: Services, target: Target) => Promise<void>,
  fits = (_job: Job, isAttached: boolean): boolean => isAttached,
): Command {
  return {
    interact: async (services, row?: Row) =>
      action(services, needingJob(await pickTarget(services, row, fits))),
  };
}

/** It must work when the login doesn't, so it picks the job from what is known already. */
async function diagnoseAttach(services: Services, row?: Row): Promise<void> {
  const { workbench } = services;
  const here = row ? undefined : await whereaboutsOf(workbench, windowAuthority());
  const cluster = here?.cluster ?? (await pickCluster(workbench, row));
  const entries = await workbench.sshConfig.entries('job');
  const latest = entries.findLast(({ host }) => host === cluster.config.host);
  await showDiagnosis(services, cluster, row?.job?.id ?? (here?.job ?? latest)?.jobId);
}

async function useRelay({ workbench }: Services, row: Row): Promise<void> {
  await changeCluster(workbench, await pickCluster(workbench, row), { route: 'relay' });
  await vscode.commands.executeCommand('hpc.menu.attach', row);
}

async function newPreset(services: Services, row?: Row): Promise<void> {
  const { cluster, name } = await createPreset(
    services.workbench,
    dialogs,
    await pickCluster(services.workbench, row),
  );
  notify('Information', `Saved the preset ${name}.`, {
    Attach: runCommand('hpc.menu.attach', { cluster, preset: name }),
  });
}

async function removePreset({ workbench }: Services, { cluster, preset }: Row): Promise<void> {
  const { host } = (await pickCluster(workbench, { cluster })).config;
  const detail = 'Its SSH alias goes too. A job that it has keeps running.';
  await answered(confirm(`Remove the preset ${preset ?? ''}?`, detail, 'Remove'));
  await editPresets((all) => all.filter((old) => old?.cluster !== cluster || old?.name !== preset));
  await workbench.sshConfig.remove(
    (old) => old.kind === 'preset' && old.host === host && old.preset === preset,
  );
}

export const attachedCommands: Commands = {
  'hpc.newPreset': { interact: newPreset },
  'hpc.editPresets': { interact: () => openSettings('hpc.presets') },
  'hpc.menu.removePreset': onRow(removePreset),
  'hpc.menu.attachedJob': onJob(showJobMenu),
  'hpc.menu.followOn': onJob(followOn),
  'hpc.menu.toggleAgent': onJob(toggleAgent),
  'hpc.detach': onJob(detachFrom),
  'hpc.forwardPort': onJob(
    (services, { cluster, job }) => forwardPort(services, cluster, job),
    ({ state }) => state === 'RUNNING',
  ),
  'hpc.stopForwarding': { interact: stopForwarding },
  'hpc.diagnoseAttach': { interact: diagnoseAttach },
  'hpc.menu.useRelay': { interact: useRelay },
  'hpc.menu.addInclude': {
    interact: ({ workbench }) => ensureIncluded(workbench, askToInclude(dialogs)),
  },
};
