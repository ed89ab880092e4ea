import { concatenate } from './items';

export interface Member {
  readonly name: string;
  readonly content: Buffer;
  readonly mode?: number;
  readonly mtime?: Date;
}

/** As `tar` reads it. */
export async function archiveOf(members: Iterable<Member>): Promise<Buffer> {
  const pack = (await import('tar-stream')).default.pack();
  for (const { name, mode, mtime, content } of members) pack.entry({ name, mode, mtime }, content);
  pack.finalize();
  return concatenate(pack as AsyncIterable<Buffer>);
}
