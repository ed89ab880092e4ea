// Which jobs a command is about: the selected rows, or else those that the user picks.
import * as vscode from 'vscode';
import { cancelled } from '../../../base/errors';
import { counted, oneLine } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import {
  countTasks,
  familiesOf,
  familyId,
  isInArray,
  rowsNamed,
  type Family,
} from '../../../slurm/arrays';
import type { Job } from '../../../slurm/job';
import type { Row } from '../../shared/row';
import { choose, chooseSome } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { notify, showError } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import type { Workbench } from '../../workbench';
import { describeArray, describeJob } from '../describe';

/** More would push a dialog's buttons off the screen. */
const MAX_NAMED_JOBS = 15;
const MAX_LISTED_IDS = 100;
export const MAX_PICKS = 1000;

/** A job, a whole array or one task. */
export interface Target {
  readonly cluster: Cluster;
  readonly id: string;
  readonly name: string;
  /** As they were last seen. */
  readonly rows: readonly Job[];
}

export interface TargetRequest {
  readonly title: string;
  /** Narrows what there is to pick. */
  readonly fits?: (job: Job) => boolean;
  readonly isSingle?: boolean;
}

export async function chooseTargets(
  workbench: Workbench,
  request: TargetRequest,
  row?: Row,
  selection?: readonly Row[],
): Promise<Target[]> {
  const selected = (selection ?? [row]).flatMap((one) => {
    if (!one?.job || one.cluster === undefined) return [];
    const cluster = workbench.clusters.get(one.cluster);
    const { id, name } = one.job;
    return { cluster, id, name, rows: rowsNamed(workbench.history.of(cluster).jobs, id) };
  });
  if (selected.length === 0) return pick(workbench, await pickCluster(workbench, row), request);
  // A task whose whole array is selected too would get everything twice.
  const keys = new Set(selected.map(({ cluster, id }) => `${id} ${cluster.config.name}`));
  return selected.filter(
    ({ cluster, id }) => !isInArray(id) || !keys.has(`${familyId(id)} ${cluster.config.name}`),
  );
}

/** Read afresh. Cancels the command, with a word to the user, if there is none. */
export async function allTargets(
  { history }: Workbench,
  cluster: Cluster,
  fits: (job: Job) => boolean = () => true,
): Promise<(Target & { rows: Family })[]> {
  await cluster.connect();
  await cluster.jobs.refresh();
  await history.of(cluster).update();
  const families = [...familiesOf(history.of(cluster).jobs)].filter(([, rows]) => rows.some(fits));
  if (families.length > 0)
    return families.map(([id, rows]) => ({ cluster, id, name: rows[0].name, rows }));
  notify('Information', `You have no such jobs on ${cluster.config.name}.`);
  throw cancelled();
}

async function pick(
  workbench: Workbench,
  cluster: Cluster,
  request: TargetRequest,
): Promise<Target[]> {
  const choices = (await allTargets(workbench, cluster, request.fits))
    .slice(0, MAX_PICKS)
    .map((target) => ({
      label: `${target.id} ${target.name}`,
      description: isArray(target) ? describeArray(target.rows) : describeJob(target.rows[0]),
      value: target,
    }));
  return request.isSingle
    ? [await choose(request.title, 'Which job?', choices)]
    : chooseSome(request.title, 'Which jobs?', choices);
}

export function isArray({ id, rows }: Pick<Target, 'id' | 'rows'>): boolean {
  return !isInArray(id) && rows.some((row) => isInArray(row.id));
}

/** Asks before something that can't be undone, and names what it would hit. */
export async function confirmFor(
  verb: string,
  targets: readonly Target[],
  note?: string,
): Promise<void> {
  const names = targets.slice(0, MAX_NAMED_JOBS).map((target) => {
    const tasks = isArray(target) ? ` (array of ${counted(countTasks(target.rows), 'task')})` : '';
    return `${target.id} ${oneLine(target.name).slice(0, 80)} on ${target.cluster.config.name}${tasks}`;
  });
  const ids = targets.slice(MAX_NAMED_JOBS, MAX_LISTED_IDS).map(({ id }) => id);
  if (targets.length > MAX_LISTED_IDS) ids.push(`${targets.length - MAX_LISTED_IDS} more`);
  const detail = [...names, ids.length > 0 && `and ${ids.join(', ')}`, note && `\n${note}`];
  const [action, subject] =
    targets.length === 1
      ? [`${verb} Job`, 'this job']
      : [`${verb} Jobs`, counted(targets.length, 'job')];
  // The default button would read "Cancel" beside "Cancel Job".
  const choices = [{ title: action }, { title: 'Keep', isCloseAffordance: true }];
  const options = { modal: true, detail: detail.filter(Boolean).join('\n') };
  const choice = await vscode.window.showWarningMessage(`${verb} ${subject}?`, options, ...choices);
  if (choice?.title !== action) throw cancelled();
}

/** One cluster's refusal neither stops nor hides another's. True if none refused. */
export async function onEachCluster(
  services: Services,
  targets: readonly Target[],
  work: (cluster: Cluster, ids: string[]) => Promise<void>,
): Promise<boolean> {
  const clusters = [...new Set(targets.map(({ cluster }) => cluster))];
  const results = await Promise.allSettled(
    clusters.map((cluster) =>
      work(
        cluster,
        targets.filter((target) => target.cluster === cluster).map(({ id }) => id),
      ),
    ),
  );
  const failures = results.filter((result) => result.status === 'rejected');
  for (const { reason } of failures) showError(reason, services);
  return failures.length === 0;
}
