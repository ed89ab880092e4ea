/** An image in a registry. */
export interface Reference {
  readonly scheme: string;
  readonly registry: string;
  /** The repository, with its tag or digest if one was given. */
  readonly image: string;
}

const DOCKER_HUB = 'docker.io';
const DOCKER_HUB_NAMES = /^(index\.|registry-1\.)(?=docker\.io$)/;
const SCHEME = /^(docker|oras|library):\/\//;
const REGISTRY = /^(localhost|[a-z\d-]+(?:\.[a-z\d-]+)+|[a-z\d-]+(?=:))(:\d+)?(?=[/#])/i;
const IMAGE = /^[a-z\d][a-z\d._/-]*(:\w[\w.-]*)?(@sha256:[a-f\d]{64})?$/;

/** Takes what people paste: Docker's form, Apptainer's, Enroot's, or a whole `docker pull`. */
export function parseReference(text: string): Reference | undefined {
  const word = text.trim().replace(/^(docker|podman|apptainer|singularity) +pull +/, '');
  const scheme = SCHEME.exec(word)?.[1] ?? 'docker';
  const rest = word.replace(SCHEME, '');
  const named = REGISTRY.exec(rest)?.[0];
  const image = named === undefined ? rest : rest.slice(named.length + 1);
  const registry = named ?? (scheme === 'library' ? '' : DOCKER_HUB);
  return IMAGE.test(image) ? { scheme, registry, image } : undefined;
}

export function isSameRegistry(one: string, other = ''): boolean {
  const plain = (host: string): string => host.toLowerCase().replace(DOCKER_HUB_NAMES, '');
  return plain(one) === plain(other);
}

export function forDocker({ registry, image }: Reference): string {
  return registry ? `${registry}/${image}` : image;
}

export function forApptainer(reference: Reference): string {
  return `${reference.scheme}://${forDocker(reference)}`;
}

export function forEnroot({ registry, image }: Reference): string {
  return `docker://${registry === DOCKER_HUB ? '' : `${registry}#`}${image}`;
}

/** For its file: `pytorch-25.01-py3`. */
export function nameFor({ image }: Reference): string {
  const [, name = image, tag = 'latest'] = /([^/:@]+)(?::([^@]+))?(?:@.*)?$/.exec(image) ?? [];
  return tag === 'latest' ? name : `${name}-${tag}`;
}
