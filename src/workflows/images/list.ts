import type { Environment } from '../../attach/environment';
import type { SiteProfile } from '../../sites/profile';
import type { Image } from '../../storage/images';

/** What a job needs to run in an image, or in an environment that we made. */
export function environmentOf(
  { builds }: SiteProfile,
  { kind, path }: Pick<Image, 'kind' | 'path'>,
): Environment {
  switch (kind) {
    case 'sif':
      return { container: { runtime: 'apptainer', image: path } };
    case 'sqsh':
      return { container: { runtime: 'pyxis', image: path } };
    case 'edf':
      return { container: { runtime: 'edf', image: path } };
    case 'venv':
      return { modules: builds.pythonModules, venv: path };
    case 'conda':
      return { modules: builds.condaModules, conda: path };
  }
}
