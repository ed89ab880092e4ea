import * as v from 'valibot';
import * as vscode from 'vscode';
import { cancelled } from '../../base/errors';
import { counted, oneLine } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { isOver, type Job } from '../../slurm/job';
import { cancelJobs, listJobs } from '../../workflows/jobs';
import { answered, notify } from '../messages';
import { withStatusProgress } from '../progress';
import type { Row } from '../views/row';
import { jobId, taking, type Commands, type Services } from './command';
import { jobItem, pickCluster } from './pickers';

/** More would push the dialog's buttons off the screen. */
const MAX_NAMED_JOBS = 15;

interface Target {
  readonly cluster: Cluster;
  readonly job: Job;
}

/** Cancels the command, with a word to the user, if there is no such job to pick. */
async function jobsToPick(cluster: Cluster, wanted: (job: Job) => boolean): Promise<Job[]> {
  await cluster.connect();
  const jobs = (await cluster.jobs.refresh()).filter(wanted);
  if (jobs.length > 0) return jobs;
  notify('Information', `You have no such jobs on ${cluster.config.name}.`);
  throw cancelled();
}

async function confirmAndCancel({ workbench }: Services, targets: Target[]): Promise<void> {
  if (targets.length === 0) return;
  const names = targets.map(
    ({ cluster, job }) => `${job.id} ${oneLine(job.name).slice(0, 80)} on ${cluster.config.name}`,
  );
  const rest = targets.slice(MAX_NAMED_JOBS).map(({ job }) => job.id);
  const detail = [
    ...names.slice(0, MAX_NAMED_JOBS),
    ...(rest[0] ? [`and ${rest.join(', ')}`] : []),
  ];
  const [action, subject] =
    targets.length === 1
      ? ['Cancel Job', 'this job']
      : ['Cancel Jobs', counted(targets.length, 'job')];
  // The default button would read "Cancel" beside "Cancel Job".
  const choices = [{ title: action }, { title: 'Keep', isCloseAffordance: true }];
  const options = { modal: true, detail: detail.join('\n') };
  const choice = await vscode.window.showWarningMessage(`Cancel ${subject}?`, options, ...choices);
  if (choice?.title !== action) return;

  const clusters = [...new Set(targets.map(({ cluster }) => cluster))];
  const cancellations = clusters.map((cluster) => {
    const ids = targets.filter((target) => target.cluster === cluster).map(({ job }) => job.id);
    return cancelJobs(workbench, cluster, ids);
  });
  await withStatusProgress('Cancelling', Promise.all(cancellations));
}

async function cancelPicked(services: Services): Promise<void> {
  const cluster = await pickCluster(services.workbench);
  const jobs = await jobsToPick(cluster, (job) => !isOver(job));
  const picked = await answered(
    vscode.window.showQuickPick(jobs.map(jobItem), { title: 'Cancel Jobs', canPickMany: true }),
  );
  await confirmAndCancel(
    services,
    picked.map(({ job }) => ({ cluster, job })),
  );
}

async function cancelRows(services: Services, row?: Row, selection?: Row[]): Promise<void> {
  const targets = (selection ?? [row]).flatMap((selected) =>
    selected?.job && selected.cluster !== undefined && !isOver(selected.job)
      ? { cluster: services.workbench.clusters.get(selected.cluster), job: selected.job }
      : [],
  );
  await confirmAndCancel(services, targets);
}

async function openLog({ workbench, logs }: Services, row?: Row): Promise<void> {
  const cluster = await pickCluster(workbench, row);
  const pickJob = async (): Promise<Job> => {
    const items = (await jobsToPick(cluster, (job) => job.logPattern !== null)).map(jobItem);
    return (await answered(vscode.window.showQuickPick(items, { title: 'Open Job Log' }))).job;
  };
  const job = row?.job ?? (await pickJob());
  await withStatusProgress(`Reading the log of job ${job.id}`, logs.open(cluster, job.id));
}

async function showJobs({ workbench }: Services): Promise<Job[]> {
  const cluster = await pickCluster(workbench);
  await vscode.commands.executeCommand('hpc.jobs.focus');
  return listJobs(workbench, cluster);
}

export const jobCommands: Commands = {
  'hpc.listJobs': {
    interact: showJobs,
    call: taking({}, async ({ workbench }, { cluster }) =>
      // A copy, so that a caller can't change what the views draw.
      structuredClone(await listJobs(workbench, workbench.clusters.get(cluster))),
    ),
  },
  'hpc.cancel': {
    interact: cancelPicked,
    call: taking({ jobIds: v.array(jobId, 'must be a list') }, ({ workbench }, argument) =>
      cancelJobs(workbench, workbench.clusters.get(argument.cluster), argument.jobIds),
    ),
  },
  'hpc.openLog': {
    interact: openLog,
    call: taking({ jobId }, ({ workbench, logs }, argument) =>
      logs.open(workbench.clusters.get(argument.cluster), argument.jobId),
    ),
  },
  'hpc.menu.cancel': { interact: cancelRows },
  'hpc.menu.openLog': { interact: openLog },
};
