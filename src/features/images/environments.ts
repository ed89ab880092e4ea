import type { Image } from '../../cluster/storage/images';
import type { SiteProfile } from '../../sites/profile';
import { containerAt, type Environment } from '../attach/environment';

/** One word for an image or an environment, by which a preset's alias and jobs remember it. */
export function referenceTo({ kind, path }: Pick<Image, 'kind' | 'path'>): string {
  return kind === 'conda' || kind === 'venv' ? `${kind}://${path}` : path;
}

/** What a job needs for a container's name, or for what `referenceTo` gave. */
export function environmentAt(site: SiteProfile, reference: string): Environment {
  const [, kind, path] = /^(conda|venv):\/\/(.+)/s.exec(reference) ?? [];
  const isEnvironment = (kind === 'conda' || kind === 'venv') && path !== undefined;
  return isEnvironment
    ? environmentOf(site, { kind, path })
    : { container: containerAt(reference) };
}

/** A preset's environment with another in its place. Its modules and a container's binds stay. */
export function replacing(old: Environment, { container, ...rest }: Environment): Environment {
  if (container) return { modules: old.modules, container: { ...old.container, ...container } };
  return { ...rest, modules: [...new Set([...(old.modules ?? []), ...(rest.modules ?? [])])] };
}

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
