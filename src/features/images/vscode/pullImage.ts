import type { Cluster } from '../../../cluster/cluster';
import type { Row } from '../../shared/row';
import { askText, choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { answered } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { joinContexts } from '../buildContext';
import { findEngine } from '../laptopImage';
import {
  forApptainer,
  forDocker,
  forEnroot,
  nameFor,
  parseReference,
  type Reference,
} from '../reference';
import { tokenFor, usesEnroot } from '../runtime';
import { follow } from './follow';
import { reviewBuild } from './review';
import { buildInJob, buildOnLaptop, DOWNLOADED } from './run';

const title = 'Pull Image';

export async function pullImage(services: Services, row?: Row): Promise<void> {
  const cluster = await pickCluster(services.workbench, row);
  const reference = await askReference();
  const name = nameFor(reference);
  const isDocker = reference.scheme === 'docker';
  const isEnroot = isDocker && (await usesEnroot(cluster));

  if (isDocker && !isEnroot && (await prefersLaptop(cluster))) {
    await findEngine();
    const summary = `This computer pulls ${forDocker(reference)} and uploads it. A job converts it.`;
    const plan = await reviewBuild(services, cluster, { title, summary, name, extension: '.sif' });
    const jobId = await buildOnLaptop(services, plan, { reference: forDocker(reference) });
    return follow(services, plan, jobId, 'convert');
  }

  const token = isEnroot ? undefined : await tokenFor(services.workbench, reference.registry);
  const [method, source, extension] = isEnroot
    ? (['import', forEnroot(reference), '.sqsh'] as const)
    : (['convert', forApptainer(reference), '.sif'] as const);
  const summary = `A job downloads ${source}${token ? ', with your login for it' : ''}.`;
  const plan = await reviewBuild(services, cluster, { title, summary, name, extension });
  const work = { method, source, folder: '.', context: joinContexts([]), token };
  await follow(services, plan, await buildInJob(services, plan, work, DOWNLOADED), method);
}

async function askReference(): Promise<Reference> {
  const box = {
    title,
    prompt: "The image's name",
    placeHolder: 'nvcr.io/nvidia/pytorch:25.01-py3',
  };
  const text = await askText(box, (typed) =>
    parseReference(typed) ? undefined : 'Type [REGISTRY/]NAME[:TAG], with the name in lower case.',
  );
  return answered(Promise.resolve(parseReference(text)));
}

/** A site's clusters may differ in this, so its profile only sets the first choice. */
async function prefersLaptop({ site }: Cluster): Promise<boolean> {
  if (site.nodes.internet) return false;
  return choose(title, "The site's nodes have no internet. Where should it be downloaded?", [
    { label: 'On This Computer', description: 'with Docker or Podman', value: true },
    { label: 'On a Node', description: 'if they can reach this registry', value: false },
  ]);
}
