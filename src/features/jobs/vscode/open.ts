// The commands that show something about a job.
import * as vscode from 'vscode';
import { counted } from '../../../base/text';
import type { Job } from '../../../slurm/job';
import type { Choice } from '../../shared/dialogs';
import type { Row } from '../../shared/row';
import { choose } from '../../shared/vscode/ask';
import type { Command, Services } from '../../shared/vscode/command';
import { answered, confirm, showingErrors } from '../../shared/vscode/messages';
import { withProgress, withStatusProgress } from '../../shared/vscode/progress';
import { describeJob } from '../describe';
import type { Part } from '../logs/excerpt';
import { hasLog, type Stream } from '../logs/jobLog';
import { tasksOf } from '../tasks';
import { chooseTargets, isArray, MAX_PICKS, type Target, type TargetRequest } from './targets';

const MAX_TABS_UNASKED = 10;

const PARTS: readonly Choice<Part>[] = [
  { label: 'The start', value: 'start' },
  { label: 'Earlier', value: 'earlier' },
  { label: 'Later', value: 'later' },
  { label: 'The end, and follow it', value: 'end' },
];

/** A command that opens a tab for each selected job. */
function opening(
  request: TargetRequest,
  open: (services: Services, target: Target) => Promise<void>,
): Command['interact'] {
  return async (services: Services, row?: Row, selection?: Row[]) => {
    const targets = await chooseTargets(
      services.workbench,
      { ...request, isSingle: true },
      row,
      selection,
    );
    if (targets.length > MAX_TABS_UNASKED) {
      await answered(
        confirm(`Open ${counted(targets.length, 'tab')}?`, 'One for each job.', 'Open'),
      );
    }
    for (const target of targets) {
      await target.cluster.connect();
      await showingErrors(
        services,
        withStatusProgress(`Reading job ${target.id}`, open(services, target)),
      );
    }
  };
}

export function openLog(stream: Stream): Command['interact'] {
  const request = { title: 'Open Job Log', fits: (job: Job) => hasLog(job, stream) };
  return opening(request, async ({ logs }, target) =>
    logs.open(target.cluster, isArray(target) ? await pickTask(target) : target.id, stream),
  );
}

function pickTask({ id, rows }: Target): Promise<string> {
  const tasks = tasksOf(rows);
  const choices = tasks
    .slice(0, MAX_PICKS)
    .map((task) => ({ label: task.id, description: describeJob(task), value: task.id }));
  const rest = tasks.length > MAX_PICKS ? ' The Jobs view has those that are not here.' : '';
  return choose(`Open a Log of Array ${id}`, `Which task?${rest}`, choices);
}

export const openPage = opening({ title: 'Open Job Page' }, (services, { cluster, id }) =>
  services.openJobPage(cluster, id),
);

export const showScript = opening(
  { title: 'Show Job Script', fits: (job) => job.logPattern !== null },
  ({ jobBoard }, target) => jobBoard.documents.open(target.cluster, target, 'script'),
);

export const showDetails = opening({ title: 'Show Job Details' }, ({ jobBoard }, target) =>
  jobBoard.documents.open(target.cluster, target, 'details'),
);

export async function copyId({ workbench }: Services, row?: Row, selection?: Row[]): Promise<void> {
  const targets = await chooseTargets(workbench, { title: 'Copy Job ID' }, row, selection);
  await vscode.env.clipboard.writeText(targets.map(({ id }) => id).join(' '));
}

export function fetchLog({ logs }: Services, uri: vscode.Uri): Promise<void> {
  return withProgress('Fetching the log', ({ signal }) => logs.fetch(uri, signal));
}

export async function showLogPart(
  { logs }: Services,
  uri?: vscode.Uri,
  part?: unknown,
): Promise<void> {
  const log = uri ?? vscode.window.activeTextEditor?.document.uri;
  if (!log) return;
  // The editor's title passes an argument of its own.
  const chosen =
    PARTS.find(({ value }) => value === part)?.value ??
    (await choose('Show Part of the Log', 'Which part?', PARTS));
  await withStatusProgress('Reading the log', logs.show(log, chosen));
}
