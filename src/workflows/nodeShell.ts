import { posix } from 'node:path';
import { inEnvironment, type Environment } from '../attach/environment';
import shellScript from '../attach/job/shell.sh';
import type { Cluster } from '../cluster/cluster';
import type { Job } from '../slurm/job';
import { script, type RemoteCommand } from '../ssh/command';
import { quoteForShell } from '../ssh/quote';
import nodeShellScript from './nodeShell.sh';
import { storeScript } from './scripts';
import { terminalCommand, type TerminalCommand } from './terminal';
import type { Workbench } from './workbench';

export interface ShellRequest {
  readonly sbatchArgs: readonly string[];
  readonly environment: Environment;
  readonly tokens?: readonly string[];
  /** Where it starts. The home folder by default. */
  readonly folder?: string;
  /** Runs in the place of an interactive shell. */
  readonly commandLine?: string;
}

/** What a terminal runs to get a job of its own, which ends with it. */
export async function shellOnNode(
  workbench: Workbench,
  cluster: Cluster,
  request: ShellRequest,
): Promise<TerminalCommand> {
  const { sbatchArgs, environment, commandLine } = request;
  const command = commandLine === undefined ? [] : ['sh', '-c', shellScript, 'shell', commandLine];
  const { srunArgs, argv } = inEnvironment(cluster.site, environment, command);
  const name = `--job-name=${commandLine === undefined ? 'shell' : 'command'}`;
  return srunInTerminal(workbench, cluster, [name, ...sbatchArgs, ...srunArgs, ...argv], request);
}

/** What a terminal runs to join a job as one more step. Leaving it leaves the job alone. */
export async function shellInJob(
  workbench: Workbench,
  cluster: Cluster,
  job: Job,
  node: string,
): Promise<TerminalCommand> {
  const step = ['--overlap', `--jobid=${job.rawId}`, '--nodes=1', '--ntasks=1'];
  const { argv } = inEnvironment(cluster.site, {}, []);
  const srunArgs = [...step, `--nodelist=${node}`, '--job-name=shell', ...argv];
  return srunInTerminal(workbench, cluster, srunArgs, { folder: job.workDir });
}

/** The arguments go in a file, since no quoting suits every login shell and every laptop. */
async function srunInTerminal(
  workbench: Workbench,
  cluster: Cluster,
  srunArgs: readonly string[],
  { folder, tokens = [], commandLine }: Partial<ShellRequest>,
): Promise<TerminalCommand> {
  const { home } = await cluster.connect();
  const args = [
    await cluster.run(srunFolder()),
    folder ?? home,
    (await workbench.tokens.deliver(cluster, tokens)) ?? '',
    commandLine === undefined ? '' : 'wait',
    ...srunArgs,
  ];
  const content = nodeShellScript.replace('\n', () => `\nset -- ${quoteForShell(args)}\n`);
  const file = await storeScript(cluster, 'node-shell', Buffer.from(content));
  return terminalCommand(workbench, cluster, posix.relative(home, file));
}

function srunFolder(): RemoteCommand<string> {
  return {
    ...script('find-srun', 'type -P srun', []),
    parse: ({ stdout }) => posix.dirname(stdout.toString().trim()),
  };
}
