// The questions between a click on a preset and its job's alias.
import { isDeepStrictEqual } from 'node:util';
import { cancelled, toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { createFolders } from '../../remote/files/change';
import { entriesAt } from '../../remote/files/look';
import type { Job } from '../../slurm/job';
import { describeJob } from '../jobs/describe';
import {
  answered,
  type Buttons,
  type Choice,
  type Dialogs,
  type Progress,
} from '../shared/dialogs';
import { underHome } from '../shared/remoteFolder';
import type { Plan } from './allocations';
import {
  attachToJob,
  attachToNewJob,
  enterWhenRunning,
  giveBack,
  isInterruption,
  type Attached,
} from './attach';
import type { AttachContext } from './context';
import { describeEnvironment } from './environment';
import type { AttachHost } from './host';
import { confirmLacking, type WindowNews } from './openWindow';
import { planFor, type Folders } from './operations';
import { hasEnvironmentOf, jobsOfPreset, markOfEnvironment } from './ourJobs';
import { findPreset, type Preset, type Recipe } from './presets';
import { serverFolders } from './remoteSettings';
import { lackingOn, ROUTES, routesFor } from './routes';

/** A second click while the first is at work means impatience. */
const underWay = new Set<string>();

/** Gets a preset its job, or offers the one that it has. */
export async function startPreset(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  preset: Preset,
  container?: string,
): Promise<{ attached: Attached; recipe: Recipe }> {
  const { dialogs } = host;
  const click = JSON.stringify([cluster.config.name, preset.name, container]);
  if (underWay.has(click)) throw cancelled();
  underWay.add(click);
  try {
    await dialogs.withStatusProgress(`Connecting to ${cluster.config.name}`, cluster.connect());
    const { recipe } = planFor(cluster, preset, {}, container);
    const lacking = lackingOn(routesFor(cluster.site, cluster.config.route), recipe);
    await confirmLacking(dialogs, lacking);

    const jobs = jobsOfPreset(await cluster.jobs.refresh(), { preset: preset.name, container });
    const job = jobs[0] && (await pickJob(context, dialogs, cluster, preset.name, recipe, jobs));
    const sentTo = job ? undefined : await sendProjectFirst(host, cluster, preset.folder);
    if (!job && preset.folder) await confirmFolder(dialogs, cluster, preset.folder);
    const folders = await foldersFor(host, cluster, sentTo ?? preset.folder);
    const plan = planFor(cluster, preset, folders, container);
    const started = await withAttachProgress(dialogs, cluster, (progress) =>
      job
        ? attachToJob(context, cluster, { jobId: job.id, plan }, progress)
        : attachToNewJob(context, cluster, plan, {
            ...progress,
            isAnother: !!jobs[0],
            onDoubt: (problem) => confirmDoubt(dialogs, progress, problem),
          }),
    );
    const edited = findPreset(context.settings.presets(), preset.cluster, preset.name) ?? preset;
    const newPlan = planFor(cluster, edited, folders, container);
    const attached = await followEdit(context, dialogs, cluster, started, plan, newPlan);
    return {
      attached: lacking ? { ...attached, lacking: undefined } : attached,
      recipe: plan.recipe,
    };
  } finally {
    underWay.delete(click);
  }
}

/** The preset may have been edited while its job waited. */
async function followEdit(
  context: AttachContext,
  dialogs: Dialogs,
  cluster: Cluster,
  attached: Attached,
  old: Plan,
  plan: Plan,
): Promise<Attached> {
  if (markOfEnvironment(plan.recipe) === markOfEnvironment(old.recipe)) return attached;
  const { jobId } = attached;
  const question = `The preset changed while job ${jobId} waited.`;
  const detail = `The job started with ${inWords(old.recipe)}, and the preset now has ${inWords(plan.recipe)}. The window can have either, in the same job.`;
  const answer = await dialogs.confirm(question, detail, 'Use the New One', 'Keep the Old One');
  if (answer === undefined) return giveBack(context, cluster, jobId, cancelled());
  if (answer === 'Keep the Old One') return attached;
  // No window has used the first server, so its alias would only be in the way.
  await context.sshConfig.remove(({ alias }) => alias === attached.alias);
  // Not attachToJob, which would count us as a second user of our own job.
  return withAttachProgress(dialogs, cluster, (progress) =>
    enterWhenRunning(context, cluster, { jobId, plan }, progress).catch((error: unknown) => {
      if (isInterruption(error) && !progress.signal?.aborted) throw error;
      return giveBack(context, cluster, jobId, error);
    }),
  );
}

function inWords({ environment }: Recipe): string {
  return describeEnvironment(environment) || 'no environment';
}

/** A typo would otherwise show only in an empty window, once the job has waited. */
async function confirmFolder(
  { confirm }: Dialogs,
  cluster: Cluster,
  folder: string,
): Promise<void> {
  if (!cluster.site.nodes.sharesFiles) return;
  const path = underHome(await cluster.connect(), folder);
  if ((await cluster.run(entriesAt([path]))).get(path)) return;
  const question = `${cluster.config.name} has no folder ${path}.`;
  const answer = await answered(
    confirm(question, "The preset's window would open on it.", 'Create It', 'Attach Anyway'),
  );
  if (answer === 'Create It') await cluster.run(createFolders([path]));
}

/** Undefined for a new one. Enter never takes a job from before the preset was edited. */
async function pickJob(
  { allocations }: AttachContext,
  { choose }: Dialogs,
  cluster: Cluster,
  title: string,
  recipe: Recipe,
  jobs: readonly Job[],
): Promise<Job | undefined> {
  const records = await allocations.of(cluster);
  const isCurrent = (job: Job): boolean => {
    const { sbatchArgs } = records.find(({ jobId }) => jobId === job.id)?.plan.recipe ?? recipe;
    return hasEnvironmentOf(job, recipe) && isDeepStrictEqual(sbatchArgs, recipe.sbatchArgs);
  };
  const choiceOf = (job: Job): Choice<Job> => ({
    label: `Attach to Job ${job.id}`,
    description: describeJob(job),
    detail: isCurrent(job)
      ? undefined
      : `It keeps the resources that it has. The window gets ${inWords(recipe)}.`,
    value: job,
  });
  const current = jobs.filter(isCurrent);
  return choose<Job | undefined>(
    title,
    current[0]
      ? 'This preset has a job already.'
      : 'This preset has changed since its job started.',
    [
      ...current.map(choiceOf),
      { label: 'Start Another Job', value: undefined },
      ...jobs.filter((job) => !isCurrent(job)).map(choiceOf),
    ],
  );
}

async function confirmDoubt(
  { confirm }: Dialogs,
  { report }: Progress,
  problem: string,
): Promise<void> {
  report?.('Nothing is queued yet');
  const detail = `${problem}\n\nAttach anyway only if the compute nodes have what is missing here. Otherwise the job waits in the queue, and then fails.`;
  await answered(confirm('The environment fails on the login node.', detail, 'Attach Anyway'));
}

/** So that a new job's window opens on today's files. Returns the folder that has them. */
function sendProjectFirst(
  host: AttachHost,
  cluster: Cluster,
  folder: string | undefined,
): Promise<string | undefined> {
  return host.sendProject(cluster, folder).catch(async (cause: unknown) => {
    const { kind, message } = toHpcError(cause);
    const detail = kind === 'cancelled' ? 'The window opens on what is there already.' : message;
    await answered(host.dialogs.confirm('Attach without sending your changes?', detail, 'Attach'));
    return undefined;
  });
}

export async function foldersFor(
  host: AttachHost,
  cluster: Cluster,
  folder?: string,
): Promise<Folders> {
  return {
    folder: folder ?? (await host.projectFolder(cluster)),
    serverFolders: serverFolders(host, cluster.config),
  };
}

export function withAttachProgress(
  dialogs: Dialogs,
  cluster: Cluster,
  work: (progress: Progress) => Promise<Attached>,
): Promise<Attached> {
  return dialogs.withProgress(`Attaching to ${cluster.config.name}`, work);
}

/** All that there is to say after an attach, with what its route lacks, in one notification. */
export function tellOfAttach(
  { notify }: Dialogs,
  { route }: Attached,
  { notes = [], offer }: WindowNews = {},
  buttons?: Buttons,
): void {
  const { warning } = ROUTES[route];
  const message = [warning ?? [], notes, offer?.question ?? []].flat().join(' ');
  if (message) notify(warning ? 'Warning' : 'Information', message, offer?.buttons ?? buttons);
}
