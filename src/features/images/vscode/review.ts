import { posix } from 'node:path';
import type { Cluster } from '../../../cluster/cluster';
import { areaHolding, HOME } from '../../../cluster/storage/areas';
import { directiveWords } from '../../../languages/sbatch/directives';
import { entriesAt } from '../../../remote/files/look';
import { quoteForShell } from '../../../remote/quote';
import { nodeGroups } from '../../../slurm/facts';
import { pickAccount } from '../../shared/pickers';
import { remembered } from '../../shared/remembered';
import { underHome } from '../../shared/remoteFolder';
import { askText, choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { answered, confirm } from '../../shared/vscode/messages';
import { withStatusProgress } from '../../shared/vscode/progress';
import { describePurge } from '../../storage/usageText';
import { hiddenFromNodes } from '../../submit/unsharedNodes';
import { buildOptions } from '../jobOptions';
import { findPlaces, type Places } from '../places';

export interface Proposal {
  readonly title: string;
  /** What will happen, in a sentence. */
  readonly summary: string;
  readonly name: string;
  /** None for an environment, which is a folder. */
  readonly extension: '.sif' | '.sqsh' | '';
}

/** What the user has agreed to. */
export interface Plan {
  readonly cluster: Cluster;
  readonly places: Places;
  readonly output: string;
  readonly sbatchArgs: readonly string[];
}

/** Shows where a build's result will go and what its job asks for. Either can be changed. */
export async function reviewBuild(
  { memory }: Services,
  cluster: Cluster,
  { title, summary, name, extension }: Proposal,
): Promise<Plan> {
  if (!cluster.site.nodes.sharesFiles) throw hiddenFromNodes("a build's files");
  const places = await withStatusProgress(`Reading ${cluster.config.name}`, findPlaces(cluster));
  const { host } = cluster.config;
  const lastFolder = remembered(memory, extension ? 'imageFolder ' : 'environmentFolder ', host);
  const lastOptions = remembered(memory, 'buildOptions ', host);
  const folder = lastFolder.get() ?? (extension ? places.images : places.environments);
  let output = posix.join(folder, name + extension);
  const defaults = async (): Promise<string[]> =>
    buildOptions(
      cluster.site,
      await cluster.run(nodeGroups()),
      await pickAccount(dialogs, cluster),
      {
        unpacksInMemory: extension === '.sqsh',
      },
    );
  let sbatchArgs = lastOptions.get() ?? (await defaults());

  for (;;) {
    const options = quoteForShell(sbatchArgs);
    const step = await choose(`${title} on ${cluster.config.name}`, 'Start, or change a setting', [
      { label: 'Start', detail: summary, value: 'start' },
      { label: 'Save As…', description: caution(places, output), detail: output, value: 'output' },
      { label: 'Job Options…', detail: options, value: 'options' },
    ]);
    if (step === 'start') break;
    if (step === 'output') {
      output = await askOutput(title, output, extension, places);
      await lastFolder.set(posix.dirname(output));
    } else {
      const typed = await askOptions(title, options);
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
  return { cluster, places, output, sbatchArgs };
}

async function askOutput(
  title: string,
  value: string,
  extension: string,
  { account }: Places,
): Promise<string> {
  const prompt = 'Its path on the cluster';
  const text = await askText({ title, prompt, value }, (typed) => {
    if (!/^~?\/.*[^/.]$/.test(typed)) return 'Type a path that starts with / or ~/.';
    return typed.endsWith(extension) ? undefined : `End it in ${extension}.`;
  });
  return posix.normalize(underHome(account, text));
}

async function askOptions(title: string, value: string): Promise<string[] | undefined> {
  const prompt = "sbatch's options for the job that builds it. Leave it empty for the defaults.";
  const text = await askText({ title, prompt, value }, (typed) =>
    /^(-|$)/.test(typed) ? undefined : 'Type options, such as --time=60.',
  );
  return text ? directiveWords(`#!/bin/bash\n#SBATCH ${text}`) : undefined;
}

function caution({ areas }: Places, output: string): string | undefined {
  const area = areaHolding(areas, output);
  if (area?.name === HOME) return 'Counts against your home quota';
  return area && describePurge(area);
}
