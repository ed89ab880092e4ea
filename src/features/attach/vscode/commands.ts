import * as v from 'valibot';
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { nonEmptyText } from '../../../base/validation';
import type { Cluster } from '../../../cluster/cluster';
import { findJob } from '../../../slurm/job';
import { environmentAt } from '../../images/list';
import { ensureIncluded, includeRequest } from '../../setup/sshInclude';
import type { Row } from '../../shared/row';
import { choose } from '../../shared/vscode/ask';
import {
  jobId,
  onRow,
  taking,
  words,
  type Commands,
  type Services,
} from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { notify } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import type { Workbench } from '../../workbench';
import { attachToJob, attachToNewJob, type Attached } from '../attach';
import { placeOf } from '../environment';
import {
  createPreset,
  NEW_PRESET,
  pickPreset,
  presetChoice,
  readPresets,
} from '../presetQuestions';
import { findPreset, getPreset, recipeOf, type Preset } from '../presets';
import { whereaboutsOf } from '../windows';
import { reloadWindow } from './arrivals';
import { needingJob, pickTarget } from './attachedJob';
import {
  attachToRow,
  attachWithPreset,
  folderOfJob,
  getReady,
  planFor,
  startPreset,
  unseenRule,
} from './attachFlow';
import { bringToCluster } from './containers';
import { openWindow, warnOfNodeSshd } from './openWindow';
import { checkRemoteSsh, windowAuthority } from './remoteSsh';

async function attach(services: Services, row?: Row): Promise<Attached> {
  checkRemoteSsh();
  if (row?.job) {
    const { cluster, job } = needingJob(await pickTarget(services, row, () => true));
    return attachToRow(services, cluster, job);
  }
  const preset = await pickAnyPreset(services, row);
  const cluster = await pickCluster(services.workbench, preset ?? row);
  await getReady(services, cluster);
  return attachWithPreset(
    services,
    cluster,
    preset ?? (await createPreset(services.workbench, dialogs, cluster)),
  );
}

/** The only preset that fits needs no question. Undefined asks for a new one. */
async function pickAnyPreset(
  services: Services,
  row: Row | undefined,
): Promise<Preset | undefined> {
  const presets = readPresets(services.workbench, dialogs).filter(
    ({ cluster, name }) => cluster === (row?.cluster ?? cluster) && name === (row?.preset ?? name),
  );
  if (presets.length < 2) return presets[0];
  return choose<Preset | undefined>('Attach to Compute Node', 'Which preset?', [
    ...presets.map((preset) => ({ ...presetChoice(preset), group: preset.cluster })),
    NEW_PRESET,
  ]);
}

async function attachInContainer(
  services: Services,
  source: vscode.Uri | { cluster: string; container: string },
): Promise<Attached> {
  checkRemoteSsh();
  const { cluster, container } =
    source instanceof vscode.Uri
      ? await bringToCluster(services, source)
      : { ...source, cluster: services.workbench.clusters.get(source.cluster) };
  await getReady(services, cluster);
  const environment = environmentAt(cluster.site, container);
  const preset = await pickPreset(services.workbench, dialogs, cluster, environment);
  const isItsOwn = placeOf(preset.environment) === placeOf(environment);
  return attachWithPreset(services, cluster, preset, isItsOwn ? undefined : container);
}

/** For a window whose job has ended, or that Open Recent opened with none. */
async function attachHere(services: Services): Promise<unknown> {
  const { workbench } = services;
  const { cluster, preset: entry } = (await whereaboutsOf(workbench, windowAuthority())) ?? {};
  const preset =
    cluster && entry && findPreset(workbench.settings.presets(), cluster.config.name, entry.preset);
  if (!preset) return attach(services);
  await getReady(services, cluster);
  const { attached, plan } = await startPreset(services, cluster, preset, entry.container);
  return attached.presetAlias
    ? reloadWindow()
    : openWindow(services, cluster, attached, plan.recipe.folder);
}

/** Someone who manages their own config may want the alias for `ssh -F`, with no Include. */
async function remindToInclude(workbench: Workbench): Promise<void> {
  if (await workbench.sshConfig.isIncluded()) return;
  const { configFile, line } = includeRequest(workbench);
  notify('Information', `To use the alias, make this the first line of ${configFile}: ${line}`);
}

const request = {
  sbatchArgs: v.optional(words, []),
  preset: v.optional(nonEmptyText),
  jobId: v.optional(jobId),
  node: v.optional(nonEmptyText),
  container: v.optional(nonEmptyText),
  open: v.optional(v.boolean('must be true or false'), true),
};

type Request = v.InferOutput<v.ObjectSchema<typeof request, undefined>>;

async function attachAsAsked(
  services: Services,
  cluster: Cluster,
  asked: Request,
): Promise<unknown> {
  const { workbench } = services;
  const { container, node, open } = asked;
  if (asked.jobId !== undefined && asked.preset !== undefined) {
    throw new HpcError('bad-input', 'The argument has both "jobId" and "preset".', {
      nextStep: 'Name a job that exists, or a preset to get one.',
    });
  }
  const source = asked.preset
    ? getPreset(workbench.settings.presets(), cluster.config.name, asked.preset)
    : recipeOf({});
  if (open) checkRemoteSsh();
  if (!open && workbench.settings.manageConfig() === 'never') await remindToInclude(workbench);
  else await ensureIncluded(workbench);
  const rule = await unseenRule(services, cluster);
  if (rule) notify('Information', rule);

  const placement = node === undefined ? [] : [`--nodelist=${node}`];
  const sbatchArgs = [...source.sbatchArgs, ...asked.sbatchArgs, ...placement];
  const plan = await planFor(services, cluster, { ...source, sbatchArgs }, container);
  const environment = container === undefined ? undefined : plan.recipe.environment;
  const attached = await (asked.jobId === undefined
    ? attachToNewJob(workbench, cluster, plan)
    : attachToJob(workbench, cluster, { jobId: asked.jobId, node, environment, plan }));
  warnOfNodeSshd(attached);
  if (open) {
    const job = findJob(cluster.jobs.reading.last?.value ?? [], attached.jobId);
    const folder =
      job && asked.jobId ? await folderOfJob(services, cluster, job) : plan.recipe.folder;
    await openWindow(services, cluster, attached, folder, { mayAsk: false });
  }
  return {
    alias: attached.presetAlias ?? attached.alias,
    jobId: attached.jobId,
    node: attached.node,
  };
}

export const attachCommands: Commands = {
  'hpc.attach': {
    interact: attach,
    call: taking(request, (services, asked) =>
      attachAsAsked(services, services.workbench.clusters.get(asked.cluster), asked),
    ),
  },
  'hpc.menu.attach': onRow(attach),
  // A view's title bar passes the focused row, which must not choose the job.
  'hpc.menu.attachNew': { interact: (services) => attach(services) },
  'hpc.menu.attachHere': { interact: attachHere },
  'hpc.menu.attachInContainer': { interact: attachInContainer },
};
