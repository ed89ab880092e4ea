import * as v from 'valibot';
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { nonEmptyText } from '../../../base/validation';
import type { Cluster } from '../../../cluster/cluster';
import type { Job } from '../../../slurm/job';
import { filesUnder } from '../../files/vscode/localFiles';
import type { RunContext } from '../../runs/context';
import { changeCluster } from '../../setup/operations';
import { askToInclude, ensureIncluded } from '../../setup/sshInclude';
import type { Row } from '../../shared/row';
import {
  jobId,
  onRow,
  taking,
  words,
  type Command,
  type Commands,
  type Services,
} from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { rootOf, saveEdits } from '../../shared/vscode/documents';
import { notify, runCommand } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { openSettings } from '../../shared/vscode/settings';
import { clusterFolderOf, placeOnCluster, type ClusterPath } from '../../submit/vscode/places';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';
import type { Attached } from '../attach';
import type { AttachContext } from '../context';
import { showDiagnosis } from '../diagnosisQuestions';
import type { AttachHost } from '../host';
import {
  askToDetach,
  askToRemovePreset,
  pickJobAction,
  pickLiveJob,
  toggleAgent,
  type JobAction,
  type JobFilter,
} from '../jobQuestions';
import { queueFollowOn } from '../operations';
import { isAttachJob } from '../ourJobs';
import { createPreset, pickAnyPreset } from '../presetQuestions';
import { findPreset } from '../presets';
import {
  attachAgain,
  attachInContainer,
  attachToChosenJob,
  attachUnasked,
  attachWithPreset,
  uploadContainer,
  type Opened,
} from '../questions';
import { tellOfAttach } from '../startPreset';
import type { FixAction } from '../requirements';
import { targetOfWindow } from '../windows';
import { reloadWindow } from './arrivals';
import { attachHost } from './host';
import { portForwards } from './ports';
import { checkRemoteSsh, windowAuthority } from './remoteSsh';

type AttachServices = Services<AttachContext & RunContext>;

const request = {
  sbatchArgs: v.optional(words, []),
  preset: v.optional(nonEmptyText),
  jobId: v.optional(jobId),
  node: v.optional(nonEmptyText),
  container: v.optional(nonEmptyText),
  open: v.optional(v.boolean('must be true or false'), true),
};

export const attachCommands: Commands<AttachServices> = {
  'hpc.attach': {
    interact: attach,
    call: taking(request, async (services, asked) => {
      const { workbench } = services;
      const cluster = workbench.clusters.get(asked.cluster);
      const attached = await attachUnasked(workbench, hostOf(services), cluster, asked);
      const { alias, presetAlias = alias, jobId, node } = attached;
      return { alias: presetAlias, jobId, node };
    }),
  },
  'hpc.menu.attach': onRow(attach),
  // A view's title bar passes the focused row, which must not choose the job.
  'hpc.menu.attachNew': { interact: (services) => attach(services) },
  'hpc.menu.attachHere': { interact: attachHere },
  'hpc.menu.attachInContainer': { interact: attachInImage },
  'hpc.newPreset': { interact: newPreset },
  'hpc.editPresets': { interact: () => openSettings('hpc.presets') },
  'hpc.menu.removePreset': onRow(async ({ workbench }: AttachServices, row: Row) =>
    askToRemovePreset(workbench, dialogs, await pickCluster(workbench, row), row.preset ?? ''),
  ),
  'hpc.menu.attachedJob': onJob(async ({ workbench }, cluster, job) =>
    run(await pickJobAction(workbench, dialogs, cluster, job), cluster, job),
  ),
  'hpc.menu.followOn': onJob(async ({ workbench }, cluster, { id }) => {
    const queued = queueFollowOn(workbench, cluster, id);
    const next = await dialogs.withStatusProgress('Submitting', queued);
    notify('Information', `Job ${next} follows job ${id}. You will be told when it is ready.`);
  }),
  'hpc.menu.toggleAgent': onJob(({ workbench }, cluster, job) =>
    toggleAgent(workbench, dialogs, cluster, job.id),
  ),
  'hpc.detach': onJob(async ({ workbench }, cluster, job) => {
    await askToDetach(workbench, dialogs, cluster, job.id);
    notify('Information', `Detached. Job ${job.id} is still running.`, {
      ...(isAttachJob(job) && { 'Cancel Job': () => run('cancel', cluster, job) }),
    });
  }),
  'hpc.forwardPort': onJob(
    ({ workbench }, cluster, job) => portForwards.start(workbench, cluster, job),
    ({ state }) => state === 'RUNNING',
  ),
  'hpc.stopForwarding': { interact: () => portForwards.stop() },
  'hpc.diagnoseAttach': { interact: diagnoseAttach },
  'hpc.menu.useRelay': { interact: useRelay },
  'hpc.menu.addInclude': {
    interact: ({ workbench }) => ensureIncluded(workbench, askToInclude(dialogs)),
  },
};

const COMMAND_OF: Readonly<Record<JobAction | FixAction, string>> = {
  addInclude: 'hpc.menu.addInclude',
  attach: 'hpc.menu.attach',
  attachNew: 'hpc.menu.attachNew',
  cancel: 'hpc.menu.cancel',
  connect: 'hpc.connect',
  detach: 'hpc.detach',
  diagnoseAttach: 'hpc.diagnoseAttach',
  followOn: 'hpc.menu.followOn',
  forwardPort: 'hpc.forwardPort',
  newPreset: 'hpc.newPreset',
  openSettings: 'hpc.openSettings',
  showSpace: 'hpc.showSpace',
  toggleAgent: 'hpc.menu.toggleAgent',
  useRelay: 'hpc.menu.useRelay',
};

async function run(action: JobAction | FixAction, { config }: Cluster, job?: Job): Promise<void> {
  await vscode.commands.executeCommand(COMMAND_OF[action], { cluster: config.name, job });
}

function hostOf({ workbench, memory }: AttachServices): AttachHost {
  return attachHost(workbench, memory);
}

/** The row's cluster and job, or else this window's. */
async function subjectOf(
  { workbench }: AttachServices,
  row: Row | undefined,
): Promise<{ cluster: Cluster; id: string | undefined }> {
  const here = row ? undefined : await targetOfWindow(workbench, windowAuthority());
  const cluster = here?.cluster ?? (await pickCluster(workbench, row));
  return { cluster, id: row?.job?.id ?? here?.job?.jobId };
}

function onJob(
  action: (services: AttachServices, cluster: Cluster, job: Job) => Promise<void>,
  fits?: JobFilter,
): Command<AttachServices> {
  return {
    async interact(services, row?: Row) {
      const { cluster, id } = await subjectOf(services, row);
      const job = await pickLiveJob(services.workbench, dialogs, cluster, id, fits);
      return action(services, cluster, job);
    },
  };
}

async function attach(services: AttachServices, row?: Row): Promise<Attached> {
  const { workbench } = services;
  checkRemoteSsh();
  if (row?.job) {
    const cluster = await pickCluster(workbench, row);
    const job = await pickLiveJob(workbench, dialogs, cluster, row.job.id);
    return announce(cluster, await attachToChosenJob(workbench, hostOf(services), cluster, job));
  }
  const preset = await pickAnyPreset(workbench, dialogs, row);
  const cluster = await pickCluster(workbench, preset ?? row);
  return announce(cluster, await attachWithPreset(workbench, hostOf(services), cluster, preset));
}

async function attachInImage(
  services: AttachServices,
  source: vscode.Uri | { cluster: string; container: string },
): Promise<Attached> {
  const { workbench } = services;
  checkRemoteSsh();
  const { cluster, path } =
    source instanceof vscode.Uri
      ? await bringToCluster(services, source)
      : { cluster: workbench.clusters.get(source.cluster), path: source.container };
  return announce(cluster, await attachInContainer(workbench, hostOf(services), cluster, path));
}

/** Where a right-clicked image or EDF is on a cluster. One from elsewhere goes into its project. */
async function bringToCluster(
  { workbench }: AttachServices,
  uri: vscode.Uri,
): Promise<ClusterPath> {
  checkTrusted();
  await saveEdits(uri);
  const place = await placeOnCluster(workbench, uri);
  if (place) return place;

  const cluster = await pickCluster(workbench);
  const { root, path } = rootOf(uri);
  const folder = await clusterFolderOf(workbench, cluster, root);
  const [file] = (await filesUnder(uri, path)).files;
  if (file?.path !== path) {
    throw new HpcError('bad-input', `${path} is not a file.`, {
      nextStep: 'Choose an image or an EDF.',
    });
  }
  return { cluster, path: await uploadContainer(dialogs, cluster, folder, file) };
}

function announce(
  { config }: Cluster,
  { ending, notes = [], offer, ...attached }: Opened,
): Attached {
  const command = `ssh ${attached.alias}`;
  const row = { cluster: config.name, job: { id: attached.jobId } };
  // An offer's buttons take the place of these.
  const news = {
    notes: [...notes, ending, ...(offer ? [] : [`From a terminal: ${command}`])],
    offer,
  };
  tellOfAttach(dialogs, attached, news, {
    'Copy Command': () => vscode.env.clipboard.writeText(command),
    'More…': runCommand('hpc.menu.attachedJob', row),
  });
  return attached;
}

/** For a window whose job has ended, or that Open Recent opened with none. */
async function attachHere(services: AttachServices): Promise<unknown> {
  const { workbench } = services;
  const { cluster, preset: entry } = (await targetOfWindow(workbench, windowAuthority())) ?? {};
  const preset =
    cluster && entry && findPreset(workbench.settings.presets(), cluster.config.name, entry.preset);
  if (!preset) return attach(services);
  const attached = await attachAgain(workbench, hostOf(services), cluster, preset, entry.container);
  return attached.presetAlias ? reloadWindow() : undefined;
}

async function newPreset({ workbench }: AttachServices, row?: Row): Promise<void> {
  const picked = await pickCluster(workbench, row);
  const { cluster, name } = await createPreset(workbench, dialogs, picked);
  notify('Information', `Saved the preset ${name}.`, {
    Attach: runCommand('hpc.menu.attach', { cluster, preset: name }),
  });
}

async function diagnoseAttach(services: AttachServices, row?: Row): Promise<void> {
  const { cluster, id } = await subjectOf(services, row);
  await showDiagnosis(services.workbench, hostOf(services), cluster, id, {
    showLog: () => services.output.show(),
    run: (action, job) => run(action, cluster, job),
  });
}

async function useRelay({ workbench }: AttachServices, row: Row): Promise<void> {
  await changeCluster(workbench, await pickCluster(workbench, row), { route: 'relay' });
  await vscode.commands.executeCommand('hpc.menu.attach', row);
}
