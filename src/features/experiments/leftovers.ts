// What a launch has left on the cluster, and what earlier looks at its data have settled.
import { posix } from 'node:path';
import { largest } from '../../base/lists';
import { forEffect, script, type RemoteCommand } from '../../remote/command';
import { records } from '../../remote/rawText';
import { OWN_FOLDERS } from '../runs/project/paths';
import { withRecords } from '../runs/project/remote';
import type { Habit } from './data/verdict';
import type { Launch, Task } from './launches';
import leftoversScript from './leftovers.sh';

/** Its times are by the clock of the cluster's files. */
export interface Leftovers {
  /** The last exit status of each job, by its plain id. */
  readonly statuses: ReadonlyMap<string, string>;
  /** A result that is gone. */
  readonly lost?: string;
  /** Infinite if none of its tasks has. */
  readonly beganAt: number;
  readonly endedAt: number;
  /** The user has kept it in spite of the changes until then. */
  readonly keptUntil: number;
  /** And in spite of these for good. */
  readonly habits: readonly Habit[];
  /** What changed while a launch of its run was at work, and did not look like that launch's doing. */
  readonly doubted: readonly string[];
}

function notesOf({ run, namedRun }: Launch): string {
  return posix.join(run.projectFolder, OWN_FOLDERS, `.stage-${namedRun.name}`);
}

export function readLeftovers(launch: Launch, tasks: readonly Task[]): RemoteCommand<Leftovers> {
  const folders = [...new Set(tasks.map(({ folder }) => folder))];
  return {
    ...withRecords(script('leftovers', leftoversScript, [notesOf(launch)]), folders),
    parse({ stdout }) {
      const lines = records(stdout).map((line) => line.split(' '));
      const all = (kind: string): string[][] =>
        lines.filter(([first]) => first === kind).map((words) => words.slice(1));
      const times = (kind: string): number[] => all(kind).map(([time]) => 1000 * Number(time));
      return {
        statuses: new Map(all('outcome').map(([id = '', status = '']) => [id, status])),
        lost: all('lost')[0]?.join(' '),
        beganAt: Math.min(...times('began')),
        endedAt: Math.max(launch.run.placedAt, ...times('ended')),
        keptUntil: largest(all('kept'), ([id, time]) => (id === launch.jobId ? Number(time) : 0)),
        habits: all('habit').map(([run = '', ...place]) => ({ run, place: place.join(' ') })),
        doubted: all('doubted').map((path) => path.join(' ')),
      };
    },
  };
}

/** In place of those that the run had. */
export function writeNotes(
  launch: Launch,
  { keptUntil, habits, doubted }: Pick<Leftovers, 'keptUntil' | 'habits' | 'doubted'>,
): RemoteCommand<void> {
  const notes = [
    `kept ${launch.jobId} ${keptUntil}`,
    ...habits.map(({ run, place }) => `habit ${run} ${place}`),
    ...doubted.map((path) => `doubted ${path}`),
  ];
  const source = 'cat >"$1.$$" && mv -f -- "$1.$$" "$1"';
  return forEffect(withRecords(script('note-stage', source, [notesOf(launch)]), notes), {
    summary: `Can't write in ${launch.run.projectFolder} on the cluster.`,
    nextStep: 'Check that it is yours, and that your quota has room.',
  });
}
