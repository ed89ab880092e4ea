import { createHash } from 'node:crypto';

/** Choices that follow from a seed. */
export class Dice {
  private rolls = 0;

  constructor(private readonly seed: string) {}

  /** From 0 to one less than `count`. */
  below(count: number): number {
    const digest = createHash('sha1').update(`${this.seed} ${this.rolls++}`).digest();
    return digest.readUInt32BE() % count;
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }

  /** One of the words in a text. */
  word(words: string): string {
    return this.pick(words.split(' '));
  }

  /** The text with one slip of the fingers. */
  mistype(text: string): string {
    const at = this.below(text.length);
    const [before, here, after] = [text.slice(0, at), text.charAt(at), text.slice(at + 1)];
    return this.pick([
      before + after,
      before + here + here + after,
      before + after.charAt(0) + here + after.slice(1),
      before + this.pick([...'aeinorst']) + after,
      text.charAt(0).toUpperCase() + text.slice(1),
      `${text}s`,
    ]);
  }
}
