// What the user is asked before an operation on jobs, and told after it.
import { cancelled } from '../../base/errors';
import { distinctBy, groupBy } from '../../base/lists';
import { counted, oneLine } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { describeMinutes, formatLimit, limitMinutes } from '../../languages/sbatch/quantities';
import { countTasks, familyId } from '../../slurm/arrays';
import type { Change } from '../../slurm/changeJobs';
import { isLive, isOver } from '../../slurm/job';
import { aboutReaders, findReaders } from '../experiments/sharedWrites';
import type { RunContext } from '../runs/context';
import { answered, KEEP, type Choice, type Dialogs } from '../shared/dialogs';
import { joinLines } from '../shared/row';
import type { JobContext } from './context';
import { furthestBack } from './history/accounted';
import type { Part } from './logs/excerpt';
import { cancelJobs, controlJobs, loadFinishedJobs } from './operations';
import { allTargets, checkSameJobs, type Subject, type Target } from './targets';

/** More would push a dialog's buttons off the screen. */
const MAX_NAMED_JOBS = 15;
const MAX_LISTED_IDS = 100;
const MAX_TABS_UNASKED = 10;

const SIGNALS = {
  USR1: 'Often asks a program to save a checkpoint',
  USR2: 'Means what your program says',
  TERM: 'Asks a program to end',
  INT: 'As Ctrl+C does',
  HUP: 'Often asks a program to read its settings again',
  STOP: 'Pauses a program. The job keeps its resources and its clock runs.',
  CONT: 'Lets a paused program go on',
};

const RECEIVERS = [
  { label: 'The script', detail: 'It must trap the signal, or it may end.', value: 'batch' },
  { label: 'Its steps', detail: 'The programs that srun started.', value: 'steps' },
  { label: 'Everything', detail: 'The script, what it started, and its steps.', value: 'full' },
] as const;

const PERIODS = [
  { label: 'The last day', value: 1 },
  { label: 'The last week', value: 7 },
  { label: 'The last 30 days', value: 30 },
];

const PARTS: readonly Choice<Part>[] = [
  { label: 'The start', value: 'start' },
  { label: 'Earlier', value: 'earlier' },
  { label: 'Later', value: 'later' },
  { label: 'The end, and follow it', value: 'end' },
];

const isCancellable = ({ rows }: Subject): boolean => !rows.every(isOver);

export async function cancel(
  context: JobContext,
  chosen: readonly Target[],
  dialogs: Dialogs,
): Promise<void> {
  const targets = chosen.filter(isCancellable);
  if (targets.length === 0) return;
  await confirmFor('Cancel', targets, dialogs);
  const work = onEachCluster(targets, (cluster, ids) => cancelJobs(context, cluster, ids));
  await dialogs.withStatusProgress('Cancelling', work);
}

/** Only the jobs that the confirmation names, so that one submitted meanwhile is spared. */
export async function cancelAll(
  context: JobContext,
  cluster: Cluster,
  dialogs: Dialogs,
): Promise<void> {
  await cancel(context, await allTargets(context, cluster, dialogs, isCancellable), dialogs);
}

function changing(
  title: string,
  ask: (
    targets: readonly Target[],
    dialogs: Dialogs,
    context: RunContext,
  ) => Change | Promise<Change>,
): (context: RunContext, targets: readonly Target[], dialogs: Dialogs) => Promise<void> {
  return async (context, targets, dialogs) => {
    const change = await ask(targets, dialogs, context);
    const work = onEachCluster(targets, (cluster, ids) =>
      controlJobs(context, cluster, ids, change),
    );
    await dialogs.withStatusProgress(title, work);
    // The other changes show in the view.
    const jobs = counted(targets.length, 'job');
    if (change.kind === 'signal')
      dialogs.notify('Information', `Sent ${change.signal} to ${jobs}.`);
    if (change.kind === 'time') {
      const limit = describeMinutes(change.minutes);
      dialogs.notify('Information', `Set the time limit of ${jobs} to ${limit}.`);
    }
  };
}

export const hold = changing('Hold Jobs', () => ({ kind: 'hold' }));

export const release = changing('Release Jobs', () => ({ kind: 'release' }));

export const requeue = changing('Requeue Jobs', async (targets, dialogs, context) => {
  const families = distinctBy(
    targets,
    ({ cluster, id }) => `${familyId(id)} ${cluster.config.name}`,
  );
  const looks = families.map(({ cluster, id }) => findReaders(context, cluster, id));
  const found = await dialogs.withStatusProgress('Looking at shared files', Promise.all(looks));
  const readers = [...new Set(found.flat())];
  const sharing = readers[0] && aboutReaders(readers);
  const note =
    "A requeued job starts again from the beginning, and may overwrite its log. An array's completed tasks are left alone.";
  await confirmFor('Requeue', targets, dialogs, joinLines(sharing, note));
  return { kind: 'requeue' };
});

export const signal = changing('Signal Jobs', async (_, { choose }) => {
  const signals = Object.entries(SIGNALS).map(([label, description]) => ({
    label,
    description,
    value: label,
  }));
  const name = await choose('Signal Jobs', 'Which signal?', signals);
  return { kind: 'signal', signal: name, to: await choose(`Send ${name}`, 'To what?', RECEIVERS) };
});

export const setTimeLimit = changing('Change Time Limit', async (targets, dialogs) => {
  // One that was waiting at the last reading may be running by now.
  const live = targets.flatMap(({ rows }) => rows.filter(isLive));
  const seconds = targets[0]?.rows[0]?.secondsLimit;
  const question = {
    title: 'Change Time Limit',
    prompt: 'The new total time: minutes, H:MM:SS or D-HH:MM:SS',
    value: seconds === undefined ? '' : formatLimit(Math.ceil(seconds / 60)),
  };
  const answer = await dialogs.askText(question, (text) =>
    limitMinutes(text) === undefined ? 'Type a time such as 90, 2:30:00 or 1-12.' : undefined,
  );
  const minutes = limitMinutes(answer) ?? Infinity;
  // "2:00" is two minutes, and a running job's limit can't be raised again.
  if (live.some(({ secondsLimit = Infinity }) => minutes * 60 < secondsLimit)) {
    const isPast = live.some(({ secondsUsed }) => (secondsUsed ?? 0) >= minutes * 60);
    const effect = isPast
      ? 'A job that has run longer ends now.'
      : "Once a job runs, you can't raise it.";
    await confirmFor(
      'Shorten',
      targets,
      dialogs,
      `The new limit is ${describeMinutes(minutes)}. ${effect}`,
    );
  }
  return { kind: 'time', minutes };
});

/** Opens a tab for each job, also after one that fails. */
export async function openEach(
  targets: readonly Target[],
  dialogs: Dialogs,
  open: (target: Target) => Promise<void>,
): Promise<void> {
  if (targets.length > MAX_TABS_UNASKED) {
    const question = `Open ${counted(targets.length, 'tab')}?`;
    await answered(dialogs.confirm(question, 'One for each job.', 'Open'));
  }
  const results: PromiseSettledResult<void>[] = [];
  for (const target of targets) {
    await target.cluster.connect();
    const opening = dialogs.withStatusProgress(`Reading job ${target.id}`, open(target));
    results.push(...(await Promise.allSettled([opening])));
  }
  throwFailures(results);
}

/** Asks unless `given` names one. */
export async function pickLogPart(given: unknown, dialogs: Dialogs): Promise<Part> {
  const part = PARTS.find(({ value }) => value === given)?.value;
  return part ?? dialogs.choose('Show Part of the Log', 'Which part?', PARTS);
}

export async function loadOlderJobs(
  context: JobContext,
  cluster: Cluster,
  dialogs: Dialogs,
): Promise<void> {
  const days = await dialogs.choose('Load Finished Jobs', 'How far back?', PERIODS);
  const reading = loadFinishedJobs(context, cluster, days);
  const hasAccounting = await dialogs.withStatusProgress("Reading Slurm's accounting", reading);
  const { name } = cluster.config;
  const daysRead = Math.floor(furthestBack(cluster) / 86_400);
  if (!hasAccounting) {
    dialogs.notify('Information', `${name} has no accounting. The jobs that were seen here stay.`);
  } else if (daysRead < days) {
    dialogs.notify(
      'Information',
      `${name} allows only short queries, so the list goes back ${counted(daysRead, 'day')}. For an older job, run sacct --jobs with its id.`,
    );
  }
}

/** Asks before something that can't be undone, and names what it would hit. */
async function confirmFor(
  verb: string,
  targets: readonly Target[],
  dialogs: Dialogs,
  note?: string,
): Promise<void> {
  const names = targets.slice(0, MAX_NAMED_JOBS).map(({ id, name, cluster, rows, isArray }) => {
    const tasks = isArray ? ` (array of ${counted(countTasks(rows), 'task')})` : '';
    return `${id} ${oneLine(name).slice(0, 80)} on ${cluster.config.name}${tasks}`;
  });
  const ids = targets.slice(MAX_NAMED_JOBS, MAX_LISTED_IDS).map(({ id }) => id);
  if (targets.length > MAX_LISTED_IDS) ids.push(`${targets.length - MAX_LISTED_IDS} more`);
  const detail = joinLines(
    ...names,
    ids.length > 0 && `and ${ids.join(', ')}`,
    note && `\n${note}`,
  );
  const [action, subject] =
    targets.length === 1
      ? [`${verb} Job`, 'this job']
      : [`${verb} Jobs`, counted(targets.length, 'job')];
  if ((await dialogs.confirm(`${verb} ${subject}?`, detail, action, KEEP)) !== action)
    throw cancelled();
}

/** One cluster's refusal neither stops nor hides another's. */
async function onEachCluster(
  targets: readonly Target[],
  work: (cluster: Cluster, ids: string[]) => Promise<void>,
): Promise<void> {
  const all = [...groupBy(targets, ({ cluster }) => cluster.config.name).values()].map(
    async (own) => {
      const [{ cluster }] = own;
      await checkSameJobs(cluster, own);
      await work(
        cluster,
        own.map(({ id }) => id),
      );
    },
  );
  throwFailures(await Promise.allSettled(all));
}

/** Several come as an AggregateError, of which the host shows each. */
function throwFailures(results: readonly PromiseSettledResult<void>[]): void {
  const errors = results.flatMap((result): unknown =>
    result.status === 'rejected' ? result.reason : [],
  );
  if (errors.length > 0) throw errors.length === 1 ? errors[0] : new AggregateError(errors);
}
