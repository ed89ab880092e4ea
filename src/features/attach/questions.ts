// The ways to attach, each from its first question to its open window.
import { posix } from 'node:path';
import type { Cluster } from '../../cluster/cluster';
import { entriesAt } from '../../remote/files/look';
import { isSameVersion, type UploadFile } from '../../remote/transfer/items';
import type { Job } from '../../slurm/job';
import { stepsShareGpus } from '../../slurm/step';
import { asStepOf } from '../files/progress';
import { upload } from '../files/upload';
import { environmentAt } from '../images/environments';
import { askToInclude, ensureIncluded, includeRequest } from '../setup/sshInclude';
import { answered, type Dialogs } from '../shared/dialogs';
import { remembered } from '../shared/remembered';
import { confirmRoom } from '../storage/questions';
import { attachToJob, checkAttachable, giveBack, type Attached } from './attach';
import type { AttachContext } from './context';
import { locationOf } from './environment';
import { pickContainer, warnOfContainer } from './environmentQuestions';
import type { AttachHost } from './host';
import { confirmLacking, openWindow, type WindowNews } from './openWindow';
import { attach, folderOfJob, recipeFor, type AttachRequest } from './operations';
import { isAttachJob } from './ourJobs';
import { createPreset, pickPreset } from './presetQuestions';
import type { Preset } from './presets';
import { foldersFor, startPreset, tellOfAttach, withAttachProgress } from './startPreset';
import { checkVscodiumLogin } from './vscodium';

export interface Opened extends Attached, WindowNews {
  /** A sentence on when the job ends. */
  readonly ending: string;
}

/** With no preset, it asks for a new one. */
export async function attachWithPreset(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  preset?: Preset,
): Promise<Opened> {
  await getReady(context, host, cluster);
  preset ??= await createPreset(context, host.dialogs, cluster, {
    title: `Attach to ${cluster.config.name}`,
  });
  return openPreset(context, host, cluster, preset);
}

/** `container` takes the place of the environment of the preset that the user picks. */
export async function attachInContainer(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  container: string,
): Promise<Opened> {
  await getReady(context, host, cluster);
  const environment = environmentAt(cluster.site, container);
  const preset = await pickPreset(context, host.dialogs, cluster, environment);
  const isItsOwn = locationOf(preset.environment) === locationOf(environment);
  return openPreset(context, host, cluster, preset, isItsOwn ? undefined : container);
}

/** For a window on a preset's alias. It opens another only if that alias leads elsewhere. */
export async function attachAgain(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  preset: Preset,
  container?: string,
): Promise<Attached> {
  await getReady(context, host, cluster);
  const { attached, recipe } = await startPreset(context, host, cluster, preset, container);
  if (attached.presetAlias) {
    await confirmLacking(host.dialogs, attached.lacking).catch((error: unknown) =>
      giveBack(context, cluster, attached.jobId, error),
    );
  }
  const news = attached.presetAlias
    ? {}
    : await openWindow(context, host, cluster, attached, recipe.folder);
  tellOfAttach(host.dialogs, attached, news);
  return attached;
}

export async function attachToChosenJob(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  job: Job,
): Promise<Opened> {
  const { dialogs } = host;
  await getReady(context, host, cluster);
  await confirmGuest(dialogs, cluster, job);
  const nodes = job.nodes.map((name) => ({
    label: name,
    description: name === job.batchHost ? "runs the job's script" : undefined,
    value: name,
  }));
  const node = nodes[1] && (await dialogs.choose(`Job ${job.id}`, 'Which node?', nodes));
  const environment = await pickContainer(dialogs, cluster, job, node ?? job.nodes[0]);
  const attached = await withAttachProgress(dialogs, cluster, (progress) =>
    attachToJob(context, cluster, { jobId: job.id, node, environment }, progress),
  );
  const folder = await folderOfJob(context, cluster, job);
  const news = await openWindow(context, host, cluster, attached, folder);
  return { ...attached, ...news, ending: `Closing the window leaves job ${job.id} running.` };
}

/** For a caller, who is asked nothing: what would be a question is a notification or an error. */
export async function attachUnasked(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  request: AttachRequest & { readonly open: boolean },
): Promise<Attached> {
  const { dialogs } = host;
  const { open } = request;
  // A bad request is refused before the user's SSH config is touched.
  const source = recipeFor(context, cluster, request);
  if (open) host.remoteSsh.checkEnabled();
  if (!open && context.settings.manageConfig() === 'never') await remindToInclude(context, dialogs);
  else await ensureIncluded(context);
  const rule = await unseenRule(host, cluster);
  if (rule) dialogs.notify('Information', rule);

  const folders = await foldersFor(host, cluster, source.folder);
  const { folder, ...attached } = await attach(context, cluster, request, folders);
  if (request.jobId !== undefined && request.container === undefined)
    await context.quietly(warnOfContainer(dialogs, cluster, attached));
  const news = open
    ? await openWindow(context, host, cluster, attached, folder, { mayAsk: false })
    : {};
  tellOfAttach(dialogs, attached, news);
  return attached;
}

/** Asks where our step could hold up the job's own. */
export async function confirmGuest(
  { confirm }: Dialogs,
  cluster: Cluster,
  job: Job,
): Promise<void> {
  if (isAttachJob(job) || (await cluster.run(stepsShareGpus()))) return;
  const detail =
    "Before Slurm 22.05, your sessions get none of the job's GPUs, and an srun that its script starts may wait until you detach.";
  await answered(confirm(`Join job ${job.id}?`, detail, 'Join'));
}

/** Puts an image or an EDF into a folder on the cluster, unless it is there. Returns its path. */
export async function uploadContainer(
  dialogs: Dialogs,
  cluster: Cluster,
  folder: string,
  file: UploadFile,
): Promise<string> {
  const container = posix.join(folder, file.path);
  const there = (await cluster.run(entriesAt([container]))).get(container);
  if (there && isSameVersion(file, there)) return container;
  if (there) {
    const question = `${cluster.config.name} has another version of ${file.path}.`;
    const choice = dialogs.confirm(question, container, 'Replace It', 'Use That One');
    if ((await answered(choice)) === 'Use That One') return container;
  }
  await confirmRoom(dialogs, cluster, folder, { bytes: file.size, files: 1 });
  await dialogs.withProgress(`Uploading ${file.path}`, (progress) =>
    upload(cluster, folder, [file], asStepOf(progress)),
  );
  return container;
}

/** All that must hold before a question about the job is worth asking. */
async function getReady(context: AttachContext, host: AttachHost, cluster: Cluster): Promise<void> {
  const { dialogs } = host;
  await checkAttachable(context, cluster);
  await checkVscodiumLogin(host, cluster);
  const rule = await unseenRule(host, cluster);
  const question = `${cluster.site.name} has a rule on editors.`;
  if (rule) await answered(dialogs.confirm(question, rule, 'Continue'));
  await ensureIncluded(context, askToInclude(dialogs));
}

/** The site's rule about editors, the first time that it is asked for. */
async function unseenRule({ memory }: AttachHost, { site }: Cluster): Promise<string | undefined> {
  const { editorNote } = site.rules;
  const seen = remembered(memory, 'editorNote/', site.name);
  if (seen.get() === editorNote) return undefined;
  await seen.set(editorNote);
  return editorNote;
}

/** Someone who manages their own config may want the alias for `ssh -F`, with no Include. */
export async function remindToInclude(context: AttachContext, { notify }: Dialogs): Promise<void> {
  if (await context.sshConfig.isIncluded()) return;
  const { configFile, line } = includeRequest(context);
  notify('Information', `To use the alias, make this the first line of ${configFile}: ${line}`);
}

async function openPreset(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  preset: Preset,
  container?: string,
): Promise<Opened> {
  const { attached, recipe } = await startPreset(context, host, cluster, preset, container);
  const news = await openWindow(context, host, cluster, attached, recipe.folder);
  const orIdle = recipe.idleMinutes > 0 ? `, or after ${recipe.idleMinutes} idle minutes` : '';
  const ending = `Job ${attached.jobId} ends when its time is up${orIdle}.`;
  return { ...attached, ...news, ending };
}
