import * as v from 'valibot';
import * as vscode from 'vscode';
import { HpcError } from '../../base/errors';
import { nonEmptyText } from '../../base/validation';
import type { Cluster } from '../../cluster/cluster';
import { attachToJob, attachToNewJob, type Attached } from '../../workflows/attach';
import { ensureIncluded, includeRequest } from '../../workflows/sshInclude';
import type { Workbench } from '../../workflows/workbench';
import { askToInclude } from '../consent';
import { notify } from '../messages';
import { withCancellableProgress } from '../progress';
import { checkRemoteSsh, openRemoteWindow } from '../remoteSsh';
import type { Row } from '../views/row';
import { askForResources } from './attachOptions';
import { jobId, taking, words, type Commands, type Services } from './command';
import { ASKS_AGAIN } from './loginNode';
import { pickCluster } from './pickers';

async function openWindow(cluster: Cluster, { alias }: Attached): Promise<void> {
  const { account, needsUser, transport } = await cluster.connection.connect();
  if (needsUser && !(await transport.shared?.find())) {
    notify('Information', `The new window ${ASKS_AGAIN}`);
  }
  await openRemoteWindow(alias, account.home);
}

async function attach({ workbench, memory }: Services, row?: Row): Promise<Attached> {
  checkRemoteSsh();
  const cluster = await pickCluster(workbench, row);
  await ensureIncluded(workbench, askToInclude);
  const job = row?.job;
  const sbatchArgs = job ? [] : await askForResources(cluster, memory);
  const attached = await withCancellableProgress(
    `Attaching to ${cluster.config.name}`,
    (progress) =>
      job
        ? attachToJob(workbench, cluster, job.id, progress)
        : attachToNewJob(workbench, cluster, sbatchArgs, progress),
  );
  await openWindow(cluster, attached);
  const sshCommand = `ssh ${attached.alias}`;
  notify(
    'Information',
    `Job ${attached.jobId} runs until its time is up or you cancel it. From a terminal: ${sshCommand}`,
    { 'Copy Command': () => vscode.env.clipboard.writeText(sshCommand) },
  );
  return attached;
}

/** Someone who manages their own config may want the alias for `ssh -F`, with no Include. */
async function remindToInclude(workbench: Workbench): Promise<void> {
  if (await workbench.sshConfig.isIncluded()) return;
  const { configFile, line } = includeRequest(workbench);
  notify('Information', `To use the alias, make this the first line of ${configFile}: ${line}`);
}

function refuseUnsupported(options: Record<string, unknown>): void {
  const [name] = Object.entries(options).find(([, value]) => value !== undefined) ?? [];
  if (name === undefined) return;
  throw new HpcError('unsupported', `"${name}" is not supported yet.`, {
    nextStep: 'Leave it out, and ask for what you need in "sbatchArgs".',
  });
}

export const attachCommands: Commands = {
  'hpc.attach': {
    interact: attach,
    call: taking(
      {
        sbatchArgs: v.optional(words),
        preset: v.optional(nonEmptyText),
        jobId: v.optional(jobId),
        node: v.optional(nonEmptyText),
        container: v.optional(nonEmptyText),
        open: v.optional(v.boolean('must be true or false'), true),
      },
      async ({ workbench }, { preset, container, open, node, sbatchArgs = [], ...target }) => {
        const cluster = workbench.clusters.get(target.cluster);
        refuseUnsupported({ preset, container, node: target.jobId && node });
        if (open) checkRemoteSsh();
        if (!open && workbench.settings.manageConfig() === 'never')
          await remindToInclude(workbench);
        else await ensureIncluded(workbench);
        const placement = node === undefined ? [] : [`--nodelist=${node}`];
        const attached = await (target.jobId === undefined
          ? attachToNewJob(workbench, cluster, [...sbatchArgs, ...placement])
          : attachToJob(workbench, cluster, target.jobId));
        if (open) await openWindow(cluster, attached);
        return attached;
      },
    ),
  },
  'hpc.menu.attach': { interact: attach },
  // A view's title bar passes the focused row, which must not choose the job.
  'hpc.menu.attachNew': { interact: (services) => attach(services) },
};
