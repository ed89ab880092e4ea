import type { HpcError } from '../../../base/errors';
import type { Action } from '../../../base/nextStep';

/** The title of the command `hpc.ACTION`. */
export const ACTION_TITLES: Readonly<Record<Action, string>> = {
  addCluster: 'Add Cluster',
  attach: 'Attach to Compute Node',
  cancel: 'Cancel Jobs',
  chooseKey: 'Choose SSH Key',
  connect: 'Connect',
  diagnoseAttach: 'Diagnose Attach',
  download: 'Download from Cluster',
  editCluster: 'Edit Cluster',
  editPresets: 'Edit Presets',
  manageTokens: 'Manage Tokens',
  newJobScript: 'New Job Script',
  newPreset: 'New Preset',
  openShellOnNode: 'Open Shell on a Node',
  removeAll: 'Remove All That HPC Workbench Added',
  setProjectFolder: 'Set Project Folder',
  showSpace: 'What Is Using My Space?',
  submitWithOptions: 'Submit with Options',
};

function howTo({ action }: HpcError): string {
  return action ? ` Use "HPC: ${ACTION_TITLES[action]}".` : '';
}

export function nextStepOf(error: HpcError): string {
  return error.nextStep + howTo(error);
}

export function fullMessageOf(error: HpcError): string {
  return error.message + howTo(error);
}
