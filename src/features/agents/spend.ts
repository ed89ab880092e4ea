// An agent's submit, from its price to its charge. See "Agents" in docs/architecture.md.
import { randomUUID } from 'node:crypto';
import { hasKind, HpcError, toHpcError } from '../../base/errors';
import { largest } from '../../base/lists';
import { remembering } from '../../base/memo';
import { countTasks } from '../../slurm/arrays';
import type { SlurmCluster } from '../../slurm/clusterIds';
import { componentIndex } from '../../slurm/components';
import { readGrants } from '../../slurm/grants';
import { nameJobs, submittedId, type Job } from '../../slurm/job';
import { explainReason } from '../../slurm/reasons';
import { testOnly, type Estimate } from '../../slurm/sbatch';
import { cancelJobs } from '../jobs/operations';
import { fromJobFolder } from '../shared/remoteFolder';
import type { Admit, Intent } from '../submit/admission';
import type { Submitted } from '../submit/submitter';
import { exceeds, type Budget } from './budget';
import type { Agent } from './context';
import { refusal } from './refusal';
import { costOf, describeCosts, type Cost, type Seen } from './cost';
import type { Charge } from './ledger';
import { readLogin } from './login';
import { checkJobPaths } from './places';
import { optionsSetBy, requestsOf } from './request';
import { isOpen, limitBarring, settle } from './settle';

export interface Quote {
  readonly cost: Cost;
  /** The options that keep it to that cost. */
  readonly sbatchArgs: readonly string[];
  /** What a trial of sbatch said. */
  readonly trial: Estimate | HpcError;
  /** Its cost by the rows that it has in the queue. */
  readonly recount: (rows: readonly Job[]) => Cost;
}

/** It refuses what an agent may not submit, at any price. */
export async function quote(agent: Agent, jobs: readonly Intent[]): Promise<Quote[]> {
  const { cluster, signal } = agent;
  const account = await cluster.connect(signal);
  const ofLogin = optionsSetBy((await readLogin(cluster)).variables);
  const asked = jobs.map((job) => ({ job, requests: requestsOf(job, ofLogin) }));
  await checkJobPaths(
    agent,
    asked.flatMap(({ requests }) => requests),
    ofLogin,
  );
  const grantsOf = remembering((target: SlurmCluster) =>
    readGrants((command) => cluster.run(command, signal), target),
  );

  const quotes: Quote[] = [];
  for (const { job, requests } of asked) {
    const [target, other] = new Set(requests.map((request) => request.get('clusters') ?? ''));
    if (other !== undefined || /,|^all$/.test(target ?? '')) {
      throw refusal(
        'The job may go to several Slurm clusters, so its cost has no known bound.',
        'Name one in --clusters.',
      );
    }
    const partitions = await grantsOf(
      await cluster.queue.named(target === '' ? undefined : target),
    );
    const turns = (job.namedRun?.continues?.count ?? 0) + 1;
    // sbatch would also take options from #PBS lines, and requeue a job after each preemption.
    // One whose dependency has failed would hold its charge for ever.
    const sbatchArgs = [
      '--ignore-pbs',
      '--kill-on-invalid-dep=yes',
      ...(turns > 1 ? [] : ['--no-requeue']),
    ];
    const text = job.script.startsWith('#!') ? job.script : `#!/bin/sh\n${job.script}`;
    const command = testOnly(Buffer.from(text), [...sbatchArgs, ...job.sbatchArgs]);
    const trial = await cluster.run(fromJobFolder(account, command), signal).catch(verdictIn);
    const count = (seen: readonly (Seen | undefined)[]): Cost =>
      costOf({ site: cluster.site, partitions }, requests, turns, seen);
    quotes.push({
      cost: count(requests[1] || trial instanceof HpcError ? [] : [seenIn(trial)]),
      sbatchArgs,
      trial,
      recount(rows) {
        const cost = count(requests.map((_, index) => seenOf(rows, index)));
        if (countTasks(rows) <= cost.tasks * requests.length) return cost;
        throw refusal('It has more parts than its options show.', 'Ask the user to submit it.');
      },
    });
  }
  return quotes;
}

/** A trial may fail where a submit would not, as while nodes are down. */
function verdictIn(error: unknown): HpcError {
  if (hasKind(error, 'submit-rejected', 'unsupported')) return toHpcError(error);
  throw error;
}

function seenIn({ details }: Estimate): Seen | undefined {
  const [, cpus, partition] = /using (\d+) processors on .* in partition (\S+)/.exec(details) ?? [];
  return partition === undefined ? undefined : { partitions: [partition], cpus: Number(cpus) };
}

function seenOf(all: readonly Job[], component: number): Seen | undefined {
  const rows = all.filter(({ id }) => componentIndex(id) === component);
  if (rows.length === 0) return undefined;
  return {
    partitions: rows.flatMap(({ partition }) => partition.split(',')),
    cpus: largest(rows, ({ cpus }) => cpus),
    gpus: largest(rows, ({ gpus }) => gpus),
    minutes: largest(rows, ({ secondsLimit = 0 }) => secondsLimit / 60),
  };
}

/** On every cluster with a job to settle. One that is out of reach keeps its full charges. */
export async function settleAll({
  context,
  reach,
}: Pick<Agent, 'context' | 'reach'>): Promise<void> {
  const hosts = (await context.agentLedger.all()).filter(isOpen).map(({ host }) => host);
  const clusters = context.clusters.all.filter(({ config }) => hosts.includes(config.host));
  await Promise.all(
    clusters.map((one) => context.quietly(reach(one).then(() => settle(context, one)))),
  );
}

interface Reserved {
  readonly charge: Charge;
  readonly recount: Quote['recount'];
}

/** Runs a submit whose jobs all have to be admitted, and gives what they may cost. */
export async function spend<T extends { readonly jobs: readonly Submitted[] }>(
  agent: Agent,
  work: (admit: Admit) => Promise<T>,
): Promise<T & { readonly costs: readonly Budget[] }> {
  const { context, cluster, project } = agent;
  const { agentLedger: ledger } = context;
  const budget = agent.budget();
  await ledger.checkNotStopped();
  const reserved: Reserved[] = [];

  const admit: Admit = async (jobs) => {
    const [quotes] = await Promise.all([quote(agent, jobs), settleAll(agent)]);
    checkCanStart(quotes);
    const facts = { host: cluster.config.host, folderUri: project.uri, owner: process.pid };
    const priced = quotes.map((one) => ({
      ...one,
      charge: { id: randomUUID(), ...facts, chargedAt: Date.now(), ...chargeFor(one.cost) },
    }));
    await ledger.reserve(
      priced.map(({ charge }) => charge),
      budget,
      describeCosts(quotes.map(({ cost }) => cost)),
    );
    reserved.push(...priced);
    return priced.map(({ charge, sbatchArgs }) => ({
      id: charge.id,
      sbatchArgs,
      async beforeSend() {
        await ledger.checkNotStopped();
        // Should its charge have been taken for abandoned, it has to fit again.
        await ledger.reserve([{ ...charge, isSent: true }], budget);
      },
    }));
  };

  const result = await work(admit).catch(async (error: unknown) => {
    await context.quietly(giveBack(agent, reserved, error));
    throw error;
  });
  return { ...result, costs: await confirm(agent, budget, reserved, result.jobs) };
}

function chargeFor({
  tasks,
  turns,
  gpus,
  gpuHours,
  cpuHours,
  liveJobs,
}: Cost): Budget & Pick<Charge, 'tasks' | 'turns' | 'gpus'> {
  return { tasks, turns, gpus, gpuHours, cpuHours, liveJobs };
}

/** Slurm queues some jobs that it will never start, and those would hold their charge for ever. */
export function checkCanStart(quotes: readonly Quote[]): void {
  for (const { cost, trial } of quotes) {
    const said = trial instanceof HpcError ? (trial.stderr ?? '') : '';
    // A trial lets a partition's time limit pass.
    const reasons = [...(cost.isTooLong ? ['PartitionTimeLimit'] : []), ...said.split(/\W+/)];
    const deadEnd = reasons.map(explainReason).find(({ isHopeless }) => isHopeless);
    if (deadEnd) throw neverStarts(deadEnd.words);
  }
}

function neverStarts(why: string): HpcError {
  return refusal(`It could never start, as ${why}.`, 'Change that, and submit it again.');
}

/** All but what has a job, or may have one. */
async function giveBack(
  { context }: Agent,
  reserved: readonly Reserved[],
  error: unknown,
): Promise<void> {
  if (reserved.length === 0) return;
  const { agentLedger, jobRecords } = context;
  const mayHaveRun = hasKind(toHpcError(error), 'submit-unconfirmed', 'unsupported', 'unexpected');
  const records = await jobRecords.all();
  const changes = (await agentLedger.all())
    .filter(({ id }) => reserved.some(({ charge }) => charge.id === id))
    .map(({ id, isSent }) => {
      const jobId = records.find(({ origin }) => origin?.charge === id)?.jobId;
      const stays = jobId !== undefined || (isSent && mayHaveRun);
      return [id, stays ? { jobId, owner: undefined } : null] as const;
    });
  await agentLedger.change(new Map(changes));
}

/**
 * A site's own rules may have given a job more than anything foretold, and the user may have stopped
 * the agents while sbatch ran. If the jobs can't stay, they are cancelled.
 */
async function confirm(
  { context, cluster }: Agent,
  budget: Budget,
  reserved: readonly Reserved[],
  jobs: readonly Submitted[],
): Promise<Budget[]> {
  const { agentLedger: ledger } = context;
  const queue = cluster.jobs.reading.last?.value ?? [];
  const made = jobs.flatMap(({ jobId, origin }) => {
    const rows = queue.filter(({ id }) => submittedId(id) === jobId);
    // Each component may have a folder of its own.
    const workDir = new Set(rows.map((row) => row.workDir)).size > 1 ? undefined : rows[0]?.workDir;
    const one = reserved.find(({ charge }) => charge.id === origin?.charge);
    return one ? { ...one, rows, noted: { jobId, workDir, isSent: true, owner: undefined } } : [];
  });
  // `settle` finds the jobs by their records if this fails, and they must not look unsubmitted.
  await context.quietly(
    ledger.change(new Map(made.map(({ charge, noted }) => [charge.id, noted]))),
  );
  try {
    await ledger.checkNotStopped();
    const costs: Budget[] = [];
    for (const { charge, noted, rows, recount } of made) {
      const limit = limitBarring(rows);
      if (limit !== undefined) throw neverStarts(limit);
      const counted = rows[0] && chargeFor(recount(rows));
      const isDearer = counted && exceeds(counted, charge);
      if (isDearer) await ledger.reserve([{ ...charge, ...noted, ...counted }], budget);
      costs.push(isDearer ? counted : charge);
    }
    return costs;
  } catch (cause) {
    const { kind, summary, nextStep } = toHpcError(cause);
    const ids = made.map(({ noted }) => noted.jobId);
    await cancelJobs(context, cluster, ids);
    throw new HpcError(kind, `Slurm took ${nameJobs(ids)}, which had to be cancelled. ${summary}`, {
      nextStep,
    });
  }
}
