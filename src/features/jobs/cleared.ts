// The finished jobs that the user has taken off the Jobs view. Nothing else forgets them.
import { Emitter } from '../../base/emitter';
import { familiesOf, familyId, type Family } from '../../slurm/arrays';
import { isLive, type Job } from '../../slurm/job';
import { remembered, type Memory } from '../shared/remembered';
import { lastSubmitTime } from './history/phases';

/** Twice what the history keeps. */
const KEPT = 2000;

/** A job's id, and when it was submitted. That tells it from a requeue, or a later job of that id. */
type Mark = [string, number];

export class ClearedJobs {
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  /** The view sorts a list once, and knows it by its identity. */
  private readonly lists = new WeakMap<readonly Job[], { marks: Mark[]; shown: readonly Job[] }>();

  constructor(private readonly memory: Memory) {}

  /** Those of a host's jobs that have not been cleared. */
  shown(host: string, jobs: readonly Job[]): readonly Job[] {
    const marks = this.marksOf(host).get();
    if (!marks) return jobs;
    const known = this.lists.get(jobs);
    if (known?.marks === marks) return known.shown;
    const hidden = new Set(
      marks.flatMap(([id, time]) => {
        const family = familiesOf(jobs).get(id);
        return family && !family.some(isLive) && lastSubmitTime(family) <= time ? family : [];
      }),
    );
    const shown = hidden.size > 0 ? jobs.filter((job) => !hidden.has(job)) : jobs;
    this.lists.set(jobs, { marks, shown });
    return shown;
  }

  /** Passes over a job, or an array, that has not ended. */
  async clear(host: string, families: Iterable<Family>): Promise<void> {
    const added = new Map<string, number>();
    for (const family of families)
      if (!family.some(isLive)) added.set(familyId(family[0].id), lastSubmitTime(family));
    const others = (this.marksOf(host).get() ?? []).filter(([id]) => !added.has(id));
    await this.marksOf(host).set([...others.slice(-KEPT), ...[...added].reverse()]);
    this.changes.fire();
  }

  async restore(host: string): Promise<void> {
    await this.marksOf(host).set(undefined);
    this.changes.fire();
  }

  private marksOf(host: string): ReturnType<typeof remembered<'jobs.cleared '>> {
    return remembered(this.memory, 'jobs.cleared ', host);
  }
}
