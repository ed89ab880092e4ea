// Whose the changes in a stage's data are. No file system tells, so it goes by when they were made,
// and by what the runs' code names. What that leaves open is a doubt, which never passes in silence.
import { posix } from 'node:path';
import { largest } from '../../../base/lists';
import type { Change, Changes } from './changes';
import type { Names } from './names';

export interface Worker extends Pick<Names, 'mentions'> {
  readonly name: string;
  readonly wasAtWork: (time: number) => boolean;
}

export interface OtherRun extends Worker {
  /** Whether other runs need it, so that it may well fetch data. */
  readonly isStage: boolean;
}

export interface KeptStage extends Worker {
  /** Of its run's first launch, and of this one. */
  readonly firstPlacedAt: number;
  readonly placedAt: number;
  readonly beganAt: number;
  readonly endedAt: number;
  /** Whether runs reach an input itself, and no copy. */
  readonly isShared: (input: string) => boolean;
  /** The suspects of the launch before it. What changes during both is their doing. */
  readonly habits: readonly string[];
  readonly keptUntil: number;
}

export interface Verdict {
  readonly change?: string;
  readonly doubt?: string;
  /** Whether a longer look could end that doubt. */
  readonly isCut: boolean;
  readonly suspects: readonly string[];
  readonly lastChangeAt: number;
}

export function judge(
  { changes, cut }: Changes,
  stage: KeptStage,
  others: readonly OtherRun[],
): Verdict {
  const around = (some: readonly Change[]): Set<string> =>
    new Set(some.map(({ path }) => posix.dirname(path)));
  const sentTo = around(
    changes.filter(({ kind, time }) => kind === 'sent' && time > stage.placedAt),
  );
  const isOwnWork = ownWorkAmong(changes, around(changes), stage);
  const suspects = new Set<string>();
  const doubts: string[] = [];
  let change: string | undefined;

  // A file says more than the folder around it.
  for (const one of changes.toSorted((a, b) => b.path.length - a.path.length)) {
    const { input, path, kind, time } = one;
    // The code is compared by its content.
    if (kind === 'sent' || (kind === 'folder' && sentTo.has(path))) continue;
    const doubt = (when: string): void => {
      if (time > stage.keptUntil) doubts.push(`${path} has changed on the cluster while ${when}`);
    };
    if (time <= stage.beganAt) {
      if (!stage.isShared(input) && time > stage.placedAt) doubt(`${stage.name} waited`);
    } else if (time <= stage.endedAt && stage.wasAtWork(time)) {
      if (isOwnWork(one)) continue;
      const place = path.split('/', input.split('/').length + 1).join('/');
      suspects.add(place);
      if (!stage.habits.includes(place)) doubt(`${stage.name} ran`);
    } else if (kind !== 'listed') {
      const atWork = others.filter(({ wasAtWork }) => wasAtWork(time));
      if (!atWork[0]) change ??= `${input} has changed on the cluster`;
      else if (!atWork.some((run) => isWorkOf(run, one, stage))) doubt(`${atWork[0].name} ran`);
    }
  }
  const unread = cut.find((input) => depthNamed(stage, input) > 0);
  return {
    change,
    doubt: doubts[0] ?? (unread && `${unread} has too many files to check them all in time`),
    isCut: !doubts[0] && unread !== undefined,
    suspects: [...suspects],
    lastChangeAt: largest(changes, ({ time }) => time),
  };
}

/** For changes made while the stage ran. */
function ownWorkAmong(
  changes: readonly Change[],
  withChanges: ReadonlySet<string>,
  stage: KeptStage,
): (change: Change) => boolean {
  const usersFolders = new Set(
    changes
      .filter((one) => isFolder(one) && (one.bornAt === 0 || isUsers(one, stage)))
      .map(({ path }) => path),
  );
  return (change) => {
    const { input, path, modifiedAt } = change;
    if (!stage.isShared(input)) return false;
    if (depthNamed(stage, input) === 0) return true;
    if (usersFolders.has(path)) return withChanges.has(path);
    if (isUsers(change, stage)) return false;
    if (!usersFolders.has(posix.dirname(path))) return true;
    // An upload usually keeps the file's time.
    return stage.mentions(posix.basename(path)) && modifiedAt + 1000 > stage.beganAt;
  };
}

/** It is if the stage has no use for the folder, or if the run made it and names it more closely. */
function isWorkOf(run: OtherRun, change: Change, stage: KeptStage): boolean {
  const { input, path, kind, modifiedAt } = change;
  if (!stage.isShared(input)) return false;
  if (depthNamed(stage, input) === 0) return true;
  const isMade = kind !== 'gone' && (run.isStage || run.wasAtWork(modifiedAt));
  return isMade && !isUsers(change, stage) && depthNamed(run, path) > depthNamed(stage, path);
}

/** What was there before the run's first launch is not of its making. */
function isUsers({ bornAt }: Change, { firstPlacedAt }: KeptStage): boolean {
  return bornAt > 0 && bornAt + 1000 <= firstPlacedAt;
}

function isFolder({ kind }: Change): boolean {
  return kind === 'folder' || kind === 'listed';
}

/** How far along a path the last name is that a run's code has. A bare number tells nothing. */
function depthNamed({ mentions }: Worker, path: string): number {
  return path.split('/').findLastIndex((name) => /\D/.test(name) && mentions(name)) + 1;
}
