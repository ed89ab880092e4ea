import type { Readable, Writable } from 'node:stream';
import type { HpcError } from '../base/errors';

/** One command's byte streams on the cluster. */
export interface Channel {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** The exit status, or undefined if there was none. Never rejects. */
  readonly closed: Promise<number | undefined>;
  close(): void;
}

/** A way to reach a cluster. */
export interface Transport {
  /** Has the user's shell on the cluster run `commandLine`. */
  open(commandLine: string): Promise<Channel>;
  /** Why a channel closed before its command started. */
  explain(stderr: string): HpcError;
}
