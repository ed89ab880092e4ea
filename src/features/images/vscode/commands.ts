import * as vscode from 'vscode';
import type { Image } from '../../../cluster/storage/images';
import type { AttachContext } from '../../attach/context';
import type { LanguageServices } from '../../editing/vscode/commands';
import type { JobServices } from '../../jobs/vscode/services';
import { askForShell } from '../../nodes/vscode/nodeShell';
import type { RunContext } from '../../runs/context';
import type { Row } from '../../shared/row';
import { onRow, type Command, type Commands, type Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { openDocumentAt } from '../../shared/vscode/documents';
import { freshOutput, showError } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';
import type { ImageContext } from '../context';
import {
  askToDeleteImage,
  askToInstallEdf,
  askToInstallUntitled,
  createEnvironment,
  ENVIRONMENT_TITLE,
} from '../environmentQuestions';
import { environmentOf, referenceTo } from '../environments';
import { BuildFault } from '../fault';
import type { BuildHost, RecipeFile } from '../host';
import { jobScriptFor } from '../operations';
import { BUILD_TITLE, buildImage, pullImage } from '../questions';
import type { StartedBuild } from '../run';
import { announceWhenReady } from './follow';
import { openRecipe, pickRecipe, type RecipeKind } from './recipeFile';

type ImageServices = Services<ImageContext & AttachContext & RunContext> &
  LanguageServices &
  Pick<JobServices, 'logs'>;

interface ImageRow {
  readonly cluster: string;
  readonly image: Pick<Image, 'kind' | 'path'>;
}

const IMAGE_FILES: RecipeKind = {
  title: BUILD_TITLE,
  pattern: /\.def$|^(Singularity|Apptainer)\b|(Docker|Container)file/i,
  glob: '**/{*.def,Singularity,Apptainer,Dockerfile,Dockerfile.*,*.Dockerfile,Containerfile}',
};
const PACKAGE_LISTS: RecipeKind = {
  title: ENVIRONMENT_TITLE,
  pattern: /requirements.*\.txt$|(env|conda).*\.ya?ml$/i,
  glob: '**/{*requirements*.txt,environment*.yml,environment*.yaml}',
};
const EDF_FILES: RecipeKind = { title: 'Install EDF', pattern: /\.toml$/i, glob: '**/*.toml' };

const installFile = onRecipe(EDF_FILES, (services, file) =>
  askToInstallEdf(hostOf(services), file),
);

export const imageCommands: Commands<ImageServices> = {
  'hpc.buildImage': onRecipe(IMAGE_FILES, async (services, file) =>
    follow(services, await buildImage(services.workbench, hostOf(services), file)),
  ),
  'hpc.createEnvironment': onRecipe(PACKAGE_LISTS, async (services, file) =>
    follow(services, await createEnvironment(services.workbench, hostOf(services), file)),
  ),
  'hpc.installEdf': {
    interact(services, given?: unknown) {
      const active = vscode.window.activeTextEditor?.document;
      const document = given instanceof vscode.Uri ? openDocumentAt(given) : active;
      if (!document?.isUntitled || document.languageId !== 'edf')
        return installFile.interact(services, given as never);
      checkTrusted();
      return askToInstallUntitled(hostOf(services), document.getText());
    },
  },
  'hpc.pullImage': {
    async interact(services, row?: Row) {
      const cluster = await pickCluster(services.workbench, row);
      await follow(services, await pullImage(services.workbench, hostOf(services), cluster));
    },
  },
  'hpc.menu.attachToImage': onRow((_, { cluster, image }: ImageRow) => {
    const argument = { cluster, container: referenceTo(image) };
    return vscode.commands.executeCommand('hpc.menu.attachInContainer', argument);
  }),
  'hpc.menu.openImageShell': onRow(({ workbench }, row: ImageRow) => {
    const cluster = workbench.clusters.get(row.cluster);
    return askForShell(workbench, cluster, environmentOf(cluster.site, row.image));
  }),
  'hpc.menu.newImageScript': onRow(async ({ workbench, startLanguages }, row: ImageRow) => {
    const cluster = workbench.clusters.get(row.cluster);
    const template = await jobScriptFor(cluster, row.image);
    await (await startLanguages()).openTemplate(template, cluster);
  }),
  'hpc.menu.deleteImage': {
    // The Delete key also reaches a cluster's heading.
    async interact({ workbench }, row?: Row) {
      if (row?.image)
        await askToDeleteImage(workbench, dialogs, await pickCluster(workbench, row), row.image);
    },
  },
  'hpc.menu.copyImagePath': onRow((_, { image }: ImageRow) =>
    vscode.env.clipboard.writeText(image.path),
  ),
};

function hostOf({ workbench, memory }: ImageServices): BuildHost {
  return {
    dialogs,
    memory,
    pickCluster: () => pickCluster(workbench),
    loadLanguage: async (id) =>
      id === 'edf'
        ? (await import('../../../languages/edf')).edf
        : (await import('../../../languages/apptainer')).apptainer,
    openOutput() {
      const output = freshOutput('HPC Build');
      return (text) => output.append(text);
    },
  };
}

/** A command for the file that was clicked, or else a picked one. A failure leads to its line. */
function onRecipe(
  kind: RecipeKind,
  run: (services: ImageServices, file: RecipeFile) => Promise<void>,
): Command<ImageServices> {
  return {
    async interact(services, given?: unknown) {
      checkTrusted();
      const uri = given instanceof vscode.Uri ? given : await pickRecipe(kind);
      try {
        await run(services, await openRecipe(services.workbench, uri));
      } catch (error) {
        if (!(error instanceof BuildFault) || !error.blame) throw error;
        const { line } = error.blame;
        const selection = new vscode.Range(line, 0, line, Number.MAX_SAFE_INTEGER);
        showError(error, services, {
          'Go to Line': () => vscode.window.showTextDocument(uri, { selection }),
        });
      }
    },
  };
}

/** Shows a build's log as it runs, and then its result. */
function follow(services: ImageServices, build: StartedBuild): Promise<void> {
  void services.workbench.quietly(services.logs.open(build.cluster, build.jobId));
  return announceWhenReady(services, build);
}
