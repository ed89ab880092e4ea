import * as path from 'node:path';
import * as v from 'valibot';
import { groupBy } from '../../base/lists';
import { Store } from '../../base/store';
import type { Cluster } from '../../cluster/cluster';
import { forEffect, script } from '../../remote/command';
import { isLive, type Job } from '../../slurm/job';
import type { JobRecords } from '../jobs/records';
import type { Attempts } from '../submit/attempts';
import { ownFoldersUsedBy } from './jobsIn';
import { ownScript } from './ownScript';
import type { Projects } from './project/projects';
import { SLOW_TIMEOUT_MS } from './project/remote';
import { isInteractive } from './sightings';

/** A folder for a shell or an attached window has no job of its own to tell that it is in use. */
const INTERACTIVE_MS = 24 * 3600_000;
const LOOKS_EVERY_MS = 10 * 60_000;

const entry = v.object({
  host: v.string(),
  project: v.string(),
  folder: v.string(),
  madeAt: v.number(),
  /** Set for one of a shell or an attached window, which the next with this version can use too. */
  interactiveVersion: v.optional(v.string()),
});

type Entry = v.InferOutput<typeof entry>;

/** The own folders that still have their code, which goes once no job needs it. Results stay. */
export class OwnFolders {
  private readonly store: Store<Entry>;
  private readonly lookedAt = new WeakMap<Cluster, number>();

  constructor(
    storageFolder: string,
    private readonly projects: Projects,
    private readonly records: JobRecords,
    private readonly attempts: Attempts,
  ) {
    this.store = new Store(path.join(storageFolder, 'own-folders.json'), entry);
  }

  /** Call it before the folder is filled, so that one that is left half made is pruned too. */
  async add({ config }: Cluster, made: Omit<Entry, 'host' | 'madeAt'>): Promise<void> {
    const { host } = config;
    await this.store.update((entries) => [
      ...entries.filter((old) => old.host !== host || old.folder !== made.folder),
      { ...made, host, madeAt: Date.now() },
    ]);
  }

  async hasCode({ config }: Cluster, folder: string): Promise<boolean> {
    return (await this.store.read()).some(
      (one) => one.host === config.host && one.folder === folder,
    );
  }

  async interactive(
    { config }: Cluster,
    project: string,
    version: string,
  ): Promise<string | undefined> {
    return (await this.store.read()).find(
      (one) =>
        one.host === config.host && one.project === project && one.interactiveVersion === version,
    )?.folder;
  }

  /** Prunes the folders that no live job uses. */
  async prune(cluster: Cluster): Promise<void> {
    // One whose submit has failed is newer than the last reading of the queue.
    const readAt = cluster.jobs.reading.last?.at ?? 0;
    const isNewer = ({ host, madeAt }: Entry): boolean =>
      host === cluster.config.host && madeAt >= readAt;
    if ((await this.store.read()).some(isNewer)) await cluster.jobs.refresh();
    await this.pruneUnless(cluster, isLive);
  }

  /** With no submit that needs the room, it waits until Slurm can no longer requeue the job. */
  async pruneForgotten(cluster: Cluster): Promise<void> {
    const last = this.lookedAt.get(cluster) ?? 0;
    if (Date.now() - last < LOOKS_EVERY_MS) return;
    this.lookedAt.set(cluster, Date.now());
    await this.pruneUnless(cluster, () => true);
  }

  private async pruneUnless(cluster: Cluster, counts: (job: Job) => boolean): Promise<void> {
    for (const project of groupBy(await this.spent(cluster, counts), (one) => one.project).keys()) {
      await this.projects.inTurn(cluster, project, async () => {
        // A rerun may have gone back to one while we waited.
        const spent = (await this.spent(cluster, counts)).filter((one) => one.project === project);
        const folders = spent.map(({ folder }) => folder);
        if (folders.length === 0) return;
        const request = {
          ...script('own', ownScript, ['prune', ...folders]),
          timeoutMs: SLOW_TIMEOUT_MS,
        };
        const summary = `Can't clear away the finished jobs' code in ${project}.`;
        await cluster.run(forEffect(request, { summary, nextStep: 'It is tried again later.' }));
        await this.store.update((entries) =>
          entries.filter(
            (old) => old.host !== cluster.config.host || !folders.includes(old.folder),
          ),
        );
      });
    }
  }

  private async spent(cluster: Cluster, counts: (job: Job) => boolean): Promise<Entry[]> {
    const entries = (await this.store.read()).filter(({ host }) => host === cluster.config.host);
    if (entries.length === 0) return [];
    // In this order, since an attempt ends only once its job has a record.
    const open = (await this.attempts.all()).flatMap(({ origin }) => [
      origin?.folder,
      origin?.run?.spareFolder,
    ]);
    const records = await this.records.of(cluster);
    const { last, error } = cluster.jobs.reading;
    if (!last || error || last.silent) return [];
    const jobs = last.value.filter(counts);
    const used = await ownFoldersUsedBy(jobs, records);
    const hasShell = jobs.some((job) => isLive(job) && isInteractive(job));
    const submitted = new Map(
      records.map(({ origin, submittedAt }) => [
        origin?.run?.spareFolder ?? origin?.folder,
        submittedAt,
      ]),
    );
    return entries.filter(
      ({ folder, madeAt, ...made }) =>
        // An older reading of the queue can't have its job.
        last.at > Math.max(madeAt, submitted.get(folder) ?? 0) &&
        !used.has(path.posix.basename(folder)) &&
        !open.includes(folder) &&
        !(made.interactiveVersion && (hasShell || Date.now() - madeAt < INTERACTIVE_MS)),
    );
  }
}
