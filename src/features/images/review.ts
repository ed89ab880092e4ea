import { posix } from 'node:path';
import type { Cluster } from '../../cluster/cluster';
import { areaHolding, HOME } from '../../cluster/storage/areas';
import { directiveWords } from '../../languages/sbatch/directives';
import { entriesAt } from '../../remote/files/look';
import { quoteForShell } from '../../remote/quote';
import { nodeGroups } from '../../slurm/facts';
import { answered, type Dialogs } from '../shared/dialogs';
import { pickAccount } from '../shared/pickers';
import { remembered } from '../shared/remembered';
import { underHome } from '../shared/remoteFolder';
import { describePurge } from '../storage/usageText';
import { hiddenFromNodes } from '../submit/unsharedNodes';
import { describeOptions } from '../submit/requestText';
import { findBuildFolders, type BuildFolders } from './folders';
import type { BuildHost, RecipeFile } from './host';
import { buildOptions } from './jobOptions';

export interface Proposal {
  readonly title: string;
  /** What will happen, in a sentence. */
  readonly summary: string;
  readonly name: string;
  /** None for an environment, which is a folder. */
  readonly extension: '.sif' | '.sqsh' | '';
}

/** What the user has agreed to. */
export interface BuildPlan {
  readonly cluster: Cluster;
  readonly folders: BuildFolders;
  readonly output: string;
  readonly sbatchArgs: readonly string[];
}

/** A name for what a file makes. One that is named for its kind alone takes its folder's. */
export function productName({ fullPath, name }: RecipeFile): string {
  const generic = /(docker|container)file|singularity|apptainer|requirements|environment/i;
  const stem = name.replace(/\.(def|txt|ya?ml)$/i, '');
  return stem.replace(generic, () => posix.basename(posix.dirname(fullPath)));
}

/** Shows where a build's result will go and what its job asks for. Either can be changed. */
export async function reviewBuild(
  { dialogs, memory }: BuildHost,
  cluster: Cluster,
  { title, summary, name, extension }: Proposal,
): Promise<BuildPlan> {
  const { choose, confirm, withStatusProgress } = dialogs;
  if (!cluster.site.nodes.sharesFiles) throw hiddenFromNodes("a build's files");
  const folders = await withStatusProgress(
    `Reading ${cluster.config.name}`,
    findBuildFolders(cluster),
  );
  const { host } = cluster.config;
  const lastFolder = remembered(memory, extension ? 'imageFolder ' : 'environmentFolder ', host);
  const lastOptions = remembered(memory, 'buildOptions ', host);
  const folder = lastFolder.get() ?? (extension ? folders.images : folders.environments);
  let output = posix.join(folder, name + extension);
  const defaults = async (): Promise<string[]> =>
    buildOptions(
      cluster.site,
      await cluster.run(nodeGroups()),
      await pickAccount(dialogs, cluster),
      { unpacksInMemory: extension === '.sqsh' },
    );
  let sbatchArgs = lastOptions.get() ?? (await defaults());

  for (;;) {
    const options = quoteForShell(sbatchArgs);
    const step = await choose(`${title} on ${cluster.config.name}`, 'Start, or change a setting', [
      { label: 'Start', detail: summary, value: 'start' },
      { label: 'Save As…', description: caution(folders, output), detail: output, value: 'output' },
      { label: 'Job Options…', detail: describeOptions(sbatchArgs), value: 'options' },
    ]);
    if (step === 'start') break;
    if (step === 'output') {
      output = await askOutput(dialogs, title, output, extension, folders);
      await lastFolder.set(posix.dirname(output));
    } else {
      const typed = await askOptions(dialogs, title, options);
      await lastOptions.set(typed);
      sbatchArgs = typed ?? (await defaults());
    }
  }

  if ((await cluster.run(entriesAt([output]))).has(output)) {
    const detail = extension
      ? `${output} is kept if the build fails.`
      : `${output} and everything in it will be deleted. It is kept if the build fails, and left alone unless ${title} made it.`;
    await answered(confirm(`Replace ${posix.basename(output)}?`, detail, 'Replace'));
  }
  return { cluster, folders, output, sbatchArgs };
}

async function askOutput(
  { askText }: Dialogs,
  title: string,
  value: string,
  extension: string,
  { account }: BuildFolders,
): Promise<string> {
  const prompt = 'Its path on the cluster';
  const text = await askText({ title, prompt, value }, (typed) => {
    if (!/^~?\/.*[^/.]$/.test(typed)) return 'Type a path that starts with / or ~/.';
    return typed.endsWith(extension) ? undefined : `End it in ${extension}.`;
  });
  return posix.normalize(underHome(account, text));
}

async function askOptions(
  { askText }: Dialogs,
  title: string,
  value: string,
): Promise<string[] | undefined> {
  const prompt = "sbatch's options for the job that builds it. Leave it empty for the defaults.";
  const text = await askText({ title, prompt, value }, (typed) =>
    /^(-|$)/.test(typed) ? undefined : 'Type options, such as --time=1:00:00.',
  );
  return text ? directiveWords(`#!/bin/bash\n#SBATCH ${text}`) : undefined;
}

function caution({ areas }: BuildFolders, output: string): string | undefined {
  const area = areaHolding(areas, output);
  if (area?.name === HOME) return 'Counts against your home quota';
  return area && describePurge(area);
}
