import * as v from 'valibot';
import * as vscode from 'vscode';
import { oneLine } from '../../../base/text';
import { familiesOf } from '../../../slurm/arrays';
import { resubmitUnattended } from '../../runs/vscode/resubmit';
import type { Row } from '../../shared/row';
import { jobId, taking, type Command, type Commands } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { showError } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { cancelJobs, listJobs } from '../operations';
import { cancelAll, loadOlderJobs, pickLogPart } from '../questions';
import { pickTargets, selectedTargets } from '../targets';
import { JOB_ACTIONS, requestOf, type JobAction } from './actions';
import { choicesFor } from './menuOrder';
import type { JobServices } from './services';

/** How the actions that have a public twin are called with data. */
const CALLS: Readonly<Record<string, Command<JobServices>['call']>> = {
  'hpc.cancel': taking({ jobIds: v.array(jobId, 'must be a list') }, ({ workbench }, argument) =>
    cancelJobs(workbench, workbench.clusters.get(argument.cluster), argument.jobIds),
  ),
  'hpc.openLog': taking(
    { jobId, stream: v.optional(v.picklist(['stdout', 'stderr'], 'must be "stdout" or "stderr"')) },
    ({ workbench, logs }, argument) =>
      logs.open(workbench.clusters.get(argument.cluster), argument.jobId, argument.stream),
  ),
  'hpc.resubmit': taking(
    {
      jobId,
      only: v.optional(v.literal('failed', 'must be "failed"')),
      code: v.optional(v.picklist(['same', 'current'], 'must be "same" or "current"')),
    },
    ({ workbench }, argument) => resubmitUnattended(workbench, argument),
  ),
};

function commandsOf(action: JobAction): [string, Command<JobServices>][] {
  const { command, palette, takes, run } = action;
  if (!run) return [];
  const doing =
    (work: typeof run): Command<JobServices>['interact'] =>
    async (services, row?: Row, selection?: (Row | undefined)[]) => {
      const { workbench } = services;
      // A click that opens a workflow also selects it, so it counts only in a workflow's menu.
      const rows = takes && selection?.filter((one) => !one?.jobIds === !row?.jobIds);
      const selected = selectedTargets(workbench, rows ?? [row]);
      const [first, ...others] = selected[0]
        ? selected
        : await pickTargets(
            workbench,
            await pickCluster(workbench, row),
            requestOf(action),
            dialogs,
          );
      if (!first) return;
      await work(services, [first, ...others], dialogs).catch((error: unknown) => {
        for (const each of error instanceof AggregateError ? error.errors : [error])
          showError(each, services);
      });
    };
  const twin: [string, Command<JobServices>][] = palette
    ? [[palette.command, { interact: doing(palette.run ?? run), call: CALLS[palette.command] }]]
    : [];
  return [[command, { interact: doing(run) }], ...twin];
}

export const jobCommands: Commands<JobServices> = {
  ...Object.fromEntries(JOB_ACTIONS.flatMap(commandsOf)),
  'hpc.listJobs': {
    async interact({ workbench }) {
      const cluster = await pickCluster(workbench);
      await vscode.commands.executeCommand('hpc.jobs.focus');
      return listJobs(workbench, cluster);
    },
    call: taking({}, async ({ workbench }, { cluster }) => {
      const jobs = await listJobs(workbench, workbench.clusters.get(cluster));
      // A copy, so that a caller can't change what the views draw.
      return jobs.map((job) => ({ ...job, nodes: [...job.nodes] }));
    }),
  },
  'hpc.actOnJob': {
    async interact({ workbench }) {
      const request = { title: 'Act on a Job', takesSeveral: false };
      const [target] = await pickTargets(workbench, await pickCluster(workbench), request, dialogs);
      if (!target) return;
      const { cluster, id, name, rows } = target;
      const title = `Job ${id} ${oneLine(name)}`;
      const { command } = await dialogs.choose(title, 'What to do?', choicesFor(target));
      const row = { cluster: cluster.config.name, job: { ...rows[0], id } };
      await vscode.commands.executeCommand(command, row);
    },
  },
  'hpc.cancelAll': {
    interact: async ({ workbench }) => cancelAll(workbench, await pickCluster(workbench), dialogs),
  },
  'hpc.loadFinishedJobs': {
    async interact({ workbench, clearedJobs }) {
      const cluster = await pickCluster(workbench);
      await loadOlderJobs(workbench, cluster, dialogs);
      await clearedJobs.restore(cluster.config.host);
    },
  },
  'hpc.clearFinishedJobs': {
    async interact({ workbench: { clusters, history }, clearedJobs }) {
      for (const cluster of clusters.all)
        await clearedJobs.clear(cluster.config.host, familiesOf(history.of(cluster).jobs).values());
    },
  },
  'hpc.showClearedJobs': {
    async interact({ workbench, clearedJobs }) {
      for (const { config } of workbench.clusters.all) await clearedJobs.restore(config.host);
    },
  },
  'hpc.filterJobs': { interact: ({ jobViewOptions }) => jobViewOptions.askForFilter(dialogs) },
  'hpc.sortJobs': { interact: ({ jobViewOptions }) => jobViewOptions.askFor('sort', dialogs) },
  'hpc.groupJobs': { interact: ({ jobViewOptions }) => jobViewOptions.askFor('group', dialogs) },
  'hpc.showLogPart': {
    // The editor's title passes a second argument of its own.
    async interact({ logs }, uri?: vscode.Uri, given?: unknown) {
      const log = uri ?? vscode.window.activeTextEditor?.document.uri;
      if (!log) return;
      const part = await pickLogPart(given, dialogs);
      await dialogs.withStatusProgress('Reading the log', logs.show(log, part));
    },
  },
  'hpc.menu.fetchLog': {
    interact: ({ logs }, uri: vscode.Uri) =>
      dialogs.withProgress('Fetching the log', ({ signal }) => logs.fetch(uri, signal)),
  },
};
