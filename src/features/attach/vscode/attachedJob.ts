// What can be done with a job that has been attached to.
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { findJob, isOver, type Job } from '../../../slurm/job';
import { describeJob } from '../../jobs/describe';
import type { Row } from '../../shared/row';
import { choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { answered, confirm, notify } from '../../shared/vscode/messages';
import { jobChoice } from '../../shared/pickers';
import { pickCluster } from '../../shared/vscode/pickers';
import { withStatusProgress } from '../../shared/vscode/progress';
import { editPresets } from '../../shared/vscode/settings';
import { detach, entriesOf, queueFollowOn, setAgentForwarding } from '../attachedJob';
import { isAttachJob } from '../ourJobs';
import { whereaboutsOf } from '../windows';
import { windowAuthority } from './remoteSsh';

export interface Target {
  readonly cluster: Cluster;
  readonly job: Job;
}

/** The row's job, this window's, the only one that fits, or the one that the user picks. */
export async function pickTarget(
  { workbench }: Services,
  row: Row | undefined,
  fits: (job: Job, isAttached: boolean) => boolean,
): Promise<{ cluster: Cluster; job: Job | undefined }> {
  const here = row ? undefined : await whereaboutsOf(workbench, windowAuthority());
  const cluster = here?.cluster ?? (await pickCluster(workbench, row));
  await cluster.connect();
  const live = (await cluster.jobs.refresh()).filter((job) => !isOver(job));
  const id = row?.job?.id ?? here?.job?.jobId;
  if (id !== undefined) return { cluster, job: findJob(live, id) };
  const entries = await workbench.sshConfig.entries('job');
  const jobs = live.filter((job) =>
    fits(
      job,
      entries.some(({ host, jobId }) => host === cluster.config.host && jobId === job.id),
    ),
  );
  const choices = jobs.map(jobChoice);
  return {
    cluster,
    job: jobs.length > 1 ? await choose(cluster.config.name, 'Which job?', choices) : jobs[0],
  };
}

export function needingJob({ cluster, job }: { cluster: Cluster; job: Job | undefined }): Target {
  if (job) return { cluster, job };
  throw new HpcError('job-ended', `You have no such job on ${cluster.config.name}.`, {
    nextStep: 'Run "HPC: Attach to Compute Node" for one.',
  });
}

export async function detachFrom({ workbench }: Services, { cluster, job }: Target): Promise<void> {
  const entries = await entriesOf(workbench, cluster, job.id);
  if (entries.some(({ guest }) => guest)) {
    const detail = 'The job runs on. What you started from its windows and terminals ends.';
    await answered(confirm(`Detach from job ${job.id}?`, detail, 'Detach'));
  }
  await withStatusProgress('Detaching', detach(workbench, cluster, job.id));
  notify('Information', `Detached. Job ${job.id} is still running.`, {
    ...(isAttachJob(job) && { 'Cancel Job': () => run('hpc.menu.cancel', { cluster, job }) }),
  });
}

export async function followOn({ workbench }: Services, { cluster, job }: Target): Promise<void> {
  const next = await withStatusProgress('Submitting', queueFollowOn(workbench, cluster, job.id));
  notify('Information', `Job ${next} follows job ${job.id}. You will be told when it is ready.`);
}

export async function toggleAgent(
  { workbench }: Services,
  { cluster, job }: Target,
): Promise<void> {
  const [entry] = await entriesOf(workbench, cluster, job.id);
  const forwardAgent = !entry?.forwardAgent;
  if (forwardAgent) {
    const detail =
      "git in the job can then use the keys in your SSH agent. While you are connected, so can the node's administrators.";
    await answered(confirm('Forward your SSH agent?', detail, 'Forward'));
  }
  await setAgentForwarding(workbench, cluster, job.id, forwardAgent);
  const name = (await workbench.allocations.find(cluster, job.id))?.plan.origin?.preset;
  if (name !== undefined) {
    await editPresets((presets) =>
      presets.map((old) =>
        old?.cluster === cluster.config.name && old.name === name ? { ...old, forwardAgent } : old,
      ),
    );
  }
  const scope = name === undefined ? `job ${job.id}` : `the preset ${name}`;
  notify(
    'Information',
    `Agent forwarding is ${forwardAgent ? 'on' : 'off'} for ${scope}, from the next connection.`,
  );
}

export async function showJobMenu(services: Services, target: Target): Promise<void> {
  const { cluster, job } = target;
  const [entry] = await entriesOf(services.workbench, cluster, job.id);
  const isOurs = await services.workbench.allocations.find(cluster, job.id);
  const actions: [string, string, unknown][] = [
    [entry ? 'Open Window' : 'Attach', 'hpc.menu.attach', true],
    ['Forward Port…', 'hpc.forwardPort', job.state === 'RUNNING'],
    ['Queue a Follow-on Job', 'hpc.menu.followOn', isOurs && job.state === 'RUNNING'],
    [
      entry?.forwardAgent ? 'Stop Forwarding SSH Agent' : 'Forward SSH Agent for git…',
      'hpc.menu.toggleAgent',
      entry,
    ],
    ['Diagnose Attach', 'hpc.diagnoseAttach', entry],
    ['Detach', 'hpc.detach', entry],
    ['Cancel Job…', 'hpc.menu.cancel', true],
  ];
  const choices = actions.flatMap(([label, value, applies]) => (applies ? { label, value } : []));
  const another = { label: 'Attach to Another Job…', group: '', value: 'hpc.menu.attachNew' };
  await run(
    await choose(`Job ${job.id} on ${cluster.config.name}`, describeJob(job), [
      ...choices,
      another,
    ]),
    target,
  );
}

async function run(command: string, { cluster, job }: Target): Promise<void> {
  await vscode.commands.executeCommand(command, { cluster: cluster.config.name, job });
}
