import { toHpcError } from '../../../base/errors';
import { counted } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import { undoChanges } from '../../attach/vscode/remoteSettings';
import type { Services } from '../../shared/vscode/command';
import { answered, confirm, notify } from '../../shared/vscode/messages';
import { withStatusProgress } from '../../shared/vscode/progress';
import { setUserValue } from '../../shared/vscode/settings';
import { clearCluster, clearLaptop, findTraces } from '../removeAll';
import { includeRequest } from '../sshInclude';

/** Takes out all that we added, on each cluster and then here. */
export async function removeAll(services: Services): Promise<void> {
  const { workbench, memory } = services;
  const { sshConfig, clusters, tokens } = workbench;
  const detail = [
    `On this computer: the Include line in ${includeRequest(workbench).configFile}, the folder ${sshConfig.folder}, your clusters, presets, tokens, job records with the copies of their code, and imported site profiles, and the Remote-SSH settings that you let us change.`,
    'On each cluster: the jobs that Attach started, and our scripts and token files. You are asked about your own work there. Your EDFs, and SSH keys that you set up for logging in, stay.',
  ];
  await answered(confirm('Remove all that HPC Workbench added?', detail.join('\n\n'), 'Remove'));

  for (const cluster of clusters.all) await clear(services, cluster);
  await undoChanges(memory);
  await tokens.clear();
  await clearLaptop(workbench);
  for (const key of memory.keys()) await memory.update(key, undefined);
  for (const key of ['hpc.presets', 'hpc.clusters']) await setUserValue(key, undefined);
  notify('Information', 'All that HPC Workbench added is removed. You can now uninstall it.');
}

async function clear({ workbench }: Services, cluster: Cluster): Promise<void> {
  const { name } = cluster.config;
  const traces = await withStatusProgress(`Reading ${name}`, findTraces(cluster)).catch(
    async (error: unknown) => {
      await answered(confirm(`Leave ${name} as it is?`, toHpcError(error).message, 'Skip It'));
    },
  );
  if (!traces) return;
  const { work, attachJobs, otherJobs } = traces;
  const ending =
    attachJobs[0] &&
    `This cancels ${counted(attachJobs.length, 'job')}: ${attachJobs.map(({ id }) => id).join(', ')}.`;
  const inUse =
    otherJobs[0] &&
    `You have ${counted(otherJobs.length, 'other live job')}. One that needs a token, a cache or a file that goes will fail.`;
  const held = work.join('\n');
  const detail = [
    ending,
    work[0] && `These hold your own work, such as your jobs' results:\n${held}`,
    inUse,
  ].filter(Boolean);
  const [keep, wipe] = work[0] ? ['Keep My Work', 'Delete My Work Too'] : ['Continue'];
  const choices = wipe ? [keep, wipe] : [keep];
  const choice =
    detail[0] && (await answered(confirm(`Clear ${name}?`, detail.join('\n\n'), ...choices)));
  const withWork = wipe !== undefined && choice === wipe;
  await withStatusProgress(
    `Clearing ${name}`,
    clearCluster(workbench, cluster, traces, { withWork }),
  );
}
