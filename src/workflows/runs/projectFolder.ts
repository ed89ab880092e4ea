import { oneAtATime } from '../../base/async';
import type { Cluster } from '../../cluster/cluster';
import type { Job } from '../../slurm/job';
import { realPaths } from '../../storage/files/look';
import type { Progress } from '../progress';
import { Mirror } from '../project/mirror';
import type { Workbench } from '../workbench';
import { ActivityStore, newsAmong, withNews, type Activity } from './activity';
import { JobsIn } from './jobsIn';
import { gatherEvidence } from './sightings';
import { surveyOf, type Scope, type Survey } from './survey';

/** An older reading of the queue may lack a job that was submitted while a question stood open. */
const FRESH_MS = 3000;
const ACCOUNTED_SECONDS = 7 * 24 * 3600;

export interface Surveyed {
  readonly survey: Survey;
  readonly activity: Activity;
}

/** A project's folder on the cluster and the jobs in it, for the length of one turn. */
export class ProjectFolder {
  private readonly inTurn = oneAtATime();

  private constructor(
    private readonly workbench: Workbench,
    readonly mirror: Mirror,
    /** With its links resolved. */
    readonly realPath: string,
    readonly jobsIn: JobsIn,
    readonly activity: ActivityStore,
    private readonly firstReading: Promise<void>,
    private readonly signal?: AbortSignal,
  ) {}

  /** Call it within `projects.inTurn`. The ledger is saved afterwards, however the work ends. */
  static async use<T>(
    workbench: Workbench,
    cluster: Cluster,
    { uri, folder, signal }: Progress & { readonly uri: string; readonly folder: string },
    work: (project: ProjectFolder) => Promise<T>,
  ): Promise<T> {
    const firstReading = cluster.jobs.tryRefresh();
    const [ledger, records, [realPath = folder]] = await Promise.all([
      workbench.projects.ledgerOf(cluster, uri, folder),
      // A damaged file must not stop every job, and the queue alone tells who uses the folder.
      workbench.jobRecords.of(cluster).catch(() => []),
      cluster.run(realPaths([folder]), signal),
    ]);
    const project = new ProjectFolder(
      workbench,
      new Mirror(cluster, folder, ledger, signal),
      realPath,
      new JobsIn([folder, realPath], records),
      new ActivityStore(workbench.storageFolder, cluster, folder),
      firstReading,
      signal,
    );
    try {
      return await work(project);
    } finally {
      await workbench.quietly(ledger.save());
    }
  }

  get path(): string {
    return this.mirror.folder;
  }

  /** The queue as of this turn, and the finished jobs that we know of. */
  async jobs(): Promise<readonly Job[]> {
    const history = this.workbench.history.of(this.mirror.cluster);
    await this.firstReading;
    await history.update();
    return history.jobs;
  }

  /** Undefined if its code may change. Otherwise the jobs that need it, as far as they are known. */
  async users(options?: { withShells: boolean }): Promise<Job[] | undefined> {
    const { cluster } = this.mirror;
    await this.firstReading;
    const { last, error } = cluster.jobs.reading;
    if (error) throw error;
    const queue =
      last && Date.now() - last.at < FRESH_MS ? last.value : await cluster.jobs.refresh();
    const users = await this.jobsIn.users(queue, options);
    const isAwaited = (await this.workbench.submitter.attempts.all()).some(
      ({ host, origin }) =>
        host === cluster.config.host && origin && this.jobsIn.isNeededBy(origin),
    );
    return users.length > 0 || isAwaited ? users : undefined;
  }

  /**
   * Looks at what lies beside the code, and notes what the jobs that have ended wrote, before
   * another can write over it. `isThorough` sees every entry, and the jobs that only accounting knows.
   */
  survey(scope: Omit<Scope, 'since'>, isThorough: boolean): Promise<Surveyed> {
    return this.inTurn(() => this.surveyNow(scope, isThorough));
  }

  private async surveyNow(scope: Omit<Scope, 'since'>, isThorough: boolean): Promise<Surveyed> {
    const { cluster } = this.mirror;
    const [jobs, { spans }, evidence] = await Promise.all([
      this.jobs(),
      this.activity.read(),
      gatherEvidence(cluster, isThorough ? { seconds: ACCOUNTED_SECONDS } : undefined, this.signal),
    ]);
    const news = newsAmong(await this.jobsIn.sightings(jobs, evidence), spans);
    const ended = news.find(({ to }) => to !== undefined);
    const since = isThorough ? 0 : ended?.from;
    const survey = await cluster.run(await surveyOf(this.path, { ...scope, since }), this.signal);
    return {
      survey,
      activity: await this.activity.update((known) => withNews(known, news, survey)),
    };
  }
}
