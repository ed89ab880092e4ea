import { posix } from 'node:path';
import { HpcError } from '../../../base/errors';
import { slug } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import type { Services } from '../../shared/vscode/command';
import { folderOf, rootOf, type Rooted } from '../../shared/vscode/documents';
import { answered, confirm } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { placeOnCluster } from '../../submit/vscode/places';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';
import { blameDefinition, blameDockerfile } from '../blame';
import { joinContexts, type BuildContext } from '../buildContext';
import { definitionContext, needsInternet, registryOf } from '../definition';
import { dockerContext, findDockerRoot } from '../dockerfile';
import { checkRecipe, type BuildFault } from '../fault';
import { findEngine } from '../laptopImage';
import { tokenFor, usesEnroot } from '../runtime';
import { follow, pointingTo } from './follow';
import { openRecipe, productName, treeAt, type RecipeFile } from './recipeFile';
import { reviewBuild } from './review';
import { buildInJob, buildOnLaptop, describeContext, DOWNLOADED } from './run';

const title = 'Build Image';

const IMAGE_FILES = {
  title,
  pattern: /\.def$|^(Singularity|Apptainer)\b|(Docker|Container)file/i,
  glob: '**/{*.def,Singularity,Apptainer,Dockerfile,Dockerfile.*,*.Dockerfile,Containerfile}',
};

interface Subject {
  readonly file: RecipeFile;
  readonly cluster: Cluster;
  readonly name: string;
  /** The file's folder, if it is on the cluster already. */
  readonly inPlace?: { readonly context: BuildContext; readonly folder: string };
}

export async function buildImage(services: Services, given?: unknown): Promise<void> {
  checkTrusted();
  const file = await openRecipe(IMAGE_FILES, given);
  const isDefinition = file.name.endsWith('.def') || /^\s*bootstrap\s*:/im.test(file.text);
  if (!isDefinition && !/^\s*FROM\s/im.test(file.text)) {
    throw new HpcError('bad-input', `${file.name} has no "Bootstrap:" or "FROM" line.`, {
      nextStep: 'Choose an Apptainer definition file or a Dockerfile.',
    });
  }
  const build = async (): Promise<void> => {
    if (isDefinition) {
      const { apptainer } = await import('../../../languages/apptainer');
      checkRecipe(apptainer, file.name, file);
    }
    const place = await placeOnCluster(services.workbench, file.uri);
    const subject = {
      file,
      cluster: place?.cluster ?? (await pickCluster(services.workbench)),
      name: slug(productName(file), 'image'),
      inPlace: place && { context: joinContexts([]), folder: posix.dirname(place.path) },
    };
    if (isDefinition) return fromDefinition(services, subject);
    return ((await usesEnroot(subject.cluster)) ? withPodman : withLaptopDocker)(services, subject);
  };
  await pointingTo(services, file.uri, build());
}

async function fromDefinition(services: Services, subject: Subject): Promise<void> {
  const { file, cluster, name, inPlace } = subject;
  const { root, path } = rootOf(file.uri);
  const { context, folder } = inPlace ?? (await definitionContext(treeAt(root), path, file.text));
  const downloads = needsInternet(file.text);
  if (downloads && !cluster.site.nodes.internet) {
    const question = `${file.name} downloads its base, and the site's nodes have no internet.`;
    const detail = 'Use Pull Image and start from that .sif, or build a Dockerfile instead.';
    await answered(confirm(question, detail, 'Build Anyway'));
  }
  const summary = `${describeContext(context)}A job builds ${file.name} with --fakeroot.`;
  const plan = await reviewBuild(services, cluster, { title, summary, name, extension: '.sif' });
  const source = `./${inPlace || folder !== '.' ? file.name : path}`;
  const token = await tokenFor(services.workbench, registryOf(file.text));
  const work = { method: 'definition', source, folder, context, token } as const;
  const jobId = await buildInJob(
    services,
    plan,
    work,
    downloads ? DOWNLOADED : { bytes: 0, files: 1 },
  );
  await follow(services, plan, jobId, work.method, (log) => blameDefinition(file.text, log));
}

async function withPodman(services: Services, subject: Subject): Promise<void> {
  const { file, cluster, name, inPlace } = subject;
  const { root, path, fault } = await dockerRootOf(file);
  if (fault) throw fault;
  const context = inPlace?.context ?? (await dockerContext(treeAt(root), path, file.text));
  const summary = `${describeContext(context)}A job runs podman and enroot, then writes an EDF.`;
  const plan = await reviewBuild(services, cluster, { title, summary, name, extension: '.sqsh' });
  const upToRoot = posix.dirname(path).replace(/[^/]+/g, (part) => (part === '.' ? part : '..'));
  const folder = inPlace ? posix.join(inPlace.folder, upToRoot) : '.';
  const work = { method: 'podman', source: `./${path}`, folder, context } as const;
  const jobId = await buildInJob(services, plan, work, DOWNLOADED);
  await follow(services, plan, jobId, work.method, (log) => blameDockerfile(file.text, log));
}

async function withLaptopDocker(
  services: Services,
  { file, cluster, name }: Subject,
): Promise<void> {
  await findEngine();
  // Docker itself tells of a missing source at once, and knows which stages it needs.
  const { root, path } = await dockerRootOf(file);
  const summary = `This computer builds ${file.name} and uploads it. A job converts it.`;
  const plan = await reviewBuild(services, cluster, { title, summary, name, extension: '.sif' });
  const jobId = await buildOnLaptop(services, plan, {
    dockerfile: path,
    tag: `hpc-workbench/${name}`,
    context:
      root.scheme === 'file' ? root.fsPath : await dockerContext(treeAt(root), path, file.text),
    blame: (log) => blameDockerfile(file.text, log),
  });
  await follow(services, plan, jobId, 'convert');
}

async function dockerRootOf(file: RecipeFile): Promise<Rooted & { readonly fault?: BuildFault }> {
  const { root, path } = rootOf(file.uri);
  const { folder, fault } = await findDockerRoot(treeAt(root), path, file.text);
  return folder === '.'
    ? { root, path, fault }
    : { root: folderOf(file.uri), path: file.name, fault };
}
