// What an agent can do: a user's operations, within the guards that docs/agents.md describes.
import { posix } from 'node:path';
import { hasKind, toHpcError, type HpcError } from '../../base/errors';
import { rowsNamed } from '../../slurm/arrays';
import { isLive, type Job } from '../../slurm/job';
import { defineRun } from '../experiments/definition';
import { launchesAmong, launchWith } from '../experiments/launches';
import {
  listRunResults,
  readRunsFile,
  startRun,
  type RunResult,
  type Started,
} from '../experiments/operations';
import { readerOf } from '../experiments/results/launchReader';
import { chainOf } from '../experiments/runsFile';
import { intentOf } from '../experiments/startRun';
import type { Report } from '../jobs/diagnosis/report';
import { findWithLogs } from '../jobs/logs/locate';
import { cancelJobs, reportOn } from '../jobs/operations';
import { noSuchJob } from '../jobs/waitForEnd';
import { listResults } from '../runs/operations';
import type { Results } from '../runs/results';
import type { PresetContext } from '../attach/context';
import type { Intent } from '../submit/admission';
import { optionsGiven, type GivenOptions } from '../submit/givenOptions';
import { submit, type SubmitResult } from '../submit/operations';
import { readScript, type WorkspaceFile } from '../submit/workspaceFile';
import { checkFits, leftOf, together, type Budget } from './budget';
import type { Agent } from './context';
import { describeCosts } from './cost';
import { refusal } from './refusal';
import { isJobOf } from './ledger';
import { checkInProject, mayReadLogs } from './places';
import { settle } from './settle';
import { checkCanStart, quote, settleAll, spend, type Quote } from './spend';

export { readLogin } from './login';
export { projectFolderOf } from './places';
export { readFilePage, readLogPage } from './read';
export { letAgentsSubmit, stopAgents } from './stop';

export type AgentOptions = Pick<GivenOptions, 'sbatchArgs' | 'args' | 'wantsOwnFolder'>;

export async function submitAsAgent(
  agent: Agent & { readonly context: PresetContext },
  file: WorkspaceFile,
  given: AgentOptions,
): Promise<{ job: SubmitResult; cost: Budget }> {
  const { context, cluster, signal } = agent;
  const options = optionsGiven(context, cluster, await readScript(file), given);
  const { jobs, costs } = await spend(agent, async (admit) => ({
    jobs: [await submit(context, cluster, file, { ...options, admit, signal })] as const,
  }));
  return { job: jobs[0], cost: together(costs) };
}

/** `file` is the project's hpc.toml. */
export async function startRunAsAgent(
  agent: Agent,
  file: WorkspaceFile,
  name: string,
  goesOn: boolean,
): Promise<Started & { cost: Budget }> {
  const { context, cluster, signal } = agent;
  const { costs, ...started } = await spend(agent, (admit) =>
    startRun(context, cluster, file, name, { goesOn, admit, signal }),
  );
  return { ...started, cost: together(costs) };
}

export interface Verdict {
  /** Absent for what an agent may not submit at any price. */
  readonly quotes?: readonly Quote[];
  /** Why a submit would be refused now. */
  readonly obstacle?: HpcError;
}

/** Whether jobs would be admitted. Nothing is sent or charged. */
export async function judge(agent: Agent, jobs: readonly Intent[]): Promise<Verdict> {
  const { agentLedger } = agent.context;
  let quotes;
  try {
    [quotes] = await Promise.all([quote(agent, jobs), settleAll(agent)]);
    await agentLedger.checkNotStopped();
    checkCanStart(quotes);
    const costs = quotes.map(({ cost }) => cost);
    checkFits(together(costs), await agentLedger.spent(), agent.budget(), describeCosts(costs));
    return { quotes };
  } catch (error) {
    if (!hasKind(error, 'not-allowed', 'over-budget')) throw error;
    return { quotes, obstacle: toHpcError(error) };
  }
}

/** As if no earlier launch could stand for a stage. */
export async function stagesOf(agent: Agent, file: WorkspaceFile, name: string): Promise<Intent[]> {
  const runsFile = await readRunsFile(file);
  const define = async (one: string): Promise<Intent> =>
    intentOf(await defineRun(agent.cluster, runsFile, one));
  return Promise.all(chainOf(runsFile.content, name).map(define));
}

export async function budgetLeft(
  agent: Pick<Agent, 'context' | 'reach' | 'budget'>,
): Promise<Budget> {
  await settleAll(agent);
  return leftOf(agent.budget(), await agent.context.agentLedger.spent());
}

/** Makes a test for the jobs that agents have submitted from this project. */
export async function ownJobs({
  context,
  cluster,
  project,
}: Agent): Promise<(job: Job) => boolean> {
  const charges = (await context.agentLedger.all()).filter(
    ({ host, folderUri }) => host === cluster.config.host && folderUri === project.uri,
  );
  return (job) => charges.some((charge) => isJobOf(charge, job));
}

/** False if it had ended already. */
export async function cancelAsAgent(agent: Agent, id: string): Promise<boolean> {
  const { context, cluster } = agent;
  await settle(context, cluster);
  await cluster.jobs.poll(2000);
  const job = await context.history.find(cluster, id);
  if (!job) throw noSuchJob(cluster, id);
  const rows = [job, ...rowsNamed(context.history.of(cluster).jobs, id)];
  if (!rows.every(await ownJobs(agent))) {
    throw refusal(
      `No agent has submitted job ${id} from this project, so none can cancel it.`,
      'Ask the user to cancel it.',
    );
  }
  if (!rows.some(isLive)) return false;
  await cancelJobs(context, cluster, [id]);
  return true;
}

export function explainAsAgent(agent: Agent, id: string): Promise<Report> {
  return reportOn(agent.context, agent.cluster, id, (job, path) =>
    mayReadLogs(agent, [{ job, path }]),
  );
}

/** Their names start at the project's folder. */
export async function listResultsAsAgent(agent: Agent, id: string): Promise<Results> {
  const { context, cluster, signal } = agent;
  await checkInProject(agent, (await findWithLogs(context, cluster, id)).workDir || '/');
  const results = await listResults(context, cluster, id, signal);
  const { way } = await checkInProject(agent, results.folder);
  const files = results.files.map((file) => ({ ...file, name: posix.join(way, file.name) }));
  return { ...results, files };
}

/** A row for each point, if the job is of one of this project's runs. */
export async function listPointsAsAgent(agent: Agent, id: string): Promise<RunResult[]> {
  const { context, cluster, project, signal } = agent;
  const launch = launchWith(launchesAmong(await context.jobRecords.of(cluster)), id);
  if (launch?.origin.folderUri !== project.uri) {
    throw refusal(
      `Job ${id} is no run of this project's hpc.toml.`,
      'List the files that it wrote instead.',
    );
  }
  const points = await listRunResults(context, cluster, id, signal);
  const reader = readerOf(cluster, launch.jobId);
  const sources = points.flatMap(({ jobId }) => {
    const job = context.history.known(cluster, jobId) ?? { id: jobId, rawId: jobId };
    return reader.pathsOf(jobId).map((path) => ({ job, path }));
  });
  if (await mayReadLogs(agent, sources)) return points;
  throw refusal(
    `A log or a metrics file of job ${id} leads out of the project's folder.`,
    'Ask the user for its results.',
  );
}
