import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import type { Job } from '../../../slurm/job';
import { nodeChangeArgv } from '../../../slurm/nodeState';
import type { AttachContext } from '../../attach/context';
import { languageIn, rangeOf } from '../../editing/vscode/documents';
import type { JobContext } from '../../jobs/context';
import { recordOf } from '../../jobs/origins';
import type { RunContext } from '../../runs/context';
import { askForFile } from '../../shared/vscode/ask';
import type { Command, Commands, Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { showError, showingErrors } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { shellInJob, sudoOnLoginNode } from '../operations';
import {
  askForCommandLine,
  askToDrain,
  askToResume,
  changeNode,
  editToExclude,
  pickNode,
  pickNodeOf,
  pickRunningJob,
  showGpuUsers,
} from '../questions';
import type { NodeRow } from './nodeRows';
import { askForShell, openCommandTerminal } from './nodeShell';

type NodeServices = Services<AttachContext & RunContext>;

/** A command for the row's cluster, or for the one that the user picks. */
function onCluster(
  run: (services: NodeServices, cluster: Cluster, row?: NodeRow) => Promise<void>,
): Command<NodeServices> {
  return {
    interact: async (services, row?: NodeRow) =>
      run(services, await pickCluster(services.workbench, row), row),
  };
}

function changing(ask: typeof askToDrain): Command<NodeServices> {
  return onCluster(async (services, cluster, row) => {
    const change = await ask(dialogs, cluster, row);
    const error = await changeNode(dialogs, cluster, change);
    if (error === undefined) return;
    showError(error, services, {
      'Run in Terminal': () => {
        const command = sudoOnLoginNode(services.workbench, cluster, nodeChangeArgv(change));
        return showingErrors(services, openCommandTerminal(change.node, command));
      },
    });
  });
}

/** The job's own script, the one in the editor, or one that the user picks. */
async function scriptFor(context: JobContext, cluster: Cluster, job?: Job): Promise<vscode.Uri> {
  const origin = job && (await recordOf(context, cluster, job))?.origin;
  if (origin) return vscode.Uri.parse(origin.uri);
  const document = vscode.window.activeTextEditor?.document;
  if (!job && document && languageIn(document)?.id === 'sbatch') return document.uri;
  return askForFile({ title: 'Which script?', openLabel: 'Edit' });
}

async function excludeIn(script: vscode.Uri, node: string): Promise<void> {
  const editor = await vscode.window.showTextDocument(script);
  const { document } = editor;
  if (languageIn(document)?.id !== 'sbatch') {
    throw new HpcError('bad-input', 'This file has no #SBATCH lines.', {
      nextStep: `Give --exclude=${node} in Submit with Options, or in its preset.`,
    });
  }
  const edit = editToExclude(dialogs, document.getText(), node);
  if (!edit) return;
  const range = rangeOf(document, edit);
  await editor.edit((builder) => builder.replace(range, edit.text));
  editor.revealRange(range);
}

export const nodeCommands: Commands<NodeServices> = {
  'hpc.openShellOnNode': onCluster(({ workbench }, cluster) => askForShell(workbench, cluster)),
  'hpc.runOnNode': onCluster(async ({ workbench, memory }, cluster) =>
    askForShell(workbench, cluster, undefined, await askForCommandLine(dialogs, memory)),
  ),
  'hpc.openShellInJob': onCluster(async ({ workbench }, cluster, row) => {
    const job = await pickRunningJob(dialogs, cluster, row?.job);
    const node = await pickNodeOf(dialogs, job);
    await openCommandTerminal(
      `job ${job.id} on ${node}`,
      shellInJob(workbench, cluster, job, node),
    );
  }),
  'hpc.drainNode': changing(askToDrain),
  'hpc.resumeNode': changing(askToResume),
  'hpc.excludeNode': onCluster(async ({ workbench }, cluster, row) => {
    const node = await pickNode(dialogs, cluster, 'Exclude This Node', row);
    await excludeIn(await scriptFor(workbench, cluster, row?.job), node);
  }),
  'hpc.showGpuUsers': onCluster((_, cluster) => showGpuUsers(dialogs, cluster)),
};
