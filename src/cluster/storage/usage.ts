export type UsageState = 'ok' | 'near' | 'over' | 'unknown';

/** Whose files are counted. A file system's figures count every user's. */
export type Scope = 'user' | 'group' | 'project' | 'directory' | 'filesystem';

/** One quota's figures. Several may apply to one path. */
export interface Usage {
  readonly path: string;
  /** Where `path` leads, if there is a symbolic link in it. */
  readonly realPath?: string;
  /** The area's name. The home folder has none. */
  readonly name?: string;
  readonly purgeDays?: number;
  readonly purgeNote?: string;
  readonly scope: Scope;
  /** The group, project, fileset or pool that the quota belongs to. */
  readonly owner?: string;
  readonly usedBytes: number | null;
  readonly limitBytes: number | null;
  readonly usedFiles: number | null;
  readonly limitFiles: number | null;
  /** The time left over a soft limit, or `expired`. */
  readonly spaceGrace?: string;
  readonly filesGrace?: string;
  readonly state: UsageState;
  /** Why figures are missing or in doubt. */
  readonly note?: string;
  /** What a quota command printed that we could not read. */
  readonly output?: string;
}

/** Space in bytes, or a number of files. A limit of zero is no limit. */
export interface Figure {
  readonly used: number | null;
  readonly soft?: number | null;
  readonly hard?: number | null;
  readonly grace?: string;
}

/** What a reader makes of one row of its command's output. */
export interface Quota {
  readonly owner?: string;
  readonly space: Figure;
  readonly files: Figure;
  /** Why the usage may be higher than it says. */
  readonly doubt?: string;
}

export const EXPIRED = 'expired';
export const NEAR = 0.9;

/** From the fractions of each limit that are in use. */
export function usageState(fractions: readonly number[]): UsageState {
  if (fractions.length === 0) return 'unknown';
  const fullest = Math.max(...fractions);
  if (fullest >= 1) return 'over';
  return fullest >= NEAR ? 'near' : 'ok';
}

export function toUsage(path: string, scope: Scope, { owner, space, files, doubt }: Quota): Usage {
  const figures = {
    usedBytes: space.used,
    limitBytes: limitOf(space),
    usedFiles: files.used,
    limitFiles: limitOf(files),
  };
  const state = usageState([fullness(figures)]);
  const isUnsure = doubt !== undefined || (space.used === null && files.used === null);
  return {
    path,
    scope,
    ...(owner && { owner }),
    ...figures,
    ...(space.grace && { spaceGrace: space.grace }),
    ...(files.grace && { filesGrace: files.grace }),
    state: state === 'ok' && isUnsure ? 'unknown' : state,
    ...(doubt && { note: doubt }),
  };
}

export function unknownUsage(path: string, note: string, output?: string): Usage {
  const nothing = { used: null };
  const usage = toUsage(path, 'user', { space: nothing, files: nothing, doubt: note });
  return { ...usage, ...(output && { output }) };
}

type Figures = Pick<Usage, 'usedBytes' | 'limitBytes' | 'usedFiles' | 'limitFiles'>;

/** The fraction in use of whichever limit is nearer. Zero with no limit. */
export function fullness({ usedBytes, limitBytes, usedFiles, limitFiles }: Figures): number {
  return Math.max(fraction(usedBytes, limitBytes) ?? 0, fraction(usedFiles, limitFiles) ?? 0);
}

export function fraction(used: number | null, limit: number | null): number | undefined {
  return used === null || limit === null ? undefined : used / limit;
}

export function hasLimit({ limitBytes, limitFiles }: Usage): boolean {
  return limitBytes !== null || limitFiles !== null;
}

function limitOf({ soft, hard }: Figure): number | null {
  return [soft, hard].find(Boolean) ?? null;
}
