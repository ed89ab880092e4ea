// Following jobs, and reading what they wrote.
import * as v from 'valibot';
import {
  cancelAsAgent,
  explainAsAgent,
  listPointsAsAgent,
  listResultsAsAgent,
  ownJobs,
  readFilePage,
  readLogPage,
} from '../../features/agents/operations';
import { describeCounts, describeJob } from '../../features/jobs/describe';
import { loadFinishedJobs } from '../../features/jobs/operations';
import { nameOf } from '../../features/jobs/workflows';
import { describeNotice } from '../../features/runs/notices';
import { isLive, type Job } from '../../slurm/job';
import { findCulprit } from '../headless/culprit';
import { errorData, MAX_PAGE_BYTES } from './answers';
import { cluster, jobId, offset, paged, text, tool, whole } from './tool';

/** An agent that asks in a loop must be easy on the scheduler. */
const MAX_AGE_MS = 10_000;
const DAY_MS = 24 * 3600_000;

const maxBytes = v.optional(whole('The size of the page.', 16, MAX_PAGE_BYTES), 8000);

function jobData(job: Job): object {
  const { id, state, exitCode } = job;
  return { jobId: id, state, exitCode, summary: describeJob(job) };
}

export const jobTools = {
  list_jobs: tool(
    {
      title: 'List jobs',
      description:
        "The user's live jobs, the newest first. isYours marks those that agents submitted from this project.",
    },
    {
      cluster,
      days: v.optional(whole('Also list those that ended in so many days.', 1, 30)),
      offset,
    },
    async ({ host, signal }, { days, ...input }) => {
      const agent = await host.enter(input, signal);
      const { jobs } = agent.cluster;
      await jobs.poll(MAX_AGE_MS);
      if (jobs.reading.error) throw jobs.reading.error;
      if (!jobs.reading.last) await jobs.refresh();
      if (days) await loadFinishedJobs(agent.context, agent.cluster, days);
      const history = agent.context.history.of(agent.cluster);
      await history.update();
      const since = days ? Date.now() - days * DAY_MS : Infinity;
      const isOwn = await ownJobs(agent);
      const listed = history.jobs
        .filter((job) => isLive(job) || (job.endTime ?? job.submitTime ?? 0) >= since)
        .sort((a, b) => parseInt(b.id, 10) - parseInt(a.id, 10))
        .map((job) => ({ ...jobData(job), name: nameOf(job), isYours: isOwn(job) }));
      return paged(listed, input.offset);
    },
  ),

  wait_for_job: tool(
    {
      title: 'Wait for a job',
      description:
        'Waits until a job or a whole array has ended, or the time is up. Call it again while hasEnded is false.',
    },
    { cluster, jobId, seconds: v.optional(whole('How long to wait at most.', 1, 3600), 45) },
    async ({ host, signal }, input) => {
      await host.project();
      const { name } = (await host.cluster(input)).config;
      const waited = await host.waits.wait(name, input.jobId, input.seconds * 1000, signal);
      const { job, rows, outage } = waited;
      // It tells nothing that a job has written, so it needs no session to learn the secrets.
      if (job) return { hasEnded: true, ...jobData(job) };
      const [only, other] = rows;
      return {
        hasEnded: false,
        ...(other ? { summary: describeCounts(rows) } : only && jobData(only)),
        problem: outage && errorData(outage),
      };
    },
  ),

  explain_job: tool(
    {
      title: 'Explain a job',
      description:
        'Why a job failed, with the lines of its log that show it and the fix, or why it waits. For an array, it takes a task that failed, and for a blocked run the stage that did.',
    },
    { cluster, jobId },
    async ({ host, signal }, input) => {
      const agent = await host.enter(input, signal);
      const { id, note } = await findCulprit(agent.context, agent.cluster, input.jobId);
      const { job, diagnosis, notices = [], usage } = await explainAsAgent(agent, id);
      return {
        ...jobData(job),
        name: nameOf(job),
        ...(diagnosis && { ...diagnosis, fixes: diagnosis.fixes.map(({ title }) => title) }),
        notes: [note ?? [], notices.map(describeNotice)].flat(),
        usage,
      };
    },
  ),

  read_log: tool(
    { title: 'Read a log', description: "A page of a job's log. With no offset, it is the end." },
    {
      cluster,
      jobId,
      stream: v.optional(v.picklist(['stdout', 'stderr'], 'must be stdout or stderr'), 'stdout'),
      offset: v.optional(whole('In bytes: 0 for the start, or an earlier nextOffset.', 0)),
      maxBytes,
    },
    async ({ host, signal }, input) =>
      readLogPage(await host.enter(input, signal), host.mask, input),
  ),

  list_results: tool(
    {
      title: 'List results',
      description: 'The files that a job of this project wrote. read_file takes their paths.',
    },
    { cluster, jobId, offset },
    async ({ host, signal }, input) => {
      const agent = await host.enter(input, signal);
      const { isGone, files, concurrent } = await listResultsAsAgent(agent, input.jobId);
      const listed = files
        .filter(({ type }) => type !== 'folder')
        .map(({ name, size }) => ({ path: name, bytes: size }));
      return {
        isGone: isGone || undefined,
        mayBeFromJobs: concurrent[0] && concurrent,
        ...paged(listed, input.offset),
      };
    },
  ),

  list_metrics: tool(
    {
      title: 'List metrics',
      description:
        'A row for each point of a run or a sweep, with its state, its parameters and the metrics from its log or metrics file.',
    },
    { cluster, jobId, offset },
    async ({ host, signal }, input) => {
      const points = await listPointsAsAgent(await host.enter(input, signal), input.jobId);
      return paged(
        points.map((point) => ({ ...point, folder: undefined })),
        input.offset,
      );
    },
  ),

  read_file: tool(
    {
      title: 'Read a file',
      description:
        "A page of a text file in the project's folder on the cluster, such as a result.",
    },
    {
      cluster,
      path: text("From the project's folder, as list_results gives it."),
      offset,
      maxBytes,
    },
    async ({ host, signal }, input) =>
      readFilePage(await host.enter(input, signal), host.mask, input),
  ),

  cancel_job: tool(
    {
      title: 'Cancel a job',
      description: 'Cancels a job, an array or a task that an agent submitted from this project.',
      effect: 'cancels',
    },
    { cluster, jobId },
    async ({ host, signal }, input) => {
      const wasLive = await cancelAsAgent(await host.enter(input, signal), input.jobId);
      return { jobId: input.jobId, outcome: wasLive ? 'cancelled' : 'had ended already' };
    },
  ),
};
