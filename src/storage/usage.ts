export type UsageState = 'ok' | 'near' | 'over' | 'unknown';

export interface Usage {
  readonly path: string;
  /** Whose figures these are. A file system's count every user's files. */
  readonly scope: 'filesystem';
  readonly usedBytes: number | null;
  readonly limitBytes: number | null;
  readonly usedFiles: number | null;
  readonly limitFiles: number | null;
  readonly state: UsageState;
}

const NEAR = 0.9;

/** From the fractions of each limit that are in use. */
export function usageState(fractions: readonly number[]): UsageState {
  if (fractions.length === 0) return 'unknown';
  const fullest = Math.max(...fractions);
  if (fullest >= 1) return 'over';
  return fullest >= NEAR ? 'near' : 'ok';
}
