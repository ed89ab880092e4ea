import { ahead, oneAtATime } from '../../base/async';
import { cancelled } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { realPaths } from '../../remote/files/look';
import type { Job } from '../../slurm/job';
import type { Progress } from '../shared/dialogs';
import {
  ActivityStore,
  during,
  findHandMade,
  newsAmong,
  withAsked,
  withNews,
  type Activity,
  type Span,
} from './activity';
import type { RunContext } from './context';
import { JobsIn } from './jobsIn';
import { askAccounting, guessFromLogs, unexplainedMinutes } from './pastJobs';
import { Mirror } from './project/mirror';
import { gatherEvidence, type Evidence } from './sightings';
import { probeOf, surveyOf, type Entry, type Scope, type Survey } from './survey';
import { forgetGone, noteWrites, packWrites, unpackWrites, type Writes } from './writes';

/** An older reading of the queue may lack a job that was submitted while a question stood open. */
const FRESH_MS = 3000;

export interface Surveyed {
  readonly survey: Survey;
  readonly activity: Activity;
  /** Empty if the survey was not thorough, and no job had ended. */
  readonly writes: Writes;
  /** Whether accounting could not say which jobs ran when some of the entries were written. */
  readonly lacksAccounting: boolean;
}

/** A project's folder on the cluster and the jobs in it, for the length of one turn. */
export class ProjectFolder {
  private readonly inTurn = oneAtATime();

  private constructor(
    private readonly context: RunContext,
    readonly mirror: Mirror,
    /** With its links resolved. */
    readonly realPath: string,
    readonly jobsIn: JobsIn,
    readonly activity: ActivityStore,
    /** Gives that reading's time. */
    private readonly firstReading: Promise<number | undefined>,
    private readonly firstEvidence: Promise<Evidence>,
    private readonly signal?: AbortSignal,
  ) {}

  /** Call it within `projects.inTurn`. The ledger is saved afterwards, however the work ends. */
  static use<T>(
    context: RunContext,
    cluster: Cluster,
    place: Progress & { readonly uri: string; readonly folder: string },
    work: (project: ProjectFolder) => Promise<T>,
  ): Promise<T> {
    return ProjectFolder.open(context, cluster, place, (_, opening) => opening.then(work));
  }

  /** The same for work that can start with the mirror alone, and so shares the first round trip. */
  static async open<T>(
    context: RunContext,
    cluster: Cluster,
    { uri, folder, signal }: Progress & { readonly uri: string; readonly folder: string },
    work: (mirror: Mirror, opening: Promise<ProjectFolder>) => Promise<T>,
  ): Promise<T> {
    const firstReading = cluster.jobs.tryRefresh().then(() => cluster.jobs.reading.last?.at);
    const firstEvidence = ahead(gatherEvidence(cluster, folder, [], signal));
    const facts = ahead(
      Promise.all([
        // A damaged file must not stop every job, and the queue alone tells who uses the folder.
        context.jobRecords.of(cluster).catch(() => []),
        cluster.run(realPaths([folder]), signal),
      ]),
    );
    const ledger = await context.projects.ledgerOf(cluster, uri, folder);
    const mirror = new Mirror(cluster, folder, ledger, signal);
    const opening = facts.then(
      ([records, [realPath = folder]]) =>
        new ProjectFolder(
          context,
          mirror,
          realPath,
          new JobsIn([folder, realPath], records),
          new ActivityStore(context.storageFolder, cluster, folder),
          firstReading,
          firstEvidence,
          signal,
        ),
    );
    try {
      return await work(mirror, ahead(opening));
    } catch (error) {
      // The laptop's own work ends with the signal's reason.
      throw signal?.aborted && error === signal.reason ? cancelled() : error;
    } finally {
      await context.quietly(ledger.save());
    }
  }

  get path(): string {
    return this.mirror.folder;
  }

  /** The queue as of this turn, and the finished jobs that we know of. */
  async jobs(): Promise<readonly Job[]> {
    const history = this.context.history.of(this.mirror.cluster);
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
    const isAwaited = (await this.context.submitter.attempts.all()).some(
      ({ host, origin }) =>
        host === cluster.config.host && origin && this.jobsIn.isNeededBy(origin),
    );
    return users.length > 0 || isAwaited ? users : undefined;
  }

  /**
   * Looks at what lies beside the code, and notes what the jobs that have ended wrote, before
   * another can write over it. `isThorough` sees every entry, and the jobs that we never saw.
   */
  survey(scope: Omit<Scope, 'since'>, isThorough: boolean): Promise<Surveyed> {
    return this.inTurn(() => this.surveyNow(scope, isThorough));
  }

  /** A later reading of the queue may have jobs whose starts the first look lacks. */
  private async evidence(): Promise<Evidence> {
    const { cluster } = this.mirror;
    if ((await this.firstReading) === cluster.jobs.reading.last?.at) return this.firstEvidence;
    return gatherEvidence(cluster, this.path, [], this.signal);
  }

  private async surveyNow(scope: Omit<Scope, 'since'>, isThorough: boolean): Promise<Surveyed> {
    const {
      mirror: { cluster },
      jobsIn,
      signal,
    } = this;
    const [jobs, known, evidence] = await Promise.all([
      this.jobs(),
      this.activity.read(),
      this.evidence(),
    ]);
    const news = newsAmong(await jobsIn.sightings(jobs, evidence), known.spans);
    const ended = news.filter(({ to }) => to !== undefined);
    const since = isThorough ? 0 : ended[0]?.from;
    const survey = await cluster.run(await surveyOf(this.path, { ...scope, since }), signal);
    const writes = await unpackWrites(since === undefined ? undefined : known.writes);
    let spans = withNews(known.spans, news, survey.at);
    let { asked } = known;
    let lacksAccounting = false;
    const doubts: Span[] = [];

    if (isThorough) {
      const explained = [...spans.filter(({ isGuess }) => !isGuess), ...(asked ?? [])];
      const minutes = await unexplainedMinutes(survey, explained);
      const { accounted, unasked, ...answers } = await askAccounting(
        cluster,
        minutes,
        survey.at,
        signal,
      );
      asked = withAsked(known, answers.asked);
      lacksAccounting = answers.isRefused === true;
      const past = accounted[0] ? await jobsIn.sightings(jobs, { ...evidence, accounted }) : [];
      spans = withNews(spans, newsAmong(past, spans), survey.at);
      const isOurs = (id: string): boolean => jobsIn.holds(jobsIn.recordOf(id)?.workDir ?? '');
      spans = withNews(spans, await guessFromLogs(survey, spans, writes, isOurs), survey.at);
      // Until a later survey has asked about these times.
      if (unasked && spans[0]) doubts.push({ jobId: '', ...unasked, isGuess: true });
    }

    if (since !== undefined) {
      await forgetGone(writes, survey, isThorough);
      await noteWrites(writes, spans, survey);
      const full = fullOfResults(survey, spans, withNews([], ended, survey.at));
      if (full[0])
        await noteWrites(writes, spans, await cluster.run(probeOf(this.path, full), signal));
    }
    const changes = {
      spans,
      asked,
      handMade: findHandMade(known, spans, survey),
      writes: since === undefined ? known.writes : await packWrites(writes),
    };
    const activity = await this.activity.update((now) => ({ ...now, ...changes }));
    return {
      survey,
      writes,
      lacksAccounting,
      activity: { ...activity, spans: [...spans, ...doubts] },
    };
  }
}

/** The folders beside the code that were cut short, in which these jobs wrote. A data set is not one. */
function fullOfResults(
  { entries, listed }: Survey,
  spans: readonly Span[],
  ended: readonly Span[],
): string[] {
  const [isResult, isNew] = [during(spans), during(ended)];
  const allIn = (entry: Entry): Entry[] => [entry, ...entry.children.flatMap(allIn)];
  return [...(ended[0] ? listed : [])]
    .flatMap((path) => entries.get(path)?.children ?? [])
    .filter((entry) => entry.isCut && !listed.has(entry.path))
    .filter((entry) => {
      const changes = allIn(entry).map(({ times }) => times[1]);
      return changes.some(isNew) && 2 * changes.filter(isResult).length > changes.length;
    })
    .map(({ path }) => path);
}
