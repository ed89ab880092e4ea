import { posix } from 'node:path';
import { HpcError } from '../../../base/errors';
import { readRange } from '../../../remote/readRange';
import { inMemory } from '../../../remote/transfer/items';
import { upload } from '../../files/upload';
import type { Services } from '../../shared/vscode/command';
import { answered, confirm, notify } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { withStatusProgress } from '../../shared/vscode/progress';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';
import { edfName } from '../edf';
import { checkRecipe } from '../fault';
import { pointingTo } from './follow';
import { openRecipe, type RecipeFile } from './recipeFile';

const EDF_FILES = { title: 'Install EDF', pattern: /\.toml$/i, glob: '**/*.toml' };

export async function installEdf(services: Services, given?: unknown): Promise<void> {
  checkTrusted();
  const file = await openRecipe(EDF_FILES, given);
  await pointingTo(services, file.uri, install(services, file));
}

async function install({ workbench }: Services, file: RecipeFile): Promise<void> {
  const { edf } = await import('../../../languages/edf');
  if (!edf.recognises(file.uri.path, file.text)) {
    throw new HpcError('bad-input', `${file.name} is not an EDF.`, {
      nextStep: 'Choose a TOML file that sets "image" or "base_environment".',
    });
  }
  checkRecipe(edf, file.name, file);
  const cluster = await pickCluster(workbench);
  const { home } = await cluster.connect();
  const name = edfName(file.name);
  const path = `.edf/${name}.toml`;
  const wanted = { from: 0, maxBytes: file.bytes.length, mode: 'exact' } as const;
  const old = await cluster.run(readRange(posix.join(home, path), wanted));
  if (typeof old !== 'string' && (old.size > wanted.maxBytes || !old.content.equals(file.bytes))) {
    const detail = `The one on ${cluster.config.name} differs from ${file.name}.`;
    await answered(confirm(`Replace ~/${path}?`, detail, 'Replace'));
  }
  const sent = upload(cluster, home, [{ ...inMemory(file.bytes), path }]);
  await withStatusProgress(
    `Installing ${file.name}`,
    sent.then(() => cluster.images.tryRefresh()),
  );
  notify(
    'Information',
    `Installed ~/${path} on ${cluster.config.name}. Use it with srun --environment=${name}.`,
  );
}
