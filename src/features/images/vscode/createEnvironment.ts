import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { slug } from '../../../base/text';
import { inMemory } from '../../../remote/transfer/items';
import type { SiteProfile } from '../../../sites/profile';
import type { Services } from '../../shared/vscode/command';
import { rootOf } from '../../shared/vscode/documents';
import { answered, confirm } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { placeOnCluster } from '../../submit/vscode/places';
import { sendProject } from '../../submit/vscode/sendProject';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';
import { blamePackages } from '../blame';
import { joinContexts } from '../buildContext';
import type { Blamer } from '../fault';
import { declaredName, namesFiles } from '../statements';
import { follow, pointingTo } from './follow';
import { openRecipe, productName, type RecipeFile } from './recipeFile';
import { reviewBuild } from './review';
import { buildInJob, type Work } from './run';

const title = 'Create Environment';

const PACKAGE_LISTS = {
  title,
  pattern: /requirements.*\.txt$|(env|conda).*\.ya?ml$/i,
  glob: '**/{*requirements*.txt,environment*.yml,environment*.yaml}',
};

/** About the least that each takes. */
const NEEDS = {
  venv: { bytes: 200 * 1024 ** 2, files: 5000 },
  conda: { bytes: 1024 ** 3, files: 20_000 },
};

export async function createEnvironment(services: Services, given?: unknown): Promise<void> {
  checkTrusted();
  const file = await openRecipe(PACKAGE_LISTS, given);
  const method = /\.ya?ml$/i.test(file.name) ? 'conda' : 'venv';
  const place = await placeOnCluster(services.workbench, file.uri);
  const cluster = place?.cluster ?? (await pickCluster(services.workbench));
  if (method === 'conda') await checkCondaRule(cluster.site);

  const name = declaredName(file.text) ?? slug(productName(file), 'environment');
  const offline =
    method === 'venv' && !cluster.site.nodes.internet ? ", from the site's own wheels" : '';
  const summary = `A job makes a ${method === 'conda' ? 'conda environment' : 'venv'} from ${file.name}${offline}.`;
  const plan = await reviewBuild(services, cluster, { title, summary, name, extension: '' });

  // What it names has to be there too, and an editable install has to stay there.
  const needsProject =
    !place && vscode.workspace.getWorkspaceFolder(file.uri) && namesFiles(file.text);
  const project = needsProject
    ? await sendProject(services.workbench, cluster, file.uri, 'build')
    : undefined;
  const remote = project === undefined ? place?.path : posix.join(project, rootOf(file.uri).path);
  const work = workFor(method, file, remote);
  const jobId = await buildInJob(services, plan, work, NEEDS[method]);
  const blame: Blamer = (log) => blamePackages(file.text, log);
  await pointingTo(services, file.uri, follow(services, plan, jobId, method, blame));
}

/** In the file's folder on the cluster, or with the file alone. */
function workFor(method: Work['method'], { name, bytes }: RecipeFile, remote?: string): Work {
  const files = remote === undefined ? [{ ...inMemory(bytes), path: name }] : [];
  const folder = posix.dirname(remote ?? name);
  return { method, source: `./${name}`, folder, context: joinContexts([{ files }]) };
}

async function checkCondaRule({ name, rules }: SiteProfile): Promise<void> {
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
