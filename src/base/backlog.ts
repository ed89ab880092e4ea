import { coalesce } from './async';

type Work = () => Promise<void>;

/** Writes that could not be made at their time, as on a full disk, and that must not be forgotten. */
export class Backlog {
  private readonly waiting = new Set<Work>();

  add(work: Work): void {
    this.waiting.add(work);
  }

  /** Tries them in order, and stops at one that fails again. */
  readonly catchUp = coalesce(async (): Promise<void> => {
    for (const work of this.waiting) {
      await work();
      this.waiting.delete(work);
    }
  });
}
