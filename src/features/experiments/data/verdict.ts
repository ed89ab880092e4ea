// Whose the changes in a stage's data are. We know those that were made through us, and what a run's
// Python has opened for writing. The rest goes by when it was made, and by what the runs' code names.
// What that leaves open is a doubt, which never passes in silence.
import { posix } from 'node:path';
import { largest } from '../../../base/lists';
import { parentsOf } from '../../runs/project/version';
import type { Change, Changes } from './changes';
import type { Names } from './names';

const MAX_DOUBTED = 2000;

export interface Worker extends Pick<Names, 'mentions' | 'writes'> {
  readonly name: string;
  /** Of its launches. */
  readonly jobIds: readonly string[];
  readonly wasAtWork: (time: number) => boolean;
}

export interface OtherRun extends Worker {
  /** Whether other runs need it, so that it may well fetch data. */
  readonly isStage: boolean;
  /** Whether it comes after the stage, so that what it makes is no input of that. */
  readonly isLater: boolean;
}

/** A place that changes while a run is at work. Any number in it is written as `#`. */
export interface Habit {
  readonly run: string;
  readonly place: string;
}

export interface KeptStage extends Worker {
  readonly placedAt: number;
  readonly beganAt: number;
  readonly endedAt: number;
  /** For any launch of its run, and of any run. */
  readonly wasEverAtWork: (time: number) => boolean;
  readonly wasAnyAtWork: (time: number) => boolean;
  /** Whether runs reach an input itself, and no copy. */
  readonly isShared: (input: string) => boolean;
  /** Those that the user has accepted for good. */
  readonly habits: readonly Habit[];
  /** What was in doubt after an earlier launch, and so is not of its making for being born then. */
  readonly doubted: readonly string[];
  readonly keptUntil: number;
}

export interface Verdict {
  readonly change?: string;
  readonly doubt?: string;
  /** Whether a longer look could end that doubt. */
  readonly isCut: boolean;
  readonly suspects: readonly Habit[];
  readonly doubted: readonly string[];
  readonly lastChangeAt: number;
}

export function judge(
  { cut, journalFrom, ...found }: Changes,
  stage: KeptStage,
  others: readonly OtherRun[],
): Verdict {
  const doubted = new Set(stage.doubted);
  const changes = found.changes.map((one) => (doubted.has(one.path) ? { ...one, bornAt: 1 } : one));
  const sentTo = around(
    changes.filter(({ kind, time }) => kind === 'sent' && time > stage.placedAt),
  );
  const own = { name: stage.name, hasDone: ownWorkAmong(changes, stage) };
  const strangers = others.map((run) => ({ ...run, hasDone: workAmong(changes, run, stage) }));
  const habits = new Set(stage.habits.map(({ run, place }) => `${run} ${place}`));
  const suspects = new Map<string, Habit>();
  const doubts: string[] = [];
  let change: string | undefined;

  function doubt({ path, time }: Change, when: string): void {
    if (time > stage.keptUntil) doubts.push(`${path} has changed on the cluster while ${when}`);
  }
  function blame(one: Change, first: typeof own, atWork = [first]): void {
    if (stage.isShared(one.input) && depthNamed(stage, one.input) === 0) return;
    const place = one.path.replace(/\d+/g, '#');
    const isTheirs = atWork.some((run) => habits.has(`${run.name} ${place}`) || run.hasDone(one));
    if (isTheirs && one.time > journalFrom) return;
    if (!isTheirs && first === own && !isFolder(one)) doubted.add(one.path);
    if (!isTheirs && one.time > stage.keptUntil)
      for (const { name } of atWork) suspects.set(`${name} ${place}`, { run: name, place });
    doubt(one, `${first.name} ran`);
  }

  // A file says more than the folder around it.
  for (const one of changes.toSorted((a, b) => b.path.length - a.path.length)) {
    const { input, path, kind, time } = one;
    // The code is compared by its content.
    if (kind === 'sent' || (kind === 'folder' && sentTo.has(path))) continue;
    if (time <= stage.beganAt) {
      if (!stage.isShared(input) && time > stage.placedAt) doubt(one, `${stage.name} waited`);
    } else if (kind === 'ours') {
      change ??= `${input} has changed on the cluster`;
    } else if (time <= stage.endedAt && stage.wasAtWork(time)) {
      blame(one, own);
    } else if (kind !== 'listed') {
      const atWork = strangers.filter(({ wasAtWork }) => wasAtWork(time));
      if (atWork[0]) blame(one, atWork[0], atWork);
      else change ??= `${input} has changed on the cluster`;
    }
  }
  const unread = cut.find((input) => depthNamed(stage, input) > 0);
  return {
    change,
    doubt: doubts[0] ?? (unread && `${unread} has too many files to check them all in time`),
    isCut: !doubts[0] && unread !== undefined,
    suspects: [...suspects.values()],
    doubted: [...doubted].slice(-MAX_DOUBTED),
    lastChangeAt: largest(changes, ({ time }) => time),
  };
}

type Test = (change: Change) => boolean;

/** For changes made while the stage ran. */
function ownWorkAmong(changes: readonly Change[], stage: KeptStage): Test {
  const maker = { ...stage, wasAtWork: stage.wasEverAtWork };
  const isInItsPlace = placesAmong(changes, maker, stage);
  const withChanges = around(changes);
  return (change) => {
    if (!stage.isShared(change.input)) return false;
    if (change.kind === 'gone') return isMadeBy(maker, change);
    // What has changed in it is judged by itself.
    if (isFolder(change) && withChanges.has(change.path) && !isMadeBy(maker, change)) return true;
    return isWrittenBy(stage, change) || isInItsPlace(change);
  };
}

/** Another run's work makes the stage stale too, unless it is something new that the stage doesn't read. */
function workAmong(changes: readonly Change[], run: OtherRun, stage: KeptStage): Test {
  const isInItsPlace = placesAmong(changes, run, stage);
  const written = foldersWrittenBy(run, changes);
  return (change) => {
    const { input, path, kind, modifiedAt } = change;
    if (!stage.isShared(input) || kind === 'gone' || !isMadeBy(run, change)) return false;
    const isSeen = isWrittenBy(run, change) || written.has(path);
    if (isSeen && run.isLater && depthNamed(stage, posix.basename(path)) === 0) return true;
    return (
      (isSeen || (isInItsPlace(change) && (run.isStage || run.wasAtWork(modifiedAt)))) &&
      depthNamed(run, path) > depthNamed(stage, path)
    );
  };
}

/** A run's own places are those that came to be while it was at work, under a name that its code has. */
function placesAmong(changes: readonly Change[], run: Worker, stage: KeptStage): Test {
  const pathsOf = (test: Test): Set<string> =>
    new Set(changes.filter(test).map(({ path }) => path));
  const withUsersFiles = around(
    changes.filter(({ kind, bornAt }) => kind !== 'gone' && bornAt && !stage.wasAnyAtWork(bornAt)),
  );
  const folders = pathsOf(isFolder);
  const listed = pathsOf(({ kind }) => kind === 'listed');
  const made = pathsOf((one) => isFolder(one) && isMadeBy(run, one));
  const isOwn = (folder: string): boolean => made.has(folder) && !withUsersFiles.has(folder);
  const written = foldersWrittenBy(run, changes);
  const withChanges = around(changes);
  return (change) => {
    const { input, path, modifiedAt } = change;
    if (!isMadeBy(run, change)) return false;
    let top = path;
    while (isOwn(posix.dirname(top))) top = posix.dirname(top);
    const isNamed = run.mentions(posix.basename(top));
    if (isOwn(top)) return isNamed || top === input || written.has(top) || run.writes(top);
    if (folders.has(path)) return isFolder(change) && withChanges.has(path);
    // Only a listing tells a new file from one that was replaced. A copy usually keeps its time.
    const isNew = isNamed && (listed.has(posix.dirname(path)) || path === input);
    return (isNew || run.writes(path)) && modifiedAt + 1000 > stage.beganAt;
  };
}

/** Where nothing tells of its birth, a file may be, and a folder is taken for the user's. */
function isMadeBy({ wasAtWork }: Worker, change: Change): boolean {
  return change.bornAt === 0 ? change.kind === 'file' : wasAtWork(change.bornAt);
}

function isWrittenBy({ jobIds }: Worker, { writers }: Change): boolean {
  return writers.some((id) => jobIds.includes(id));
}

function foldersWrittenBy(run: Worker, changes: readonly Change[]): Set<string> {
  return new Set(changes.flatMap((one) => (isWrittenBy(run, one) ? [...parentsOf(one.path)] : [])));
}

function around(changes: readonly Change[]): Set<string> {
  return new Set(changes.map(({ path }) => posix.dirname(path)));
}

function isFolder({ kind }: Change): boolean {
  return kind === 'folder' || kind === 'listed';
}

/** How far along a path the last name is that a run's code has. A bare number tells nothing. */
function depthNamed({ mentions }: Worker, path: string): number {
  return path.split('/').findLastIndex((name) => /\D/.test(name) && mentions(name)) + 1;
}
