import * as vscode from 'vscode';
import type { Cluster } from '../../cluster/cluster';
import { splitWords } from '../../languages/sbatch/directives';
import type { Partition } from '../../slurm/sinfo';
import { defaultMinutes } from '../../workflows/allocate';
import { requiredOptions } from '../../workflows/testJob';
import { answered } from '../messages';
import { plainText } from '../plainText';
import { withStatusProgress } from '../progress';
import { describeCapacity, describeLimits } from '../views/clustersView';
import { pickAccount } from './pickers';

const TITLE = 'Attach to Compute Node';

/** Asks for a partition and sbatch options, and offers the last answers next time. */
export async function askForResources(cluster: Cluster, memory: vscode.Memento): Promise<string[]> {
  const { name } = cluster.config;
  await withStatusProgress(`Connecting to ${name}`, cluster.connect());
  const partitions = await withStatusProgress(`Reading ${name}`, cluster.partitions.refresh());
  const key = `attachOptions/${name}`;
  const remembered = memory.get<{ partition?: string; options: string }[]>(key, []);
  const partition = cluster.site.slurm.choosesPartition
    ? undefined
    : await pickPartition(partitions, remembered[0]?.partition);
  const suggest = async (): Promise<string> => {
    const required = requiredOptions(cluster, await pickAccount(cluster));
    return [`--time=${defaultMinutes(partition)}`, '--cpus-per-task=2', ...required].join(' ');
  };
  const last = remembered.find((entry) => entry.partition === partition?.name);
  const value = last?.options ?? (await suggest());
  const options = await answered(
    vscode.window.showInputBox({
      title: TITLE,
      prompt: 'sbatch options for the job, such as --gpus=1 --mem=16G.',
      value,
      valueSelection: [value.length, value.length],
      ignoreFocusOut: true,
      validateInput: (typed) =>
        /^\s*(-|$)/.test(typed) ? undefined : 'Type options alone, starting with a hyphen.',
    }),
  );
  const others = remembered.filter((entry) => entry !== last);
  await memory.update(key, [{ partition: partition?.name, options }, ...others]);
  return [...(partition ? [`--partition=${partition.name}`] : []), ...splitWords(options)];
}

async function pickPartition(
  partitions: readonly Partition[],
  lastUsed: string | undefined,
): Promise<Partition> {
  const items = partitions
    .toSorted((a, b) => Number(b.name === lastUsed) - Number(a.name === lastUsed))
    .map((partition) => ({
      label: plainText(partition.name),
      description: plainText(describeCapacity(partition)),
      detail: plainText(describeLimits(partition)),
      partition,
    }));
  const options = { title: TITLE, placeHolder: 'Which partition?', ignoreFocusOut: true };
  return (await answered(vscode.window.showQuickPick(items, options))).partition;
}
