export interface KeySpec {
  readonly type: 'string' | 'boolean' | 'list' | 'string-or-list' | 'table';
  readonly description: string;
  /** Values to offer, with their meanings. */
  readonly choices?: Readonly<Record<string, string>>;
  /** Whether a value that is not among the choices is a mistake. */
  readonly isClosed?: boolean;
}

function table(entries: Readonly<Record<string, KeySpec>>): ReadonlyMap<string, KeySpec> {
  return new Map(Object.entries(entries));
}

function text(description: string, choices?: KeySpec['choices']): KeySpec {
  return { type: 'string', description, choices };
}

/** A hook's switch is a string, not a TOML boolean. */
function toggle(description: string): KeySpec {
  return { ...text(description, { true: 'On', false: 'Off' }), isClosed: true };
}

export const KEYS = table({
  image: text(
    'What to run in: [user@][registry#]name[:tag], or the path of a SquashFS file. With none, no container is entered.',
  ),
  base_environment: {
    type: 'string-or-list',
    description:
      'EDFs to build on, by name or path. Later values win, while mounts and variables add up.',
  },
  mounts: {
    type: 'list',
    description:
      'What the container sees of the host, each as source:destination[:flags]. One path alone keeps its place.',
  },
  workdir: text("The folder to start in. By default, the image's own."),
  entrypoint: { type: 'boolean', description: "Whether to run the image's entrypoint first." },
  writable: {
    type: 'boolean',
    description: "Whether the job may change the container's files. It may by default.",
  },
  devices: {
    type: 'list',
    description: 'Devices to pass in, such as nvidia.com/gpu=all. For Sarus Suite only.',
  },
  env: {
    type: 'table',
    description: 'Variables to set in the container. An empty string unsets one.',
  },
  annotations: { type: 'table', description: 'Switches and settings for hooks, all as strings.' },
});

export const ANNOTATIONS = table({
  'com.hooks.aws_ofi_nccl.enabled': toggle(
    'Lets NCCL use the Slingshot network, which training on several nodes needs to be fast.',
  ),
  'com.hooks.aws_ofi_nccl.variant': {
    ...text('The build of the NCCL plugin. It counts only when the netstack source is "host".', {
      'cuda-dl': "Finds the image's CUDA when it runs",
      cuda12: 'For images with CUDA 12',
      cuda13: 'For images with CUDA 13',
      rocm5: 'For images with ROCm 5',
      rocm6: 'For images with ROCm 6',
    }),
  },
  'com.hooks.cxi.enabled': toggle('Brings in libfabric for Slingshot. Most clusters turn it on.'),
  'com.hooks.netstack.source': {
    ...text('Where the network libraries come from.', {
      artifact: 'A packaged set. The default on Clariden and Daint',
      host: "The node's own",
    }),
    isClosed: true,
  },
  'com.hooks.netstack.version': text('The release of the packaged network libraries.', {
    latest: 'The newest',
  }),
  'com.hooks.netstack.name': text('The set of libraries within that release.', {
    default: 'The usual set',
  }),
  'com.hooks.ssh.enabled': toggle(
    'Starts an SSH server in the container. It needs a writable container and srun --pty.',
  ),
  'com.hooks.ssh.authorize_ssh_key': text(
    'The path, on the cluster, of the plain public key that may log in.',
  ),
  'com.hooks.ssh.port': text("The SSH server's port on the node.", { 15263: 'The default' }),
  'com.hooks.nvidia_cuda_mps.enabled': toggle(
    'Lets several processes share a GPU. It needs a writable container.',
  ),
  'com.hooks.dcgm.enabled': toggle('Brings in the GPU monitoring that job reports rely on.'),
  'com.hooks.slurm.enabled': toggle('Brings in Slurm commands. Experimental, and for Sarus only.'),
  'com.pyxis.pytorch_remap_vars': toggle("Sets PyTorch's RANK and LOCAL_RANK from Slurm's."),
  'com.pyxis.entrypoint_log': toggle('Shows what the entrypoint prints.'),
  'com.sarus.perfmon': text('Turns on performance monitoring. For Sarus Suite only.'),
});

/** Any name may be set. These have a meaning to the engine. */
export const VARIABLES = table({
  NVIDIA_VISIBLE_DEVICES: text("The GPUs to show. When empty, NVIDIA's driver is left out.", {
    all: 'Every GPU of the job',
    void: 'None',
  }),
  ENROOT_SLURM_HOOK: text('Whether to mount Slurm into the container.', {
    0: 'Off, which Alpine images need',
  }),
});

export const MOUNT_FLAGS = {
  ro: 'Read-only',
  private: 'Later mounts on the host stay out',
  rprivate: 'The same, for everything below it',
  sqsh: 'Opens a SquashFS file as a folder',
};

/** The keys of the top level, for '', or of a table. */
export function keysOf(tableName: string): ReadonlyMap<string, KeySpec> | undefined {
  if (tableName === '') return KEYS;
  if (tableName === 'env') return VARIABLES;
  return tableName === 'annotations' ? ANNOTATIONS : undefined;
}

/** By the whole dotted name, such as `annotations.com.hooks.ssh.port`. */
export function specOf(name: string): KeySpec | undefined {
  const dot = name.indexOf('.');
  return keysOf(name.slice(0, Math.max(dot, 0)))?.get(name.slice(dot + 1));
}
