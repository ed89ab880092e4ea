import { eachInSlices } from '../../../base/slices';
import { formatBytes } from '../../../base/units';
import type { FileRange, Missing, Wanted } from '../../../remote/readRange';
import { Terminal } from './terminal';

export const PART_BYTES = 2 * 1024 * 1024;
/** It is cut back in one step and seldom, as each cut moves the text under the reader. */
const MAX_BYTES = 2 * PART_BYTES;
/** Read twice, to notice a file that was replaced by a longer one. */
const OVERLAP_BYTES = 64;
/** A first line that is longer than this is shown from its middle. */
const MAX_CUT_LINE_BYTES = 4096;
const PIECE_BYTES = 32 * 1024;

export type Part = 'start' | 'earlier' | 'later' | 'end';
export type ReadRange = (wanted: Wanted) => Promise<FileRange | Missing>;

/** The stretch of a growing file that is in memory. */
export class Excerpt {
  modifiedAt = 0;
  /** False while the user looks at an earlier part. */
  isAtEnd = true;
  private bytes: Buffer = Buffer.alloc(0);
  private start = 0;
  private size = 0;
  private wasReplaced = false;
  private terminal = new Terminal();
  private body = '';

  constructor(private readonly path: string) {}

  get hasEarlier(): boolean {
    return this.start > 0;
  }

  get text(): string {
    const { start, path } = this;
    return [
      this.wasReplaced && '[The file was truncated or replaced. This is what it holds now.]\n',
      start > 0 && `[The first ${formatBytes(start)} of ${path} are not shown.]\n`,
      this.body,
      !this.isAtEnd && `\n[The last ${formatBytes(this.size - this.end)} are not shown.]\n`,
    ]
      .filter(Boolean)
      .join('');
  }

  /** Fetches what has been written since the last time. */
  async follow(read: ReadRange): Promise<Missing | undefined> {
    if (!this.isAtEnd) return undefined;
    const overlap = this.bytes.subarray(-OVERLAP_BYTES);
    const from = this.end - overlap.length;
    const range = await read({ from, maxBytes: PART_BYTES, mode: 'latest' });
    if (typeof range === 'string') return range;
    if (range.start === from && range.content.subarray(0, overlap.length).equals(overlap)) {
      await this.append(range, range.content.subarray(overlap.length));
    } else {
      // With a later start, it has only grown faster than we read.
      this.wasReplaced ||= range.start <= from;
      if (range.start === from && from > 0) return this.show('end', read);
      await this.replace(range);
    }
    // Also if it was truncated while it was read, and gave less than its size.
    this.isAtEnd = true;
    return undefined;
  }

  async show(part: Part, read: ReadRange): Promise<Missing | undefined> {
    const from = {
      start: 0,
      earlier: Math.max(0, this.start - PART_BYTES),
      later: this.end,
      end: 0,
    };
    const range = await read({
      from: from[part],
      maxBytes: part === 'earlier' ? this.start - from.earlier : PART_BYTES,
      mode: part === 'end' ? 'latest' : 'exact',
    });
    if (typeof range === 'string') return range;
    if (part === 'start' || part === 'end') await this.replace(range);
    else if (range.size < this.end) return this.show('end', read);
    else if (part === 'later') await this.append(range, range.content);
    else {
      const bytes = Buffer.concat([range.content, this.bytes]);
      const wasAtEnd = this.isAtEnd && bytes.length <= MAX_BYTES;
      await this.replace({ ...range, content: bytes.subarray(0, MAX_BYTES) });
      this.isAtEnd ||= wasAtEnd;
    }
    return undefined;
  }

  private get end(): number {
    return this.start + this.bytes.length;
  }

  private async append(range: FileRange, more: Buffer): Promise<void> {
    const content = more.length > 0 ? Buffer.concat([this.bytes, more]) : this.bytes;
    if (content.length > MAX_BYTES + PART_BYTES) {
      const start = this.start + content.length - PART_BYTES;
      return this.replace({ ...range, start, content: Buffer.from(content.subarray(-PART_BYTES)) });
    }
    await this.render(more);
    this.hold({ ...range, start: this.start, content });
  }

  private async replace(range: FileRange): Promise<void> {
    const { content, start } = range;
    const cut = start > 0 ? content.subarray(0, MAX_CUT_LINE_BYTES).indexOf('\n') + 1 : 0;
    this.terminal = new Terminal();
    if (content.length === cut) this.body = '';
    await this.render(content.subarray(cut));
    this.hold(range);
  }

  private async render(bytes: Buffer): Promise<void> {
    if (bytes.length === 0) return;
    const pieces = Array.from({ length: Math.ceil(bytes.length / PIECE_BYTES) }, (_, index) =>
      bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES),
    );
    await eachInSlices(pieces, (piece) => this.terminal.write(piece));
    this.body = this.terminal.text;
  }

  private hold({ content, start, size, modifiedAt }: FileRange): void {
    this.bytes = content;
    this.start = start;
    this.size = size;
    this.modifiedAt = modifiedAt;
    this.isAtEnd = this.end >= size;
  }
}
