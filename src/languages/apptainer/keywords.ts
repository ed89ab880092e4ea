export const KEYWORDS = {
  Bootstrap: 'The agent that fetches the base system. It comes first, and starts a stage.',
  From: "The base image, in the agent's own form.",
  Stage: 'A name by which later stages copy files from this one.',
  Registry: 'The registry to pull from, if From names none.',
  Namespace: 'The namespace in the registry, if From names none.',
  Library: 'The address of the library server.',
  Fingerprints: 'PGP keys that must all have signed the base image, separated by commas.',
  IncludeCmd: 'Accepted for old files. No agent reads it.',
  MirrorURL: 'Where the packages, or the busybox program, are downloaded from.',
  UpdateURL: 'A second repository, for updates.',
  OSVersion: "The distribution's release. It fills in %{OSVERSION} in an address.",
  Include: 'More packages for the base system.',
  Setopt: "Options for the package manager's --setopt.",
  ConfURL: 'The address of a pacman.conf to use.',
  Product: 'The SUSE Linux Enterprise product to register.',
  User: 'The account for that registration.',
  Regcode: 'The code for that registration.',
  ProductPGP: "The key that signs the product's packages.",
  RegisterURL: 'The registration server.',
  Modules: 'SUSE modules to turn on, separated by commas.',
  OtherURL0: 'A further repository. Number them from 0.',
  Target: "The Dockerfile's stage to build. From Apptainer 1.5.",
  Frontend: 'The BuildKit frontend, dockerfile.v0 by default. From Apptainer 1.5.',
  Filename: "The Dockerfile's name within the context folder. From Apptainer 1.5.",
  BuildArgs: 'Arguments for the Dockerfile, as NAME=value with spaces between. From Apptainer 1.5.',
} as const;

export type Keyword = keyof typeof KEYWORDS;

const BY_LOWER_CASE = new Map(
  Object.keys(KEYWORDS).map((name) => [name.toLowerCase(), name as Keyword]),
);

export function keywordOf(written: string): Keyword | undefined {
  return BY_LOWER_CASE.get(written.toLowerCase().replace(/^otherurl\d+$/, 'otherurl0'));
}

export interface Agent {
  readonly description: string;
  readonly required: readonly Keyword[];
  readonly optional: readonly Keyword[];
}

function fromImage(description: string, ...optional: Keyword[]): Agent {
  return { description, required: ['From'], optional };
}

const RPM: Omit<Agent, 'description'> = {
  required: ['MirrorURL'],
  optional: ['OSVersion', 'UpdateURL', 'Include', 'Setopt'],
};
const DOCKERFILE: Keyword[] = ['Target', 'Frontend', 'Filename', 'BuildArgs'];

export const AGENTS: ReadonlyMap<string, Agent> = new Map(
  Object.entries<Agent>({
    docker: fromImage('An image in Docker Hub or another registry', 'Registry', 'Namespace'),
    localimage: fromImage('An image file or a sandbox folder on this machine', 'Fingerprints'),
    library: fromImage('An image on a library server', 'Library', 'Fingerprints'),
    oras: fromImage('A SIF file kept in a registry', 'Fingerprints'),
    shub: fromImage('An image in Singularity Hub'),
    'docker-daemon': fromImage("An image in this machine's Docker, with its tag"),
    'docker-archive': fromImage('A file written by "docker save"'),
    oci: fromImage('A folder in the OCI layout'),
    'oci-archive': fromImage('An OCI image in a tar file'),
    buildkit: fromImage('A Dockerfile in the folder that From names (from 1.5)', ...DOCKERFILE),
    dockerfile: fromImage('Another name for buildkit', ...DOCKERFILE),
    debootstrap: {
      description: 'Debian or Ubuntu, from its packages',
      required: ['OSVersion', 'MirrorURL'],
      optional: ['Include'],
    },
    yum: { description: 'A Red Hat-like system, from its packages', ...RPM },
    dnf: { description: 'The same as yum, with dnf (from 1.4)', ...RPM },
    zypper: {
      description: 'openSUSE or SUSE Linux Enterprise, from its packages',
      required: [],
      optional: [
        ...(['MirrorURL', 'OSVersion', 'UpdateURL', 'Include', 'OtherURL0', 'Modules'] as const),
        ...(['Product', 'User', 'Regcode', 'ProductPGP', 'RegisterURL'] as const),
      ],
    },
    arch: {
      description: 'Arch Linux, from its packages',
      required: [],
      optional: ['ConfURL', 'Include'],
    },
    busybox: { description: 'One static busybox program', required: ['MirrorURL'], optional: [] },
    scratch: { description: 'Nothing at all', required: [], optional: [] },
  }),
);

export interface SectionSpec {
  readonly description: string;
  /** A `build` script runs while the image is built, and a `run` script inside the finished one. */
  readonly body: 'build' | 'run' | 'files' | 'text';
}

function section(body: SectionSpec['body'], description: string): SectionSpec {
  return { body, description };
}

export const SECTIONS: ReadonlyMap<string, SectionSpec> = new Map(
  Object.entries({
    arguments: section('text', "Defaults for this stage's {{ NAME }} placeholders, as NAME=value."),
    pre: section('build', 'Runs on the host, before the base is fetched.'),
    setup: section('build', "Runs on the host. The image's files are under $APPTAINER_ROOTFS."),
    files: section(
      'files',
      'Copies a source to a destination. "from STAGE" reads an earlier stage.',
    ),
    post: section('build', 'Installs software in the image. It runs in sh, or the shell after -c.'),
    environment: section('run', 'Sets variables whenever the container runs, but not in %post.'),
    runscript: section('run', 'What "apptainer run" does.'),
    startscript: section('run', 'What "apptainer instance start" does.'),
    test: section('run', 'Runs as the build ends, and for "apptainer test".'),
    labels: section('text', 'A name and a value on each line, for "apptainer inspect".'),
    help: section('text', 'What "apptainer run-help" prints.'),
    appinstall: section('build', 'Installs one app, after %post.'),
    appfiles: section('text', 'Copies files from the host for one app.'),
    appenv: section('run', "Sets one app's variables."),
    apprun: section('run', 'What "apptainer run --app" does for one app.'),
    appstart: section('run', 'What "apptainer instance start --app" does for one app.'),
    apptest: section('run', 'Tests one app.'),
    applabels: section('text', "One app's labels."),
    apphelp: section('text', "One app's help."),
  }),
);

export function isAppSection(name: string): boolean {
  return name.startsWith('app');
}
