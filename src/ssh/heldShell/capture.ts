/** What a command has printed on one stream. */
export class Capture {
  length = 0;
  private readonly chunks: Buffer[] = [];

  constructor(private readonly buffer?: Buffer) {}

  add(chunk: Buffer): void {
    if (this.buffer) {
      this.length += chunk.copy(this.buffer, this.length);
    } else {
      // A channel may use the chunk's memory again.
      this.chunks.push(Buffer.from(chunk));
      this.length += chunk.length;
    }
  }

  toBuffer(): Buffer {
    return this.buffer?.subarray(0, this.length) ?? Buffer.concat(this.chunks);
  }
}
