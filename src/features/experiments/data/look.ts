// Looking at the data of a stage's last launch, to learn whether that launch may still stand for it.
import { groupBy } from '../../../base/lists';
import { remembering } from '../../../base/memo';
import type { Cluster } from '../../../cluster/cluster';
import type { HpcToml } from '../../../languages/hpcToml/schema';
import { GONE } from '../../../slurm/job';
import { during, type Range } from '../../runs/activity';
import type { RunContext } from '../../runs/context';
import { parentsOf } from '../../runs/project/version';
import { sharedOf } from '../../runs/shared';
import { readSources, textOf } from '../changedCode';
import { isOnItsWay, tasksOfLaunch, type Launch } from '../launches';
import { writeNotes, type Leftovers } from '../leftovers';
import { isNeededIn } from '../runsFile';
import { edgesOf, spansOf } from '../sharedWrites';
import { readChanges } from './changes';
import { namesIn, type Names } from './names';
import { judge, type OtherRun, type Verdict } from './verdict';

export interface Subject {
  readonly context: RunContext;
  readonly cluster: Cluster;
  readonly content: HpcToml;
  /** The project's, the newest first. */
  readonly launches: readonly Launch[];
  readonly last: Launch;
  readonly left: Leftovers;
  readonly signal?: AbortSignal;
}

export interface Findings extends Verdict {
  readonly hasShared: boolean;
  /** When the shared folders were written in, and whether those are all the times. */
  readonly writes: readonly number[];
  readonly hasAllWrites: boolean;
  /** Spares the user the same question about the same changes, or about all of their like. */
  readonly noteKept: (isForGood: boolean) => Promise<void>;
}

export async function lookAtData(subject: Subject, seconds: number): Promise<Findings> {
  const { context, cluster, content, launches, last, left, signal } = subject;
  const { versions } = context.projects;
  const { jobs } = context.history.of(cluster);
  const { name, continues } = last.namedRun;
  const older = launches.filter((one) => one !== last && one.namedRun.name === name);
  const items = await versions.load(last.run.version);
  const shared = await sharedOf(versions, items);
  const names = await namesOf(subject, last);
  const all = new Set([...names.inputs, ...names.outside, ...shared]);
  const isInside = (path: string): boolean => [...parentsOf(path)].some((one) => all.has(one));
  const inputs = [...all].filter((path) => !isInside(path));

  // A task's earlier tries have written too.
  const spans = remembering((launch: Launch): Range[] =>
    launch.parts.flatMap((part) => spansOf(tasksOfLaunch({ ...launch, parts: [part] }, jobs))),
  );
  const tasks = tasksOfLaunch(last, jobs);
  // Slurm tells only of a job's last turn.
  const hasAllSpans = !continues && !tasks.some((task) => task.state === GONE || isOnItsWay(task));
  const times = {
    placedAt: last.run.placedAt,
    beganAt: left.beganAt,
    endedAt: tasks.some(isOnItsWay) ? Infinity : left.endedAt,
  };
  const look = {
    inputs,
    seconds,
    since: (older.at(-1) ?? last).run.placedAt,
    edges: [...Object.values(times), ...edgesOf(launches.flatMap(spans))],
    sent: [...items].flatMap(([path, { kind }]) => (kind === 'file' && isInside(path) ? path : [])),
    workers: launches.filter(
      (one) => one === last || spans(one).some(({ to = Infinity }) => to > left.beganAt),
    ),
  };
  const found = await cluster.run(readChanges(last, look), signal);

  const since = found.changes.flatMap(({ time }) => (time > left.beganAt ? time : []));
  const strangers = launches.filter((one) => one !== last);
  const idsOf = (some: readonly Launch[]): string[] => some.map(({ jobId }) => jobId);
  const ownIds = idsOf([last, ...older]);
  const others: OtherRun[] = [];
  for (const [other, some] of groupBy(strangers, ({ namedRun }) => namedRun.name)) {
    const busy = some.find((one) => since.some(during(spans(one))));
    if (!busy) continue;
    others.push({
      ...(await namesOf(subject, busy)),
      name: other,
      jobIds: idsOf(some),
      wasAtWork: during(some.flatMap(spans)),
      isStage: isNeededIn(content, other),
      isLater: ownIds.some((id) => busy.run.after?.includes(id)),
    });
  }
  const ownSpans = [
    ...[last, ...older].flatMap(spans),
    ...(hasAllSpans ? [] : [{ from: times.beganAt, to: times.endedAt }]),
  ];
  const hasShared = (input: string): boolean =>
    shared.some((one) => [one, ...parentsOf(one)].includes(input));
  const stage = {
    ...times,
    ...names,
    name,
    jobIds: [last.jobId],
    wasEverAtWork: during(ownSpans),
    wasAnyAtWork: during([...ownSpans, ...launches.flatMap(spans)]),
    wasAtWork: hasAllSpans && tasks[1] ? during(spans(last)) : () => true,
    isShared: (input: string) => hasShared(input) || names.outside.includes(input),
    habits: left.habits,
    doubted: left.doubted,
    keptUntil: left.keptUntil,
  };
  const verdict = judge(found, stage, others);
  const { doubted } = verdict;
  if (doubted.at(-1) !== left.doubted.at(-1))
    await cluster.run(writeNotes(last, { ...left, doubted }), signal);
  return {
    ...verdict,
    hasShared: shared.length > 0,
    writes: found.changes.flatMap(({ input, time }) => (hasShared(input) ? time : [])),
    hasAllWrites: !found.cut.some(hasShared),
    noteKept(isForGood) {
      const habits = [...left.habits, ...(isForGood ? verdict.suspects : [])];
      return cluster.run(
        writeNotes(last, { keptUntil: verdict.lastChangeAt, habits, doubted }),
        signal,
      );
    },
  };
}

async function namesOf({ context, content }: Subject, { run, namedRun }: Launch): Promise<Names> {
  const { versions } = context.projects;
  const before = await versions.load(run.version);
  const text = textOf(namedRun);
  return namesIn(text, await readSources(versions, { before, text, content }), before);
}
