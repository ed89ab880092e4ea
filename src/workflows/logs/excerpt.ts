import { formatBytes } from '../../base/units';
import type { FileRange, Missing, Wanted } from '../../ssh/readRange';
import { terminalText } from './terminalText';

export const PART_BYTES = 2 * 1024 * 1024;
/** It is cut back in one step and seldom, as each cut moves the text under the reader. */
const MAX_BYTES = 2 * PART_BYTES;
/** Read twice, to notice a file that was replaced by a longer one. */
const OVERLAP_BYTES = 64;
/** A first line that is longer than this is shown from its middle. */
const MAX_CUT_LINE_BYTES = 4096;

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
  private rendered: { bytes: Buffer; text: string } | undefined;

  constructor(private readonly path: string) {}

  get hasEarlier(): boolean {
    return this.start > 0;
  }

  get text(): string {
    const { bytes, start, path } = this;
    if (this.rendered?.bytes !== bytes) {
      const cut = start > 0 ? bytes.subarray(0, MAX_CUT_LINE_BYTES).indexOf('\n') + 1 : 0;
      this.rendered = { bytes, text: terminalText(bytes.subarray(cut)) };
    }
    return [
      this.wasReplaced && '[The file was truncated or replaced. This is what it holds now.]\n',
      start > 0 && `[The first ${formatBytes(start)} of ${path} are not shown.]\n`,
      this.rendered.text,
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
      this.append(range, range.content.subarray(overlap.length));
    } else {
      // With a later start, it has only grown faster than we read.
      this.wasReplaced ||= range.start <= from;
      if (range.start === from && from > 0) return this.show('end', read);
      this.replace(range);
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
    if (part === 'start' || part === 'end') this.replace(range);
    else if (range.size < this.end) return this.show('end', read);
    else if (part === 'later') this.append(range, range.content);
    else {
      const bytes = Buffer.concat([range.content, this.bytes]);
      const wasAtEnd = this.isAtEnd && bytes.length <= MAX_BYTES;
      this.replace({ ...range, content: bytes.subarray(0, MAX_BYTES) });
      this.isAtEnd ||= wasAtEnd;
    }
    return undefined;
  }

  private get end(): number {
    return this.start + this.bytes.length;
  }

  private append(range: FileRange, more: Buffer): void {
    const bytes = more.length > 0 ? Buffer.concat([this.bytes, more]) : this.bytes;
    const cut = bytes.length > MAX_BYTES + PART_BYTES ? bytes.length - PART_BYTES : 0;
    const content = cut > 0 ? Buffer.from(bytes.subarray(cut)) : bytes;
    this.replace({ ...range, start: this.start + cut, content });
  }

  private replace({ content, start, size, modifiedAt }: FileRange): void {
    this.bytes = content;
    this.start = start;
    this.size = size;
    this.modifiedAt = modifiedAt;
    this.isAtEnd = this.end >= size;
  }
}
