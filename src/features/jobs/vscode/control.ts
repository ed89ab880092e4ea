// The commands that change jobs.
import { counted } from '../../../base/text';
import { describeMinutes, formatLimit, limitMinutes } from '../../../languages/sbatch/quantities';
import type { Change } from '../../../slurm/changeJobs';
import { isLive, isOver, type Job } from '../../../slurm/job';
import type { Row } from '../../shared/row';
import { askText, choose } from '../../shared/vscode/ask';
import type { Command, Services } from '../../shared/vscode/command';
import { notify } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { withStatusProgress } from '../../shared/vscode/progress';
import { canChange, controlJobs } from '../control';
import { cancelJobs } from '../operations';
import { allTargets, chooseTargets, confirmFor, onEachCluster, type Target } from './targets';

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

const isCancellable = (job: Job): boolean => !isOver(job);

async function confirmAndCancel(services: Services, targets: readonly Target[]): Promise<void> {
  if (targets.length === 0) return;
  await confirmFor('Cancel', targets);
  const work = onEachCluster(services, targets, (cluster, ids) =>
    cancelJobs(services.workbench, cluster, ids),
  );
  await withStatusProgress('Cancelling', work);
}

export async function cancel(services: Services, row?: Row, selection?: Row[]): Promise<void> {
  const request = { title: 'Cancel Jobs', fits: isCancellable };
  const targets = await chooseTargets(services.workbench, request, row, selection);
  await confirmAndCancel(
    services,
    targets.filter(({ rows }) => rows.some(isCancellable)),
  );
}

/** Only the jobs that the confirmation names, so that one submitted meanwhile is spared. */
export async function cancelAll(services: Services): Promise<void> {
  const cluster = await pickCluster(services.workbench);
  await confirmAndCancel(services, await allTargets(services.workbench, cluster, isCancellable));
}

function changing(
  kind: Change['kind'],
  title: string,
  ask: (targets: readonly Target[]) => Change | Promise<Change>,
): Command['interact'] {
  return async (services: Services, row?: Row, selection?: Row[]) => {
    const request = { title, fits: (job: Job) => canChange(job, kind) };
    const targets = await chooseTargets(services.workbench, request, row, selection);
    const change = await ask(targets);
    const work = onEachCluster(services, targets, (cluster, ids) =>
      controlJobs(services.workbench, cluster, ids, change),
    );
    const isDone = await withStatusProgress(title, work);
    // The other changes show in the view.
    const jobs = counted(targets.length, 'job');
    if (isDone && change.kind === 'signal')
      notify('Information', `Sent ${change.signal} to ${jobs}.`);
    if (isDone && change.kind === 'time') {
      notify('Information', `Set the time limit of ${jobs} to ${describeMinutes(change.minutes)}.`);
    }
  };
}

export const hold = changing('hold', 'Hold Jobs', () => ({ kind: 'hold' }));

export const release = changing('release', 'Release Jobs', () => ({ kind: 'release' }));

export const requeue = changing('requeue', 'Requeue Jobs', async (targets) => {
  const note =
    "A requeued job starts again from the beginning, and may overwrite its log. An array's completed tasks are left alone.";
  await confirmFor('Requeue', targets, note);
  return { kind: 'requeue' };
});

export const signal = changing('signal', 'Signal Jobs', async () => {
  const signals = Object.entries(SIGNALS).map(([label, description]) => ({
    label,
    description,
    value: label,
  }));
  const name = await choose('Signal Jobs', 'Which signal?', signals);
  return { kind: 'signal', signal: name, to: await choose(`Send ${name}`, 'To what?', RECEIVERS) };
});

export const setTimeLimit = changing('time', 'Change Time Limit', async (targets) => {
  // One that was waiting at the last reading may be running by now.
  const live = targets.flatMap(({ rows }) => rows.filter(isLive));
  const seconds = targets[0]?.rows[0]?.secondsLimit;
  const question = {
    title: 'Change Time Limit',
    prompt: 'The new limit in all: minutes, H:MM:SS or D-HH:MM:SS',
    value: seconds === undefined ? '' : formatLimit(Math.ceil(seconds / 60)),
  };
  const answer = await askText(question, (text) =>
    limitMinutes(text) === undefined ? 'Type a time such as 90, 2:30:00 or 1-12.' : undefined,
  );
  const minutes = limitMinutes(answer) ?? Infinity;
  // "2:00" is two minutes, and a running job's limit can't be raised again.
  if (live.some(({ secondsLimit = Infinity }) => minutes * 60 < secondsLimit)) {
    const isPast = live.some(({ secondsUsed }) => (secondsUsed ?? 0) >= minutes * 60);
    const effect = isPast
      ? 'A job that has run longer ends now.'
      : "Once a job runs, you can't raise it.";
    await confirmFor('Shorten', targets, `The new limit is ${describeMinutes(minutes)}. ${effect}`);
  }
  return { kind: 'time', minutes };
});
