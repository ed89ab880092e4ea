import * as vscode from 'vscode';
import { hasKind, HpcError, messageOf } from '../../../base/errors';
import { counted } from '../../../base/text';
import { formatDuration } from '../../../base/units';
import type { Cluster } from '../../../cluster/cluster';
import { gpuUsers } from '../../../slurm/gpuUsers';
import {
  isOutOfService,
  isRefusal,
  nodeChangeArgv,
  type NodeChange,
} from '../../../slurm/nodeState';
import type { Node } from '../../../slurm/sinfo';
import { languageIn, rangeOf } from '../../editing/vscode/documents';
import { excludeNode } from '../../jobs/diagnosis/fixes';
import { recordOf } from '../../jobs/origins';
import { joinDetails } from '../../shared/row';
import type { TerminalCommand } from '../../shared/terminal';
import { askForFile, askText, choose } from '../../shared/vscode/ask';
import type { Commands, Services } from '../../shared/vscode/command';
import { answered, confirm, notify, showError, showingErrors } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { plainText } from '../../shared/vscode/plainText';
import { withStatusProgress } from '../../shared/vscode/progress';
import { setNodeState } from '../operations';
import { sudoOnLoginNode } from '../shell';
import { describeNode, type NodeRow } from './nodeRows';
import {
  askForShell,
  openCommandTerminal,
  openShellInJob,
  pickNodeOf,
  runOnNode,
} from './nodeShell';

const WANTS_PASSWORD = /a password is required|incorrect password/;

async function pickNode(
  cluster: Cluster,
  title: string,
  row: NodeRow | undefined,
  isWanted: (node: Node) => boolean = () => true,
): Promise<string> {
  if (row?.node !== undefined) return row.node;
  if (row?.job) return pickNodeOf(row.job);
  await cluster.connect();
  const nodes = (await cluster.partitions.refresh()).flatMap((partition) => partition.nodes);
  const choices = [...new Map(nodes.map((node) => [node.name, node])).values()]
    .filter(isWanted)
    .map((node) => ({ label: node.name, description: describeNode(node), value: node.name }));
  return choose(title, choices[0] ? 'Which node?' : 'There is no such node.', choices);
}

async function drain(services: Services, row?: NodeRow): Promise<void> {
  const cluster = await pickCluster(services.workbench, row);
  const node = await pickNode(cluster, 'Drain Node', row);
  const prompt = 'The reason, which all users see. Running jobs go on, and no new ones start.';
  const reason = await askText({ title: `Drain ${node}`, prompt }, (typed) =>
    typed ? undefined : 'Slurm needs a reason.',
  );
  await changeNode(services, cluster, { node, state: 'DRAIN', reason });
}

async function resume(services: Services, row?: NodeRow): Promise<void> {
  const cluster = await pickCluster(services.workbench, row);
  const node = await pickNode(cluster, 'Resume Node', row, ({ state }) => isOutOfService(state));
  await changeNode(services, cluster, { node, state: 'RESUME' });
}

/** The job's own script, the one in the editor, or one that the user picks. */
async function scriptFor(
  { workbench }: Services,
  cluster: Cluster,
  row?: NodeRow,
): Promise<vscode.Uri> {
  const origin = row?.job && (await recordOf(workbench, cluster, row.job))?.origin;
  if (origin) return vscode.Uri.parse(origin.uri);
  const document = vscode.window.activeTextEditor?.document;
  if (!row?.job && document && languageIn(document)?.id === 'sbatch') return document.uri;
  return askForFile({ title: 'Which script?', openLabel: 'Edit' });
}

async function exclude(services: Services, row?: NodeRow): Promise<void> {
  const cluster = await pickCluster(services.workbench, row);
  const node = await pickNode(cluster, 'Exclude This Node', row);
  const editor = await vscode.window.showTextDocument(await scriptFor(services, cluster, row));
  const { document } = editor;
  if (languageIn(document)?.id !== 'sbatch') {
    throw new HpcError('bad-input', 'This file has no #SBATCH lines.', {
      nextStep: `Give --exclude=${node} in Submit with Options, or in its preset.`,
    });
  }
  const [edit] = excludeNode(document.getText(), node);
  if (!edit) {
    notify('Information', `The script excludes ${node} already.`);
    return;
  }
  const range = rangeOf(document, edit);
  await editor.edit((builder) => builder.replace(range, edit.text));
  editor.revealRange(range);
}

async function showGpuUsers({ workbench }: Services, row?: NodeRow): Promise<void> {
  const cluster = await pickCluster(workbench, row);
  await cluster.connect();
  const users = await withStatusProgress('Reading the queue', cluster.run(gpuUsers()));
  const { name } = cluster.config;
  if (users.length === 0) {
    notify('Information', `No job that you can see has a GPU of ${name}.`);
    return;
  }
  const choices = users.flatMap(({ user, gpus, jobs }) =>
    jobs.map((job) => ({
      label: `${user}: ${counted(job.gpus, 'GPU')} on ${job.hostlist}`,
      description: joinDetails(
        job.secondsLeft !== null && `${formatDuration(job.secondsLeft)} left`,
        job.partition,
        `job ${job.id}`,
      ),
      group: `${user} has ${gpus}`,
      value: job,
    })),
  );
  await choose(`Who is using the GPUs of ${name}`, 'Filter by user or node', choices);
}

export const nodeCommands: Commands = {
  'hpc.runOnNode': { interact: runOnNode },
  'hpc.openShellOnNode': {
    interact: async (services, row?: NodeRow) =>
      askForShell(services, await pickCluster(services.workbench, row)),
  },
  'hpc.openShellInJob': { interact: openShellInJob },
  'hpc.drainNode': { interact: drain },
  'hpc.resumeNode': { interact: resume },
  'hpc.excludeNode': { interact: exclude },
  'hpc.showGpuUsers': { interact: showGpuUsers },
};

/** Drains or resumes a node, with sudo where Slurm refuses the user and sudo doesn't. */
async function changeNode(services: Services, cluster: Cluster, change: NodeChange): Promise<void> {
  try {
    await withStatusProgress(`Changing ${change.node}`, setNodeState(cluster, change));
    return;
  } catch (error) {
    if (!isRefusal(messageOf(error))) throw error;
    const [standing] = await cluster.standing.latest();
    if (!standing?.maySudo) throw error;
  }
  const detail = `Slurm does not let you do it yourself. This runs:\n\nsudo ${nodeChangeArgv(change).join(' ')}`;
  await answered(confirm(`Change ${change.node} with sudo?`, detail, 'Run sudo'));
  await changeWithSudo(services, cluster, change);
}

async function changeWithSudo(
  services: Services,
  cluster: Cluster,
  change: NodeChange,
  password?: string,
): Promise<void> {
  try {
    await withStatusProgress(
      `Changing ${change.node}`,
      setNodeState(cluster, change, { password }),
    );
  } catch (error) {
    if (!hasKind(error, 'command-failed')) throw error;
    if (WANTS_PASSWORD.test(messageOf(error))) {
      const typed = await askForSudoPassword(cluster, password !== undefined);
      return changeWithSudo(services, cluster, change, typed);
    }
    // A site may want a terminal for sudo.
    const command = (): Promise<TerminalCommand> =>
      sudoOnLoginNode(services.workbench, cluster, nodeChangeArgv(change));
    showError(error, services, {
      'Run in Terminal': () => showingErrors(services, openCommandTerminal(change.node, command())),
    });
  }
}

function askForSudoPassword({ config }: Cluster, wasWrong: boolean): Promise<string> {
  const lead = wasWrong ? 'That one was refused. ' : '';
  const prompt = plainText(
    `${lead}Your password on ${config.name}. It goes to sudo, and is not kept.`,
  );
  return answered(
    vscode.window.showInputBox({ title: 'sudo', prompt, password: true, ignoreFocusOut: true }),
  );
}
