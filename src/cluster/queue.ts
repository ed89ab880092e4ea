import { hasKind, HpcError } from '../base/errors';
import type { RemoteCommand } from '../remote/command';
import type { Account } from '../slurm/account';
import { clusterOption, idOn, slurmClusterOf, type SlurmCluster } from '../slurm/clusterIds';
import type { Job } from '../slurm/job';
import { readClusterNames, readIdentity } from '../slurm/setup';
import { isPartlyHeld, separateTasks, squeue } from '../slurm/squeue';
import { namesIn, type Choices, type Run } from './clusterChoices';
import type { Answer } from './sharedReading';

const PAUSE_AFTER_FAILURE_MS = 2 * 60_000;

/**
 * The user's jobs on the login's Slurm cluster, and on the others that they have sent jobs to.
 * Asking all that a site has would load controllers that this user never uses.
 */
export class Queue {
  private readonly followed = new Set<SlurmCluster>();
  private readonly failedAt = new Map<SlurmCluster, number>();
  private firstName: string | undefined;
  private starting: Promise<unknown> | undefined;

  /** `recentJobs` gives the ids of the jobs that were submitted lately, by any window. */
  constructor(
    private readonly run: Run,
    private readonly choices: () => Promise<Choices>,
    private readonly recentJobs: () => Promise<readonly string[]>,
  ) {}

  get clusters(): SlurmCluster[] {
    return this.followed.size > 0 ? [...this.followed] : [undefined];
  }

  /** A name that sbatch takes or prints, as our ids have it. With none, it is the login's own. */
  async named(name: string | undefined): Promise<SlurmCluster> {
    const { movedTo, ownName } = await this.choices();
    if (name === undefined || name.toLowerCase() === ownName) return movedTo;
    return name.toLowerCase() === (await this.first()) ? undefined : name.toLowerCase();
  }

  /** What sends a job to the cluster of this one, whichever the login's variables name. */
  async optionFor(id: string, { loginOptions }: Account): Promise<string[]> {
    const cluster = slurmClusterOf(id);
    const { movedTo, ownName, namesakes } = await this.choices();
    if (cluster === movedTo)
      return loginOptions?.clusters ? clusterOption(ownName ?? (await this.first())) : [];
    if (namesakes.includes(cluster)) {
      const summary = `Job ${id} ran on another Slurm cluster than the one that your login now submits to.`;
      throw new HpcError('unsupported', summary, {
        nextStep:
          'Set SLURM_CONF in your profile as it was then, and connect again. Or submit its script as a new job.',
      });
    }
    return clusterOption(cluster ?? (await this.first()));
  }

  /** The id of a job that sbatch has queued on a cluster, whose queue is read from now on. */
  async follow(plain: string, name: string | undefined): Promise<string> {
    const cluster = await this.named(name);
    this.followed.add(cluster);
    // It has just answered.
    if (plain) this.failedAt.delete(cluster);
    return idOn(cluster, plain);
  }

  /** For a value of --clusters. */
  async followAll(names?: string): Promise<void> {
    for (const name of namesIn(names)) await this.follow('', name);
  }

  /** What `read` asks first, ready to travel with another request. */
  async firstQuestion({ user }: Account): Promise<RemoteCommand<Promise<Job[]>>> {
    const { movedTo, route } = await this.choices();
    const command = squeue(user, movedTo);
    return { ...command, ...route(command) };
  }

  /** `last` is the reading before, which may be another window's. */
  async read(
    { user, loginOptions }: Account,
    last: readonly Job[],
    firstAnswer?: Job[],
  ): Promise<Omit<Answer<Job>, 'at'>> {
    const { movedTo, recent } = await this.choices();
    for (const cluster of [movedTo, ...recent]) this.followed.add(cluster);
    await (this.starting ??= this.recentJobs().then((ids) => this.add(ids)));
    await this.followAll(loginOptions?.clusters);
    this.add(last.map(({ id }) => id));
    const others = this.clusters.filter((cluster) => cluster !== movedTo);
    const [own, ...answers] = await Promise.all([
      this.readOn(movedTo, user, firstAnswer),
      ...others.map((cluster) => this.readOther(cluster, user)),
    ]);
    const silent = others.filter((_, index) => !answers[index]);
    const value = own.concat(...answers.map((jobs, index) => jobs ?? staleOn(others[index], last)));
    if (silent.length === 0) return { value };
    const named = silent.map(async (cluster) => ({
      cluster,
      name: cluster ?? (await this.first()),
    }));
    return { value, silent: await Promise.all(named) };
  }

  /** Looks on all the other clusters, and follows the one that has the job. */
  async search(user: string, isIt: (job: Job) => boolean): Promise<Job | undefined> {
    const own = await this.named(undefined);
    for (const listed of await this.run(readClusterNames())) {
      const cluster = await this.named(listed);
      if (cluster === own) continue;
      const job = (await this.readOther(cluster, user))?.find(isIt);
      if (!job) continue;
      this.followed.add(cluster);
      return job;
    }
    return undefined;
  }

  private async first(): Promise<string> {
    return (
      (await this.choices()).first ?? (this.firstName ??= (await this.run(readIdentity())).name)
    );
  }

  /** One that is down or gone must neither hide nor slow the rest. */
  private async readOther(cluster: SlurmCluster, user: string): Promise<Job[] | undefined> {
    if (Date.now() - (this.failedAt.get(cluster) ?? 0) <= PAUSE_AFTER_FAILURE_MS) return undefined;
    try {
      return await this.readOn(cluster, user);
    } catch (error) {
      if (!hasKind(error, 'command-failed', 'timeout')) throw error;
      this.failedAt.set(cluster, Date.now());
      return undefined;
    }
  }

  private add(ids: readonly string[]): void {
    for (const id of ids) this.followed.add(slurmClusterOf(id));
  }

  private async readOn(cluster: SlurmCluster, user: string, answer?: Job[]): Promise<Job[]> {
    const jobs = answer ?? (await this.run(squeue(user, cluster)));
    const mixed = jobs.filter(isPartlyHeld);
    if (mixed.length === 0) return jobs;
    const parts = await this.run(separateTasks(mixed, cluster));
    return jobs.flatMap((job) => parts.get(job) ?? job);
  }
}

/** One cluster's jobs, as they were last seen. */
export function staleOn(cluster: SlurmCluster, jobs: readonly Job[]): Job[] {
  return jobs.flatMap((job) =>
    slurmClusterOf(job.id) === cluster ? { ...job, isStale: true } : [],
  );
}

/** Why a reading can't tell that a job has ended, or with no id, that it has all the jobs. */
export function silenceIn(reading: Answer<Job> | undefined, id?: string): HpcError | undefined {
  const names = (reading?.silent ?? [])
    .filter(({ cluster }) => id === undefined || cluster === slurmClusterOf(id))
    .map(({ name }) => name);
  if (names.length === 0) return undefined;
  const summary = `No answer from Slurm on ${names.join(', ')}, so jobs there may be stale or missing.`;
  return new HpcError('command-failed', summary, {
    nextStep: 'Running jobs are not affected. We ask again every two minutes.',
  });
}
