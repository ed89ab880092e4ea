import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import type { Job } from '../../../slurm/job';
import { describeEnvironment, type Environment } from '../../attach/environment';
import { pickEnvironment } from '../../attach/environmentQuestions';
import { pickPreset } from '../../attach/presetQuestions';
import type { Preset } from '../../attach/presets';
import { jobChoice } from '../../shared/pickers';
import { remembered } from '../../shared/remembered';
import type { Row } from '../../shared/row';
import { inSteps } from '../../shared/steps';
import type { TerminalCommand } from '../../shared/terminal';
import { askText, choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { runInTerminal } from '../../shared/vscode/localTerminal';
import { pickCluster } from '../../shared/vscode/pickers';
import { withStatusProgress } from '../../shared/vscode/progress';
import { sendProject, sendProjectAround } from '../../submit/vscode/sendProject';
import type { Workbench } from '../../workbench';
import { shellInJob, shellOnNode, type ShellRequest } from '../shell';

export async function openCommandTerminal(
  name: string,
  command: Promise<TerminalCommand>,
): Promise<void> {
  runInTerminal(await withStatusProgress(`Opening ${name}`, command), {
    name,
    iconPath: new vscode.ThemeIcon('server-process'),
    // The editor starts other terminals again when it restarts, which would allocate a node.
    isTransient: true,
  });
}

function openShellOnNode(
  workbench: Workbench,
  cluster: Cluster,
  request: ShellRequest,
): Promise<void> {
  const name = `${request.commandLine === undefined ? 'shell' : 'command'} on ${cluster.config.name}`;
  return openCommandTerminal(name, shellOnNode(workbench, cluster, request));
}

function confirmEnvironment(cluster: Cluster, preset: Preset): Promise<Environment> {
  const own = describeEnvironment(preset.environment);
  const choices = [
    { label: own || 'None', description: "the preset's", value: preset.environment },
    ...(own ? [{ label: 'None', value: {} }] : []),
    { label: 'Another Environment or Container…', value: undefined },
  ];
  return inSteps(async (take) => {
    const picked = await take((step) =>
      choose(preset.name, 'In which environment?', choices, step),
    );
    return picked ?? pickEnvironment(dialogs, cluster, preset.name, take);
  });
}

/** Asks for the resources, and for the environment unless it is given. */
export async function askForShell(
  services: Services,
  cluster: Cluster,
  given?: Environment,
  commandLine?: string,
): Promise<void> {
  const preset = await pickPreset(services.workbench, dialogs, cluster, given);
  const environment = given ?? (await confirmEnvironment(cluster, preset));
  const folder = await (preset.folder === undefined
    ? sendProject(services.workbench, cluster)
    : sendProjectAround(services.workbench, cluster, preset.folder));
  await openShellOnNode(services.workbench, cluster, {
    ...preset,
    environment,
    folder,
    commandLine,
  });
}

export async function runOnNode(services: Services, row?: Row): Promise<void> {
  const { workbench, memory } = services;
  const cluster = await pickCluster(workbench, row);
  const commandLine = await askText(
    {
      title: 'Run Command on a Node',
      prompt: 'A command line, such as nvidia-smi',
      value: remembered(memory, 'submit.lastCommandLine').get(),
    },
    (typed) => (typed ? undefined : 'Type a command.'),
  );
  await remembered(memory, 'submit.lastCommandLine').set(commandLine);
  await askForShell(services, cluster, undefined, commandLine);
}

async function runningJob(cluster: Cluster, row?: Row): Promise<Job> {
  await cluster.connect();
  const running = (await cluster.jobs.refresh()).filter(
    ({ id, state }) => state === 'RUNNING' && (!row?.job || id === row.job.id),
  );
  if (!running[0]) {
    const summary = row?.job
      ? `Job ${row.job.id} is not running.`
      : `You have no running job on ${cluster.config.name}.`;
    throw new HpcError('job-ended', summary, { nextStep: 'Use Open Shell on a Node.' });
  }
  if (row?.job) return running[0];
  return choose('Open Shell in Job', 'Which job?', running.map(jobChoice));
}

/** The only one, or the one that the user picks. */
export async function pickNodeOf(job: Job): Promise<string> {
  const [only, second] = job.nodes;
  if (only !== undefined && second === undefined) return only;
  const choices = job.nodes.map((node) => ({ label: node, value: node }));
  return choose(`Job ${job.id}`, 'Which of its nodes?', choices);
}

export async function openShellInJob({ workbench }: Services, row?: Row): Promise<void> {
  const cluster = await pickCluster(workbench, row);
  const job = await runningJob(cluster, row);
  const node = await pickNodeOf(job);
  await openCommandTerminal(`job ${job.id} on ${node}`, shellInJob(workbench, cluster, job, node));
}
