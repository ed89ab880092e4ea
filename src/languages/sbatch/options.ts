/** Descriptions by usage. The name in angle brackets picks the value's rules in values.ts. */
type Table = Readonly<Record<string, string>>;

const IN_EVERY_VERSION: Table = {
  '-A --account=<account>': 'The project that pays for the job.',
  '--acctg-freq=<intervals>': 'Seconds between usage samples, such as task=30,energy=60.',
  '-a --array=<indexes>': 'Runs the script once for each index. A last %N lets N run at a time.',
  '--batch=<features>': 'Features needed by the node that runs the script itself.',
  '--bb=<text>': 'A burst buffer request, in the form that the site defines.',
  '--bbf=<path>': 'A file that holds a burst buffer request.',
  '-b --begin=<moment>': 'The earliest start, such as 16:00, now+2hours or 2030-01-31T08:00.',
  '-D --chdir=<path>': 'The folder that the script starts in, if not where it was submitted.',
  '--cluster=<names>': 'Another spelling of --clusters.',
  '--cluster-constraint=<text>': 'Features needed of a cluster in a federation.',
  '-M --clusters=<names>': 'Clusters that may take the job. The one that can start first gets it.',
  '--comment=<text>': "A note kept in the job's record.",
  '-C --constraint=<features>': 'Features that the nodes must have: a&b for both, a|b for either.',
  '--contiguous': 'Takes only nodes that form an unbroken run.',
  '-S --core-spec=<number>': 'Cores on each node that are set aside for the system.',
  '--cores-per-socket=<count>': 'Takes only nodes with at least this many cores in a socket.',
  '--cpu-freq=<cpu-frequency>': 'The CPU clock or governor for steps, as low[-high[:governor]].',
  '--cpus-per-gpu=<count>': 'CPUs for each GPU. Use it instead of --cpus-per-task.',
  '-c --cpus-per-task=<count>': 'CPUs for each task: its threads or data-loading workers.',
  '--deadline=<moment>': 'Drops the job if it can no longer finish by this time.',
  '--delay-boot=<duration>': 'How long to wait before nodes are rebooted to get a feature.',
  '-d --dependency=<dependencies>': 'Waits for other jobs, as in afterok:123.',
  '-m --distribution=<layout>': 'How tasks are dealt out to nodes, sockets and cores.',
  '-e --error=<pattern>': 'The file for standard error. Without it, errors go to the output file.',
  '-x --exclude=<hosts>': 'Nodes to stay away from, such as gpu[01-03].',
  '--exclusive[=<sharing>]': 'Shares no node with other jobs. You pay for whole nodes.',
  '--export=<variables>': 'Which of your variables the job inherits, and any NAME=value to add.',
  '--export-file=<path>': "A file of the job's variables, separated by NUL characters.",
  '-B --extra-node-info=<shape>': 'The least that a node must have, as sockets[:cores[:threads]].',
  '--get-user-env[=<text>]': 'Loads your login environment. It takes no value from Slurm 25.05.',
  '--gid=<group>': 'The group to run as. For root only.',
  '--gpu-bind=<gpu-binding>': 'Which GPUs each task sees, such as closest or single:1.',
  '--gpu-freq=<frequency>': 'The GPU clock: low, medium, high or a figure in MHz.',
  '-G --gpus=<gpus>': 'GPUs for the whole job, as [type:]count.',
  '--gpus-per-node=<gpus>': 'GPUs on each node, as [type:]count.',
  '--gpus-per-socket=<gpus>': 'GPUs on each socket, as [type:]count. Needs --sockets-per-node.',
  '--gpus-per-task=<gpus>': 'GPUs for each task, as [type:]count. Give a task count too.',
  '--gres=<resources>': 'Devices on each node, as name[:type][:count]: gpu:a100:2.',
  '--gres-flags=<flags>': 'How tightly CPUs are tied to the devices near them.',
  '-h --help': "Prints sbatch's options and submits nothing.",
  '--hint=<hint>': "Picks cores and threads to suit the program's bottleneck.",
  '-H --hold': 'Queues the job held. "scontrol release" lets it start.',
  '--ignore-pbs': 'Leaves #PBS and #BSUB lines untranslated.',
  '-i --input=<pattern>': "The file for the script's standard input.",
  '-J --job-name=<name>': "The job's name in the queue, and %x in file names.",
  '--kill-on-invalid-dep=<yes|no>': 'Whether to cancel the job if its dependency can never be met.',
  '-L --licenses=<names>': 'Software licences to hold, as name[@server][:count].',
  '--mail-type=<events>': 'The events that send you mail.',
  '--mail-user=<address>': 'Where mail about the job goes.',
  '--mcs-label=<label>': 'The security category that decides who may share its nodes.',
  '--mem=<size>': 'Memory on each node, in megabytes unless it ends in K, G or T. 0 takes it all.',
  '--mem-bind=<memory-binding>': 'Ties tasks to NUMA memory, such as local or none.',
  '--mem-per-cpu=<size>': 'Memory for each CPU. Use it instead of --mem.',
  '--mem-per-gpu=<size>': "Main memory for each GPU, not the GPU's own. Use it instead of --mem.",
  '--mincpus=<count>': 'The fewest CPUs to get on each node.',
  '--network=<text>': "Settings for the interconnect, which depend on the site's hardware.",
  '--nice[=<adjustment>]': "Lowers the job's priority, by 100 if no figure is given.",
  '-k --no-kill[=<off>]': 'Keeps the job going when one of its nodes fails.',
  '--no-requeue': 'Never starts the job again after a node failure or preemption.',
  '-F --nodefile=<path>': 'A file that lists the nodes to use.',
  '-w --nodelist=<hosts>': 'Nodes that the job must get, such as gpu[01-03].',
  '-N --nodes=<range>': 'How many nodes: a count, or least-most.',
  '-n --ntasks=<count>': 'How many processes srun starts, in all.',
  '--ntasks-per-core=<count>': 'The most tasks on one core.',
  '--ntasks-per-gpu=<count>': 'Tasks for each GPU.',
  '--ntasks-per-node=<count>': 'How many processes srun starts on each node.',
  '--ntasks-per-socket=<count>': 'The most tasks on one socket.',
  '--ntasks-per-tres=<count>': 'An undocumented form of --ntasks-per-gpu.',
  '--open-mode=<mode>': 'Whether log files are added to or emptied when the job starts.',
  '-o --output=<pattern>': 'The log file. By default slurm-%j.out, or slurm-%A_%a.out in an array.',
  '-O --overcommit': 'Lets several tasks run on one CPU.',
  '-s --oversubscribe': 'Lets other jobs use the same CPUs, where the partition allows it.',
  '--parsable': "Makes sbatch print the job's id and no words.",
  '-p --partition=<partitions>': 'The queue to wait in. Of several, the first to have room wins.',
  '--priority=<priority>': 'Sets the priority outright. For operators only.',
  '--profile=<data>': 'What to record in detail while the job runs.',
  '--propagate[=<limits>]': 'Which of your ulimits the job inherits.',
  '-q --qos=<qos>': 'The quality of service: a named set of limits and a priority.',
  '-Q --quiet': "Makes sbatch print only errors, not even the job's id.",
  '--reboot': 'Reboots the nodes before the job starts.',
  '--requeue[=<expedite>]': 'Lets the job be put back in the queue, to run from the top again.',
  '--reservation=<names>': 'Runs on nodes that were reserved under this name.',
  '--signal=<signal>': 'Warns of the time limit, as [B:]signal[@seconds]. B: signals the script.',
  '--sockets-per-node=<count>': 'Takes only nodes with at least this many sockets.',
  '--spread-job': 'Spreads the tasks evenly over as many nodes as it can.',
  '--switches=<switches>': 'The most network switches to span, as count[@longest wait].',
  '--tasks-per-node=<count>': 'Another spelling of --ntasks-per-node.',
  '--test-only': 'Says when the job would start, and submits nothing.',
  '--thread-spec=<count>': 'Threads on each node that are set aside for the system.',
  '--threads-per-core=<count>': 'Uses this many hardware threads of each core.',
  '-t --time=<duration>': 'The time limit: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S.',
  '--time-min=<duration>': 'The shortest limit to accept, if that starts the job sooner.',
  '--tmp=<size>': 'The least temporary disk space on each node.',
  '--uid=<user>': 'The user to run as. For root only.',
  '--usage': "Prints a summary of sbatch's options and submits nothing.",
  '--use-min-nodes': 'Prefers the low end of a range of nodes.',
  '-v --verbose': 'Makes sbatch say more about what it does.',
  '-V --version': "Prints Slurm's version and submits nothing.",
  '-W --wait': 'Makes sbatch return only when the job has ended, with its exit code.',
  '--wait-all-nodes=<0|1>': 'With 1, the script starts only when every node has booted.',
  '--wckey=<key>': 'A workload key, for accounting across projects.',
  '--wrap=<text>': 'A command to run in place of a script.',
};

const BY_VERSION: Readonly<Record<string, Table>> = {
  'Slurm 21.08 and later': {
    '--container=<path>': 'An OCI bundle to run in. For Pyxis, see --container-image.',
    '--context=<label>': 'The SELinux context to run in.',
  },
  'Slurm 22.05 and later': {
    '--prefer=<features>': 'Features to get if they are free, and to do without if not.',
  },
  'Slurm 23.02 and later': {
    '--autocomplete=<text>': "For the shell's tab completion. It submits nothing.",
    '--container-id=<name>': 'A name for the OCI container.',
    '--extra=<text>': "Free text for the site's own scheduling rules.",
    '--tres-per-task=<list>': 'Resources for each task, such as cpu=4,gres/gpu=1.',
  },
  'Slurm 23.11 and later': {
    '--tres-bind=<binding>': 'Which devices each task sees, such as gres/gpu:closest.',
  },
  'Slurm 23.11 and earlier': {
    '--power=<text>': 'Flags for power management.',
  },
  'Slurm 24.05 and later': {
    '--resv-ports[=<ports>]': 'Reserves network ports for the job.',
    '--segment=<nodes>': 'How many nodes stay together in one block of the network.',
    '--stepmgr': "Manages steps on the job's own node, which spares the controller.",
  },
  'Slurm 24.11 and later': {
    '--oom-kill-step[=<0|1>]': 'Ends a whole step when one of its tasks runs out of memory.',
  },
  'Slurm 25.05 and later': {
    '--external': 'Marks the job as one that runs outside Slurm.',
  },
  'Slurm 25.11 and later': {
    '--consolidate-segments': "Packs the job's segments into as few blocks as it can.",
    '--resources=<list>': 'Hierarchical resources to hold, as name[:count].',
    '--spread-segments': "Puts each of the job's segments in a block of its own.",
  },
  'Slurm 26.05 and later': {
    '--container-type=<type>': 'The kind of container that --container names.',
    '--mem-update=<margin@delay>': 'After a delay, lowers the memory limit to usage plus a margin.',
  },
};

const BY_PLUGIN: Readonly<Record<string, Table>> = {
  'sites with Pyxis': {
    '--container-image=<image>': 'The image to run in. Quote a name that holds a #.',
    '--container-mounts=<mounts>': 'Folders to mount, as source:destination[:flags].',
    '--container-workdir=<path>': 'The folder to start in, inside the container.',
    '--container-save=<path>': 'Writes the container to this SquashFS file at the end.',
    '--container-name=<name>': 'Keeps the container under a name, for later steps to reuse.',
    '--container-env=<names>': "Variables whose value on the host beats the image's.",
    '--container-unshare=<names>': 'Namespaces to keep from the host: net, ipc or uts.',
    '--container-mount-home': 'Mounts your home folder.',
    '--no-container-mount-home': 'Leaves your home folder unmounted.',
    '--container-remap-root': 'Makes you look like root inside the container.',
    '--no-container-remap-root': 'Keeps your own user id inside the container.',
    '--container-entrypoint': "Runs the image's entrypoint.",
    '--no-container-entrypoint': "Skips the image's entrypoint.",
    '--container-entrypoint-log': 'Shows what the entrypoint prints.',
    '--container-writable': "Lets the job change the container's files.",
    '--container-readonly': "Makes the container's files read-only.",
  },
  CSCS: {
    '--environment=<edf>': "The container to run in: an EDF's name in ~/.edf, or its path.",
    '--edf=<edf>': 'The EDF to run in with Sarus Suite.',
    '--uenv=<images>': 'The software environments to mount.',
    '--view=<names>': 'The views of a uenv to load.',
  },
  'sites with Shifter': {
    '--image=<image>': 'The image to run in.',
    '--module=<names>': 'The Shifter modules to load, such as gpu.',
    '--volume=<mounts>': 'Folders to mount, as source:destination.',
  },
};

export interface OptionSpec {
  /** The long name, with no hyphens before it. */
  readonly name: string;
  readonly letter: string | undefined;
  readonly usage: string;
  readonly description: string;
  readonly takes: 'value' | 'optional-value' | 'nothing';
  readonly valueType: string | undefined;
  /** Where it exists, unless that is everywhere. */
  readonly only: string | undefined;
  readonly isPlugin: boolean;
}

function specsOf(table: Table, only?: string, isPlugin = false): OptionSpec[] {
  return Object.entries(table).map(([usage, description]) => {
    const [, letter, name = '', bracket, valueType] =
      /^(?:-(\w) )?--([\w-]+)(?:(\[)?=<(.*)>)?/.exec(usage) ?? [];
    const takes = valueType === undefined ? 'nothing' : bracket ? 'optional-value' : 'value';
    return { name, letter, usage, description, takes, valueType, only, isPlugin };
  });
}

export const OPTIONS: readonly OptionSpec[] = [
  ...specsOf(IN_EVERY_VERSION),
  ...Object.entries(BY_VERSION).flatMap(([only, table]) => specsOf(table, only)),
  ...Object.entries(BY_PLUGIN).flatMap(([only, table]) => specsOf(table, only, true)),
];

export const OPTION_BY_NAME = new Map(OPTIONS.map((spec) => [spec.name, spec]));
export const OPTION_BY_LETTER = new Map(OPTIONS.map((spec) => [spec.letter, spec]));

export function describeOption({ description, only }: OptionSpec): string {
  return only === undefined ? description : `${description} For ${only} only.`;
}
