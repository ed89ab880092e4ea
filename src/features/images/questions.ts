// Building and pulling an image, up to the start of its job.
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { counted, slug } from '../../base/text';
import { formatBytes, totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import type { Need } from '../../cluster/storage/room';
import { answered, type Dialogs } from '../shared/dialogs';
import { blameDefinition, blameDockerfile } from './blame';
import { joinContexts, type BuildContext } from './buildContext';
import type { ImageContext } from './context';
import { definitionContext, needsInternet, registryOf } from './definition';
import { dockerContext, findDockerRoot } from './dockerfile';
import { checkRecipe, type BuildFault } from './fault';
import type { BuildHost, RecipeFile, SourceFolder } from './host';
import { findEngine } from './laptopImage';
import {
  forApptainer,
  forDocker,
  forEnroot,
  nameFor,
  parseReference,
  type Reference,
} from './reference';
import { productName, reviewBuild } from './review';
import { buildInJob, buildOnLaptop, type StartedBuild } from './run';
import { tokenFor, usesEnroot } from './runtime';

export const BUILD_TITLE = 'Build Image';
const PULL_TITLE = 'Pull Image';

/** The least that an image from a registry is likely to take. */
const DOWNLOADED: Need = { bytes: 1024 ** 3, files: 1 };

interface Subject {
  readonly file: RecipeFile;
  readonly cluster: Cluster;
  readonly title: string;
  readonly name: string;
  /** The file's folder, if it is on the cluster already. */
  readonly inPlace?: { readonly context: BuildContext; readonly folder: string };
}

export async function buildImage(
  context: ImageContext,
  host: BuildHost,
  file: RecipeFile,
): Promise<StartedBuild> {
  const isDefinition = file.name.endsWith('.def') || /^\s*bootstrap\s*:/im.test(file.text);
  if (isDefinition) {
    checkRecipe(await host.loadLanguage('apptainer'), file.name, file);
  } else if (!/^\s*FROM\s/im.test(file.text)) {
    throw new HpcError('bad-input', `${file.name} has no "Bootstrap:" or "FROM" line.`, {
      nextStep: 'Choose an Apptainer definition file or a Dockerfile.',
    });
  }
  const place = await file.findOnCluster();
  const subject = {
    file,
    cluster: place?.cluster ?? (await host.pickCluster()),
    title: BUILD_TITLE,
    name: slug(productName(file), 'image'),
    inPlace: place && { context: joinContexts([]), folder: posix.dirname(place.path) },
  };
  if (isDefinition) return fromDefinition(context, host, subject);
  const build = (await usesEnroot(subject.cluster)) ? withPodman : withLaptopDocker;
  return build(context, host, subject);
}

async function fromDefinition(
  context: ImageContext,
  host: BuildHost,
  { file, cluster, title, name, inPlace }: Subject,
): Promise<StartedBuild> {
  const sent = inPlace ?? (await definitionContext(file.root, file.path, file.text));
  const downloads = needsInternet(file.text);
  if (downloads && !cluster.site.nodes.internet) {
    const question = `${file.name} downloads its base, and the site's nodes have no internet.`;
    const detail = 'Use Pull Image and start from that .sif, or build a Dockerfile instead.';
    await answered(host.dialogs.confirm(question, detail, 'Build Anyway'));
  }
  const summary = `${describeContext(sent.context)}A job builds ${file.name} with --fakeroot.`;
  const plan = await reviewBuild(host, cluster, { title, summary, name, extension: '.sif' });
  const source = `./${inPlace || sent.folder !== '.' ? file.name : file.path}`;
  const token = await tokenFor(context, registryOf(file.text));
  const work = { ...sent, method: 'definition', source, token } as const;
  const need = downloads ? DOWNLOADED : { bytes: 0, files: 1 };
  const build = await buildInJob(context, host, plan, work, need);
  return { ...build, blame: (log) => blameDefinition(file.text, log) };
}

async function withPodman(
  context: ImageContext,
  host: BuildHost,
  { file, cluster, title, name, inPlace }: Subject,
): Promise<StartedBuild> {
  const { root, path, fault } = await dockerRootOf(file);
  if (fault) throw fault;
  const sent = inPlace?.context ?? (await dockerContext(root, path, file.text));
  const summary = `${describeContext(sent)}A job runs podman and enroot, then writes an EDF.`;
  const plan = await reviewBuild(host, cluster, { title, summary, name, extension: '.sqsh' });
  const upToRoot = posix.dirname(path).replace(/[^/]+/g, (part) => (part === '.' ? part : '..'));
  const folder = inPlace ? posix.join(inPlace.folder, upToRoot) : '.';
  const work = { method: 'podman', source: `./${path}`, folder, context: sent } as const;
  const build = await buildInJob(context, host, plan, work, DOWNLOADED);
  return { ...build, blame: (log) => blameDockerfile(file.text, log) };
}

async function withLaptopDocker(
  context: ImageContext,
  host: BuildHost,
  { file, cluster, title, name }: Subject,
): Promise<StartedBuild> {
  await findEngine();
  // Docker itself tells of a missing source at once, and knows which stages it needs.
  const { root, path } = await dockerRootOf(file);
  const summary = `This computer builds ${file.name} and uploads it. A job converts it.`;
  const plan = await reviewBuild(host, cluster, { title, summary, name, extension: '.sif' });
  return buildOnLaptop(context, host, plan, {
    dockerfile: path,
    tag: `hpc-workbench/${name}`,
    context: root.diskPath ?? (await dockerContext(root, path, file.text)),
    blame: (log) => blameDockerfile(file.text, log),
  });
}

async function dockerRootOf(
  file: RecipeFile,
): Promise<{ root: SourceFolder; path: string; fault?: BuildFault }> {
  const { root, path } = file;
  const { folder, fault } = await findDockerRoot(root, path, file.text);
  return folder === '.' ? { root, path, fault } : { root: file.folder, path: file.name, fault };
}

function describeContext({ files }: BuildContext): string {
  if (files.length === 0) return '';
  return `Sends ${counted(files.length, 'file')} (${formatBytes(totalSize(files))}). `;
}

export async function pullImage(
  context: ImageContext,
  host: BuildHost,
  cluster: Cluster,
): Promise<StartedBuild> {
  const title = PULL_TITLE;
  const reference = await askReference(host.dialogs);
  const name = nameFor(reference);
  const isDocker = reference.scheme === 'docker';
  const isEnroot = isDocker && (await usesEnroot(cluster));

  if (isDocker && !isEnroot && (await prefersLaptop(host.dialogs, cluster))) {
    await findEngine();
    const summary = `This computer pulls ${forDocker(reference)} and uploads it. A job converts it.`;
    const plan = await reviewBuild(host, cluster, { title, summary, name, extension: '.sif' });
    return buildOnLaptop(context, host, plan, { reference: forDocker(reference) });
  }

  const token = isEnroot ? undefined : await tokenFor(context, reference.registry);
  const [method, source, extension] = isEnroot
    ? (['import', forEnroot(reference), '.sqsh'] as const)
    : (['convert', forApptainer(reference), '.sif'] as const);
  const summary = `A job downloads ${source}${token ? ', with your login for it' : ''}.`;
  const plan = await reviewBuild(host, cluster, { title, summary, name, extension });
  const work = { method, source, folder: '.', context: joinContexts([]), token };
  return buildInJob(context, host, plan, work, DOWNLOADED);
}

async function askReference({ askText }: Dialogs): Promise<Reference> {
  const box = {
    title: PULL_TITLE,
    prompt: "The image's name",
    placeHolder: 'nvcr.io/nvidia/pytorch:25.01-py3',
  };
  const text = await askText(box, (typed) =>
    parseReference(typed) ? undefined : 'Type [REGISTRY/]NAME[:TAG], with the name in lower case.',
  );
  return answered(Promise.resolve(parseReference(text)));
}

/** A site's clusters may differ in this, so its profile only sets the first choice. */
async function prefersLaptop({ choose }: Dialogs, { site }: Cluster): Promise<boolean> {
  if (site.nodes.internet) return false;
  return choose(PULL_TITLE, "The site's nodes have no internet. Where should it be downloaded?", [
    { label: 'On This Computer', description: 'with Docker or Podman', value: true },
    { label: 'On a Node', description: 'if they can reach this registry', value: false },
  ]);
}
