import * as v from 'valibot';
import * as vscode from 'vscode';
import type { Job } from '../../../slurm/job';
import { compareWithJob, compareWithWorkspace } from '../../runs/vscode/compare';
import { restoreCode } from '../../runs/vscode/restore';
import { resubmitUnattended, runAgain } from '../../runs/vscode/resubmit';
import { downloadResults } from '../../runs/vscode/results';
import { chooseSharedInputs } from '../../runs/vscode/share';
import { jobId, taking, type Commands, type Services } from '../../shared/vscode/command';
import { pickCluster } from '../../shared/vscode/pickers';
import { announceUnattended } from '../../submit/vscode/commands';
import { cancelJobs, listJobs } from '../operations';
import * as control from './control';
import * as open from './open';
import { filterJobs, groupJobs, loadFinishedJobs, sortJobs } from './viewOptions';

async function showJobs({ workbench }: Services): Promise<Job[]> {
  const cluster = await pickCluster(workbench);
  await vscode.commands.executeCommand('hpc.jobs.focus');
  return listJobs(workbench, cluster);
}

export const jobCommands: Commands = {
  'hpc.listJobs': {
    interact: showJobs,
    call: taking({}, async ({ workbench }, { cluster }) => {
      const jobs = await listJobs(workbench, workbench.clusters.get(cluster));
      // A copy, so that a caller can't change what the views draw.
      return jobs.map((job) => ({ ...job, nodes: [...job.nodes] }));
    }),
  },
  'hpc.cancel': {
    interact: control.cancel,
    call: taking({ jobIds: v.array(jobId, 'must be a list') }, ({ workbench }, argument) =>
      cancelJobs(workbench, workbench.clusters.get(argument.cluster), argument.jobIds),
    ),
  },
  'hpc.openLog': {
    interact: open.openLog('stdout'),
    call: taking(
      {
        jobId,
        stream: v.optional(v.picklist(['stdout', 'stderr'], 'must be "stdout" or "stderr"')),
      },
      ({ workbench, logs }, argument) =>
        logs.open(workbench.clusters.get(argument.cluster), argument.jobId, argument.stream),
    ),
  },
  'hpc.menu.cancel': { interact: control.cancel },
  'hpc.menu.openLog': { interact: open.openLog('stdout') },
  'hpc.openErrorLog': { interact: open.openLog('stderr') },
  'hpc.showLogPart': { interact: open.showLogPart },
  'hpc.menu.fetchLog': { interact: open.fetchLog },
  'hpc.downloadResults': { interact: downloadResults },
  'hpc.compareCode': { interact: compareWithWorkspace },
  'hpc.compareJobs': { interact: compareWithJob },
  'hpc.restoreCode': { interact: restoreCode },
  'hpc.chooseSharedInputs': { interact: chooseSharedInputs },
  'hpc.openJobPage': { interact: open.openPage },
  'hpc.showJobScript': { interact: open.showScript },
  'hpc.showJobDetails': { interact: open.showDetails },
  'hpc.copyJobId': { interact: open.copyId },
  'hpc.cancelAll': { interact: control.cancelAll },
  'hpc.hold': { interact: control.hold },
  'hpc.release': { interact: control.release },
  'hpc.requeue': { interact: control.requeue },
  'hpc.signal': { interact: control.signal },
  'hpc.setTimeLimit': { interact: control.setTimeLimit },
  'hpc.resubmit': {
    interact: runAgain('all'),
    call: taking(
      {
        jobId,
        only: v.optional(v.literal('failed', 'must be "failed"')),
        code: v.optional(v.picklist(['same', 'current'], 'must be "same" or "current"')),
      },
      ({ workbench }, argument) =>
        announceUnattended(
          `Resubmitting job ${argument.jobId}`,
          resubmitUnattended(workbench, argument),
        ),
    ),
  },
  'hpc.menu.resubmit': { interact: runAgain('all') },
  'hpc.rerunFailed': { interact: runAgain('failed') },
  'hpc.filterJobs': { interact: filterJobs },
  'hpc.sortJobs': { interact: sortJobs },
  'hpc.groupJobs': { interact: groupJobs },
  'hpc.loadFinishedJobs': { interact: loadFinishedJobs },
};
