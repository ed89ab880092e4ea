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
  /** Spares the user the same question about the same changes. */
  readonly noteKept: () => Promise<void>;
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
    firstPlacedAt: (older.at(-1) ?? last).run.placedAt,
    placedAt: last.run.placedAt,
    beganAt: left.beganAt,
    endedAt: tasks.some(isOnItsWay) ? Infinity : left.endedAt,
  };
  const look = {
    inputs,
    seconds,
    since: times.firstPlacedAt,
    edges: [...Object.values(times), ...edgesOf(launches.flatMap(spans))],
    sent: [...items].flatMap(([path, { kind }]) => (kind === 'file' && isInside(path) ? path : [])),
  };
  const found = await cluster.run(readChanges(last, look), signal);

  const since = found.changes.flatMap(({ time }) => (time > left.beganAt ? time : []));
  const strangers = launches.filter((one) => one !== last);
  const others: OtherRun[] = [];
  for (const [other, some] of groupBy(strangers, ({ namedRun }) => namedRun.name)) {
    const busy = some.find((one) => since.some(during(spans(one))));
    if (!busy) continue;
    const { mentions } = await namesOf(subject, busy);
    const wasAtWork = during(some.flatMap(spans));
    others.push({ name: other, mentions, wasAtWork, isStage: isNeededIn(content, other) });
  }
  const earlier = left.suspects.filter(({ jobId }) => jobId === older[0]?.jobId);
  const hasShared = (input: string): boolean =>
    shared.some((one) => [one, ...parentsOf(one)].includes(input));
  const stage = {
    ...times,
    name,
    mentions: names.mentions,
    wasAtWork: hasAllSpans && tasks[1] ? during(spans(last)) : () => true,
    isShared: (input: string) => hasShared(input) || names.outside.includes(input),
    habits: earlier.map(({ path }) => path),
    keptUntil: left.keptUntil,
  };
  const verdict = judge(found, stage, others);

  const suspects = [...earlier, ...verdict.suspects.map((path) => ({ jobId: last.jobId, path }))];
  const note = (keptUntil: number): Promise<void> =>
    cluster.run(writeNotes(last, { keptUntil, suspects }), signal);
  if (verdict.suspects[0]) await note(left.keptUntil);
  return {
    ...verdict,
    hasShared: shared.length > 0,
    writes: found.changes.flatMap(({ input, time }) => (hasShared(input) ? time : [])),
    hasAllWrites: !found.cut.some(hasShared),
    noteKept: () => note(verdict.lastChangeAt),
  };
}

async function namesOf({ context, content }: Subject, { run, namedRun }: Launch): Promise<Names> {
  const { versions } = context.projects;
  const before = await versions.load(run.version);
  const text = textOf(namedRun);
  return namesIn(text, await readSources(versions, { before, text, content }), before);
}
