// Questions about a job that has been attached to, and about its preset.
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { findJob, isOver, type Job } from '../../slurm/job';
import { describeJob } from '../jobs/describe';
import { answered, type Dialogs } from '../shared/dialogs';
import { jobChoice } from '../shared/pickers';
import { attachedEntries, entriesOf } from './aliases';
import type { AttachContext } from './context';
import { detach, removePreset, setAgentForwarding } from './operations';

export type JobFilter = (job: Job, isAttached: boolean) => boolean;

/** The live job with that id. With no id, the only one that fits, or the one that the user picks. */
export async function pickLiveJob(
  { sshConfig }: AttachContext,
  { choose }: Dialogs,
  cluster: Cluster,
  id: string | undefined,
  fits: JobFilter = (_job, isAttached) => isAttached,
): Promise<Job> {
  const { host, name } = cluster.config;
  await cluster.connect();
  const live = (await cluster.jobs.refresh()).filter((job) => !isOver(job));
  const entries = (await attachedEntries(sshConfig)).filter((entry) => entry.host === host);
  const isAttached = (job: Job): boolean => entries.some(({ jobId }) => jobId === job.id);
  const jobs =
    id === undefined
      ? live.filter((job) => fits(job, isAttached(job)))
      : [findJob(live, id) ?? []].flat();
  if (jobs[1]) return choose(name, 'Which job?', jobs.map(jobChoice));
  if (jobs[0]) return jobs[0];
  throw new HpcError('job-ended', `You have no such job on ${name}.`, {
    nextStep: 'Attach to get one.',
    action: 'attach',
  });
}

export async function askToDetach(
  context: AttachContext,
  { confirm, withStatusProgress }: Dialogs,
  cluster: Cluster,
  jobId: string,
): Promise<void> {
  if ((await entriesOf(context, cluster, jobId)).some(({ guest }) => guest)) {
    const detail = 'The job runs on. What you started from its windows and terminals ends.';
    await answered(confirm(`Detach from job ${jobId}?`, detail, 'Detach'));
  }
  await withStatusProgress('Detaching', detach(context, cluster, jobId));
}

export async function toggleAgent(
  context: AttachContext,
  { confirm, notify }: Dialogs,
  cluster: Cluster,
  jobId: string,
): Promise<void> {
  const [entry] = await entriesOf(context, cluster, jobId);
  const isOn = !entry?.forwardAgent;
  if (isOn) {
    const detail =
      "git in the job can then use the keys in your SSH agent. While you are connected, so can the node's administrators.";
    await answered(confirm('Forward your SSH agent?', detail, 'Forward'));
  }
  const { preset } = await setAgentForwarding(context, cluster, jobId, isOn);
  const scope = preset === undefined ? `job ${jobId}` : `the preset ${preset}`;
  const message = `Agent forwarding is ${isOn ? 'on' : 'off'} for ${scope}, from the next connection.`;
  notify('Information', message);
}

export async function askToRemovePreset(
  context: AttachContext,
  { confirm }: Dialogs,
  cluster: Cluster,
  preset: string,
): Promise<void> {
  const detail = 'Its SSH alias goes too. A job that it has keeps running.';
  await answered(confirm(`Remove the preset ${preset}?`, detail, 'Remove'));
  await removePreset(context, cluster, preset);
}

export type JobAction =
  | 'attach'
  | 'attachNew'
  | 'cancel'
  | 'detach'
  | 'diagnoseAttach'
  | 'followOn'
  | 'forwardPort'
  | 'toggleAgent';

export async function pickJobAction(
  context: AttachContext,
  { choose }: Dialogs,
  cluster: Cluster,
  job: Job,
): Promise<JobAction> {
  const entry = (await entriesOf(context, cluster, job.id)).find(({ isForPorts }) => !isForPorts);
  const isOurs = await context.allocations.find(cluster, job.id);
  const agent = entry?.forwardAgent ? 'Stop Forwarding SSH Agent' : 'Forward SSH Agent for git…';
  const actions: [string, JobAction, unknown][] = [
    [entry ? 'Open Window' : 'Attach', 'attach', true],
    ['Forward Port…', 'forwardPort', job.state === 'RUNNING'],
    [
      'Queue a Follow-on Job',
      'followOn',
      isOurs && !isOurs.plan.isTrial && job.state === 'RUNNING',
    ],
    [agent, 'toggleAgent', entry],
    ['Diagnose Attach', 'diagnoseAttach', entry],
    ['Detach', 'detach', entry],
    ['Cancel Job', 'cancel', true],
  ];
  return choose<JobAction>(`Job ${job.id} on ${cluster.config.name}`, describeJob(job), [
    ...actions.flatMap(([label, value, applies]) => (applies ? { label, value } : [])),
    { label: 'Attach to Another Job…', group: '', value: 'attachNew' },
  ]);
}
