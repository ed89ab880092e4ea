import type { Image } from '../../cluster/storage/images';
import { TEMPLATES, type Template } from '../../languages/sbatch/templates';
import { quoteForShell } from '../../remote/quote';
import type { SiteProfile } from '../../sites/profile';
import { edfName } from './edf';
import { environmentOf } from './environments';

type ImageFile = Pick<Image, 'kind' | 'path'>;

const COMMAND = '${7:python train.py}';

/** The template for a container job, with its last lines running this image or environment. */
export function templateFor(site: SiteProfile, image: ImageFile, conda = 'conda'): Template {
  const { body = [] } = TEMPLATES.find(({ name }) => name === 'Job in Apptainer') ?? {};
  const head = body.slice(
    0,
    body.findIndex((line) => line.startsWith('apptainer ')),
  );
  const { modules = [] } = environmentOf(site, image);
  const loads = modules.map((name) => `module load ${name}`);
  return {
    name: image.path,
    description: '',
    body: [...head, ...loads, ...linesFor(image, conda)],
  };
}

function linesFor({ kind, path }: ImageFile, conda: string): string[] {
  // Text for the shell, and then for a snippet.
  const word = (text: string): string => quoteForShell([text]).replace(/[\\$}]/g, '\\$&');
  const srun = 'srun --cpus-per-task="\\$SLURM_CPUS_PER_TASK"';
  const inStep = (option: string): string[] => [
    `${srun} ${option} \\\\`,
    `  --container-mounts="\\$PWD:\\$PWD" --container-workdir="\\$PWD" ${COMMAND}`,
  ];
  switch (kind) {
    case 'sif':
      return [
        'apptainer exec --nv --bind "\\$SLURM_SUBMIT_DIR:/work" --pwd /work \\\\',
        `  ${word(path)} ${COMMAND}`,
      ];
    case 'edf': {
      const isInSearchPath = /\/\.edf\/[\w.-]+(?<!\.edf)\.toml$/.test(path);
      return inStep(`--environment=${word(isInSearchPath ? edfName(path) : path)}`);
    }
    case 'sqsh':
      return inStep(`--container-image=${word(path)}`);
    case 'venv':
      return [`source ${word(`${path}/bin/activate`)}`, COMMAND];
    case 'conda': {
      // Only conda holds the output back until the end, and only conda knows this option.
      const run = conda.endsWith('mamba') ? 'run' : 'run --no-capture-output';
      return [`${word(conda)} ${run} --prefix ${word(path)} ${COMMAND}`];
    }
  }
}
