import * as vscode from 'vscode';
import { cancelled } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import type { Job } from '../../../slurm/job';
import { stepsShareGpus } from '../../../slurm/step';
import { environmentAt, replacing } from '../../images/list';
import { describeJob } from '../../jobs/describe';
import { askToInclude, ensureIncluded } from '../../setup/sshInclude';
import type { Progress } from '../../shared/dialogs';
import { remembered } from '../../shared/remembered';
import { choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { answered, confirm, notify, runCommand } from '../../shared/vscode/messages';
import { withProgress, withStatusProgress } from '../../shared/vscode/progress';
import type { Plan } from '../allocations';
import { attachToJob, attachToNewJob, checkAttachable, type Attached } from '../attach';
import { pickInstance } from '../environmentQuestions';
import { isAttachJob, jobsOfPreset } from '../ourJobs';
import { recipeOf, type Preset, type Recipe } from '../presets';
import { openWindow, projectFolder, warnOfNodeSshd, sendProjectFirst } from './openWindow';
import { serverFolders } from './remoteSettings';
import { checkRemoteSsh } from './remoteSsh';

/** A second click while the first is at work means impatience. */
const underWay = new Set<string>();

/** The site's rule about editors, the first time that it is asked for. */
export async function unseenRule(
  { memory }: Services,
  { site }: Cluster,
): Promise<string | undefined> {
  const { editorNote } = site.rules;
  const seen = remembered(memory, 'editorNote/', site.name);
  if (seen.get() === editorNote) return undefined;
  await seen.set(editorNote);
  return editorNote;
}

/** All that must hold before a question about the job is worth asking. */
export async function getReady(services: Services, cluster: Cluster): Promise<void> {
  await checkAttachable(services.workbench, cluster);
  const rule = await unseenRule(services, cluster);
  if (rule)
    await answered(confirm(`${cluster.site.name} has a rule on editors.`, rule, 'Continue'));
  await ensureIncluded(services.workbench, askToInclude(dialogs));
}

export async function planFor(
  services: Services,
  cluster: Cluster,
  source: Preset | Recipe,
  container?: string,
): Promise<Plan> {
  const recipe = recipeOf(source);
  return {
    recipe: {
      ...recipe,
      folder: recipe.folder ?? (await projectFolder(services, cluster)),
      ...(container && {
        environment: replacing(recipe.environment, environmentAt(cluster.site, container)),
      }),
    },
    origin: 'name' in source ? { preset: source.name, container } : undefined,
    serverFolders: serverFolders(cluster.config),
  };
}

/** Gets a preset its job, or offers the one that it has. */
export async function startPreset(
  services: Services,
  cluster: Cluster,
  preset: Preset,
  container?: string,
): Promise<{ attached: Attached; plan: Plan }> {
  const click = JSON.stringify([cluster.config.name, preset.name, container]);
  if (underWay.has(click)) throw cancelled();
  underWay.add(click);
  try {
    await withStatusProgress(`Connecting to ${cluster.config.name}`, cluster.connect());
    const jobs = jobsOfPreset(await cluster.jobs.refresh(), { preset: preset.name, container });
    const job = jobs[0] && (await pickLiveJob(preset, jobs));
    const folder = job ? undefined : await sendProjectFirst(services, cluster, preset.folder);
    const plan = await planFor(
      services,
      cluster,
      { ...preset, folder: folder ?? preset.folder },
      container,
    );
    const attached = await withAttachProgress(cluster, (progress) =>
      job
        ? attachToJob(services.workbench, cluster, { jobId: job.id, plan }, progress)
        : attachToNewJob(services.workbench, cluster, plan, { ...progress, isAnother: !!jobs[0] }),
    );
    return { attached, plan };
  } finally {
    underWay.delete(click);
  }
}

function pickLiveJob({ name }: Preset, jobs: readonly Job[]): Promise<Job | undefined> {
  return choose<Job | undefined>(name, 'This preset has a job already.', [
    ...jobs.map((job) => ({
      label: `Attach to Job ${job.id}`,
      description: describeJob(job),
      value: job,
    })),
    { label: 'Start Another Job', group: '', value: undefined },
  ]);
}

async function withAttachProgress(
  cluster: Cluster,
  work: (progress: Progress) => Promise<Attached>,
): Promise<Attached> {
  const attached = await withProgress(`Attaching to ${cluster.config.name}`, work);
  warnOfNodeSshd(attached);
  return attached;
}

export async function attachWithPreset(
  services: Services,
  cluster: Cluster,
  preset: Preset,
  container?: string,
): Promise<Attached> {
  const { attached, plan } = await startPreset(services, cluster, preset, container);
  await openWindow(services, cluster, attached, plan.recipe.folder);
  const { idleMinutes } = plan.recipe;
  const ending = idleMinutes > 0 ? `, or after ${idleMinutes} idle minutes` : '';
  announce(cluster, attached, `Job ${attached.jobId} ends when its time is up${ending}.`);
  return attached;
}

/** Asks where our step could hold up the job's own. */
export async function confirmGuest(cluster: Cluster, job: Job): Promise<void> {
  if (isAttachJob(job) || (await cluster.run(stepsShareGpus()))) return;
  const detail =
    "Before Slurm 22.05, your sessions get none of the job's GPUs, and an srun that its script starts may wait until you detach.";
  await answered(confirm(`Join job ${job.id}?`, detail, 'Join'));
}

export async function attachToRow(
  services: Services,
  cluster: Cluster,
  job: Job,
): Promise<Attached> {
  checkRemoteSsh();
  await getReady(services, cluster);
  const { workbench } = services;
  await confirmGuest(cluster, job);
  const nodes = job.nodes.map((name) => ({
    label: name,
    description: name === job.batchHost ? "runs the job's script" : undefined,
    value: name,
  }));
  const node = nodes.length > 1 ? await choose(`Job ${job.id}`, 'Which node?', nodes) : undefined;
  const environment = await pickInstance(dialogs, cluster, job, node ?? job.nodes[0]);
  const attached = await withAttachProgress(cluster, (progress) =>
    attachToJob(workbench, cluster, { jobId: job.id, node, environment }, progress),
  );
  await openWindow(services, cluster, attached, await folderOfJob(services, cluster, job));
  announce(cluster, attached, `Closing the window leaves job ${job.id} running.`);
  return attached;
}

/** The folder that a job was allocated for, or else the one that it runs in. */
export async function folderOfJob(
  { workbench }: Services,
  cluster: Cluster,
  job: Job,
): Promise<string> {
  const allocation = await workbench.allocations.find(cluster, job.id);
  return allocation?.plan.recipe.folder ?? job.workDir;
}

function announce({ config }: Cluster, { alias, jobId }: Attached, sentence: string): void {
  const command = `ssh ${alias}`;
  notify('Information', `${sentence} From a terminal: ${command}`, {
    'Copy Command': () => vscode.env.clipboard.writeText(command),
    'More…': runCommand('hpc.menu.attachedJob', { cluster: config.name, job: { id: jobId } }),
  });
}
