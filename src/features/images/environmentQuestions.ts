// Making environments, installing an EDF, and deleting either or an image.
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { slug } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import type { Image } from '../../cluster/storage/images';
import { inMemory } from '../../remote/transfer/items';
import type { SiteProfile } from '../../sites/profile';
import { nameJobs, submittedId } from '../../slurm/job';
import type { AttachContext } from '../attach/context';
import { confirmAndDelete } from '../files/deleteQuestions';
import type { RunContext } from '../runs/context';
import { answered, type Dialogs } from '../shared/dialogs';
import { blamePackages } from './blame';
import { joinContexts } from './buildContext';
import type { ImageContext } from './context';
import { edfName } from './edf';
import { checkRecipe } from './fault';
import type { BuildHost, RecipeFile } from './host';
import { edfPath, hasOtherEdf, installEdf, jobsUsing } from './operations';
import { productName, reviewBuild } from './review';
import { buildInJob, type StartedBuild, type Work } from './run';
import { declaredName, namesFiles } from './statements';

export const ENVIRONMENT_TITLE = 'Create Environment';

/** About the least that each takes. */
const NEEDS = {
  venv: { bytes: 200 * 1024 ** 2, files: 5000 },
  conda: { bytes: 1024 ** 3, files: 20_000 },
};

export async function createEnvironment(
  context: ImageContext,
  host: BuildHost,
  file: RecipeFile,
): Promise<StartedBuild> {
  const title = ENVIRONMENT_TITLE;
  const method = /\.ya?ml$/i.test(file.name) ? 'conda' : 'venv';
  const place = await file.findOnCluster();
  const cluster = place?.cluster ?? (await host.pickCluster());
  if (method === 'conda') await checkCondaRule(host.dialogs, cluster.site);

  const name = declaredName(file.text) ?? slug(productName(file), 'environment');
  const offline =
    method === 'venv' && !cluster.site.nodes.internet ? ", from the site's own wheels" : '';
  const summary = `A job makes a ${method === 'conda' ? 'conda environment' : 'venv'} from ${file.name}${offline}.`;
  const plan = await reviewBuild(host, cluster, { title, summary, name, extension: '' });

  // What it names has to be there too, and an editable install has to stay there.
  const project = !place && namesFiles(file.text) ? await file.sendProject(cluster) : undefined;
  const remote = project === undefined ? place?.path : posix.join(project, file.path);
  const build = await buildInJob(context, host, plan, workFor(method, file, remote), NEEDS[method]);
  return { ...build, blame: (log) => blamePackages(file.text, log) };
}

/** In the file's folder on the cluster, or with the file alone. */
function workFor(method: Work['method'], { name, bytes }: RecipeFile, remote?: string): Work {
  const files = remote === undefined ? [{ ...inMemory(bytes), path: name }] : [];
  const folder = posix.dirname(remote ?? name);
  return { method, source: `./${name}`, folder, context: joinContexts([{ files }]) };
}

async function checkCondaRule({ confirm }: Dialogs, { name, rules }: SiteProfile): Promise<void> {
  if (rules.conda === 'forbidden') {
    throw new HpcError('unsupported', `${name} doesn't allow conda.`, {
      nextStep: rules.condaNote ?? 'Use a requirements.txt, or build an image.',
    });
  }
  if (rules.conda === 'discouraged') {
    await answered(
      confirm(`${name} advises against conda.`, rules.condaNote ?? '', 'Use Conda Anyway'),
    );
  }
}

/** For that of a uv.lock, which the next job that needs it gets again. */
export async function askToDeleteImage(
  context: RunContext & Pick<AttachContext, 'allocations'>,
  dialogs: Dialogs,
  cluster: Cluster,
  image: Image,
): Promise<void> {
  const { path } = image;
  const ids = [
    ...new Set((await jobsUsing(context, cluster, image)).map(({ id }) => submittedId(id))),
  ];
  if (ids[0]) {
    throw new HpcError('bad-input', `${posix.basename(path)} is in use by ${nameJobs(ids)}.`, {
      nextStep: 'Delete it when no job runs in it or waits to.',
    });
  }
  await confirmAndDelete(context, dialogs, cluster, [path], {
    onEnd: () => void cluster.images.tryRefresh(),
  });
}

/** An EDF that is in no file yet needs a name to be installed under. */
export async function askToInstallUntitled(host: BuildHost, text: string): Promise<void> {
  const name = await host.dialogs.askText(
    {
      title: 'Install EDF',
      prompt: 'Its name, as srun --environment will take it',
      placeHolder: 'pytorch',
    },
    (value) =>
      /^\w[\w.-]*$/.test(value) ? undefined : 'Use letters, digits, dots, hyphens and underscores.',
  );
  const file = `${edfName(name)}.toml`;
  const source = { text, encoding: 'utf-8', bytes: Buffer.from(text) } as const;
  await askToInstallEdf(host, { ...source, name: file, fullPath: `/.edf/${file}` });
}

export async function askToInstallEdf(
  host: BuildHost,
  file: Pick<RecipeFile, 'name' | 'fullPath' | 'text' | 'encoding' | 'bytes'>,
): Promise<void> {
  const { confirm, notify, withStatusProgress } = host.dialogs;
  const edf = await host.loadLanguage('edf');
  if (!edf.recognises(file.fullPath, file.text)) {
    throw new HpcError('bad-input', `${file.name} is not an EDF.`, {
      nextStep: 'Choose a TOML file that sets "image" or "base_environment".',
    });
  }
  checkRecipe(edf, file.name, file);
  const cluster = await host.pickCluster();
  const name = edfName(file.name);
  const path = edfPath(name);
  if (await hasOtherEdf(cluster, name, file.bytes)) {
    const detail = `The one on ${cluster.config.name} differs from ${file.name}.`;
    await answered(confirm(`Replace ~/${path}?`, detail, 'Replace'));
  }
  await withStatusProgress(`Installing ${file.name}`, installEdf(cluster, name, file.bytes));
  notify(
    'Information',
    `Installed ~/${path} on ${cluster.config.name}. Use it with srun --environment=${name}.`,
  );
}
