// What the buttons of a launch's page do.
import * as vscode from 'vscode';
import { groupBy } from '../../../../base/lists';
import { counted } from '../../../../base/text';
import { clockTime } from '../../../../base/units';
import { cancel, openEach } from '../../../jobs/questions';
import type { Target } from '../../../jobs/targets';
import type { JobServices } from '../../../jobs/vscode/services';
import { pickDownloadFolder } from '../../../files/vscode/pickers';
import { POINTS } from '../../../runs/project/paths';
import { pickResults } from '../../../runs/questions';
import { planResults, whyNoResults } from '../../../runs/resultsPlan';
import { compareWithJob } from '../../../runs/vscode/compare';
import { runAgain } from '../../../runs/vscode/resubmit';
import { bring, localTwin } from '../../../runs/vscode/results';
import { joinDetails } from '../../../shared/row';
import { dialogs } from '../../../shared/vscode/dialogs';
import { statOf } from '../../../shared/vscode/documents';
import { notify } from '../../../shared/vscode/messages';
import { withLateProgress } from '../../../shared/vscode/progress';
import { childOf } from '../../../shared/vscode/uris';
import { isOnItsWay, launchesAmong, tasksOfLaunch, type Task } from '../../launches';
import { toCsv } from '../../results/csv';
import { idOfTasks, idsToRerun, listFilesOfPoints } from '../../results/points';
import { describeStandings, isSameRun } from '../../results/progress';
import type { LaunchAddress, Watched } from '../../results/watch';
import { hasBegun, hasEnded } from './content';
import { launchName, type Sheet, type SheetRow } from './sheet';

type RowAction = (services: JobServices, rows: readonly SheetRow[], sheet: Sheet) => Promise<void>;

function byLaunch(rows: readonly SheetRow[]): [Watched, Task[]][] {
  const groups = [...groupBy(rows, (row) => row.launchName).values()];
  return groups.map((some) => [some[0].watched, some.map(({ task }) => task)]);
}

function targetOf({ cluster, launch }: Watched, id: string, tasks: readonly Task[] = []): Target {
  const rows = tasks.flatMap(({ job }) => job ?? []);
  return { cluster, id, name: launch.namedRun.name, rows, isArray: tasks.length > 1 };
}

/** A folder for each launch and in it one for each point, so that nothing is written over. */
async function download(
  services: JobServices,
  watched: Watched,
  tasks: readonly Task[],
): Promise<void> {
  const { workbench } = services;
  const { cluster, launch } = watched;
  const { jobId, namedRun, run } = launch;
  await cluster.connect();
  const found = await withLateProgress(
    `Looking for the results of ${counted(tasks.length, 'point')}`,
    ({ signal }) => listFilesOfPoints(workbench, cluster, launch, tasks, signal),
  );
  if (found.files.length === 0) {
    notify('Information', whyNoResults(jobId, found));
    return;
  }
  const twin = await localTwin(workbench, cluster, run.projectFolder);
  const name = `${namedRun.name}-${cluster.config.name}-${jobId}`.replace(/[^\p{L}\d_.@-]/gu, '-');
  const way = twin ? `${POINTS}/${name}` : name;
  const files = (await pickResults(dialogs, jobId, found, way)).map((file) => ({
    ...file,
    name: (found.prefixes.get(file) ?? '') + file.name,
  }));
  const plan = await planResults(cluster, files);
  const closed = found.unreadable.map((path) => ({
    path,
    reason: "You don't have permission to open it.",
  }));
  const folder = childOf(twin ?? (await pickDownloadFolder()), way);
  await bring(services, cluster, jobId, { ...plan, skipped: [...plan.skipped, ...closed] }, folder);
}

export const ROW_ACTIONS: Readonly<Record<string, RowAction>> = {
  log: ({ logs }, rows) =>
    openEach(
      rows.map(({ watched, task }) => targetOf(watched, task.jobId)),
      dialogs,
      ({ cluster, id }) => logs.open(cluster, id),
    ),
  async rerun(services, rows) {
    const jobs = byLaunch(rows.filter(hasEnded)).flatMap(([{ cluster, launch }, tasks]) =>
      idsToRerun(launch, tasks).map((id) => ({ cluster, id })),
    );
    await runAgain(services, jobs, 'all');
  },
  async cancel({ workbench }, rows) {
    const live = rows.filter((row) => !hasEnded(row) && isOnItsWay(row.task));
    const targets = byLaunch(live).flatMap(([watched, tasks]) =>
      [...groupBy(tasks, ({ part }) => part.jobId)].map(([jobId, some]) =>
        targetOf(watched, idOfTasks(jobId, some), some),
      ),
    );
    await cancel(workbench, targets, dialogs);
  },
  async download(services, rows) {
    for (const [watched, tasks] of byLaunch(rows.filter(hasBegun)))
      await download(services, watched, tasks);
  },
  async export(_, rows, { columns, launches: [own] }) {
    if (!own) return;
    const { origin, namedRun, jobId } = own.launch;
    // What is in that folder is not taken for a change of the code.
    const project = vscode.Uri.parse(origin.folderUri);
    const folder = childOf(project, POINTS);
    if (await statOf(project))
      await vscode.workspace.fs.createDirectory(folder).then(undefined, () => undefined);
    const uri = await vscode.window.showSaveDialog({
      title: `Export ${counted(rows.length, 'Row')}`,
      defaultUri: childOf(folder, `${namedRun.name}-${jobId}.csv`),
      filters: { CSV: ['csv'] },
    });
    if (uri) await vscode.workspace.fs.writeFile(uri, Buffer.from(toCsv(rows, columns)));
  },
};

export function showCodeDiff(
  { workbench }: JobServices,
  own: Watched,
  other: Watched,
): Promise<void> {
  return compareWithJob(
    workbench,
    targetOf(own, own.launch.jobId),
    targetOf(other, other.launch.jobId),
  );
}

/** Among the project's launches on all clusters, with those of the same run first. */
export async function pickOthers(
  { workbench }: JobServices,
  own: Watched,
  compared: readonly Watched[],
): Promise<LaunchAddress[]> {
  const lists = workbench.clusters.all.map(async (cluster) =>
    launchesAmong(await workbench.jobRecords.of(cluster)).map((launch) => ({ cluster, launch })),
  );
  const choices = (await Promise.all(lists))
    .flat()
    .filter(
      (one) =>
        one.launch.origin.folderUri === own.launch.origin.folderUri &&
        launchName(one) !== launchName(own),
    )
    .sort(
      ({ launch: a }, { launch: b }) =>
        Number(isSameRun(b, own.launch)) - Number(isSameRun(a, own.launch)) ||
        b.record.submittedAt - a.record.submittedAt,
    )
    .map(({ cluster, launch }) => ({
      label: launchName({ cluster, launch }),
      group: launch.namedRun.name,
      description: joinDetails(
        describeStandings(tasksOfLaunch(launch, workbench.history.of(cluster).jobs)),
        launch.run.version === own.launch.run.version ? 'same code' : 'other code',
        clockTime(launch.record.submittedAt),
      ),
      isTicked: compared.some((one) => launchName(one) === launchName({ cluster, launch })),
      value: { cluster: cluster.config.name, jobId: launch.jobId },
    }));
  if (choices[0]) return dialogs.chooseAny('Compare Launches', 'Which launches?', choices);
  notify('Information', 'This project has no other launch yet.');
  return [];
}
