// Two clusters that the linter is compared with sbatch on, and what their users know of them.
import { eventually } from '../eventually';
import { asRoot } from '../lab';

export interface Queue {
  readonly name: string;
  readonly minutes: number;
  readonly nodes: readonly string[];
  /** Of its largest node. */
  readonly cpus: number;
  readonly gigabytes: number;
  readonly gpus: Readonly<Record<string, number>>;
  readonly features: readonly string[];
  /** Lines that each job in it needs. */
  readonly needs?: readonly string[];
}

export interface Shape {
  readonly name: string;
  /** The first is the default. */
  readonly queues: readonly Queue[];
  readonly accounts: readonly string[];
  readonly qos: readonly string[];
  readonly arraySize: number;
  readonly reservations: readonly string[];
  readonly licenses: readonly string[];
  /** Partitions that exist and that the user can't use. */
  readonly barred: readonly string[];
}

const queue = (
  name: string,
  minutes: number,
  nodes: string,
  cpus: number,
  gigabytes: number,
  rest: Partial<Queue> = {},
): Queue => ({
  name,
  minutes,
  nodes: nodes.split(' '),
  cpus,
  gigabytes,
  gpus: {},
  features: [],
  ...rest,
});

/** The lab as it boots: two unlike nodes, and Slurm's lenient defaults. */
export const SMALL: Shape = {
  name: 'small',
  queues: [
    queue('cpu', 2880, 'ggpu101 runner-01', 16, 62, { gpus: { a100: 2, rtx: 2 } }),
    queue('grete:shared', 720, 'ggpu101', 16, 62, { gpus: { a100: 2 } }),
    queue('debug', 30, 'runner-01', 8, 31, { gpus: { rtx: 2 } }),
  ],
  accounts: ['science'],
  qos: ['normal'],
  arraySize: 100_001,
  reservations: [],
  licenses: [],
  barred: [],
};

/** Sockets, threads and features, with accounts, QOS and the limits of partitions enforced. */
export const STRICT: Shape = {
  name: 'strict',
  queues: [
    queue('standard', 1440, 'c01 c02 c03 c04', 32, 117, { features: ['intel', 'ib'] }),
    queue('accel', 2880, 'g1 g2 v1', 64, 250, {
      gpus: { a100: 4, v100: 2 },
      features: ['amd', 'intel', 'ib', 'nvlink'],
    }),
    queue('bigmem', 4320, 'm1', 24, 976, { features: ['amd'], needs: ['--account=vision'] }),
    queue('express', 60, 'c01 c02 v1', 32, 117, { gpus: { v100: 2 }, features: ['intel', 'ib'] }),
  ],
  accounts: ['physics', 'vision'],
  qos: ['normal', 'brief', 'urgent'],
  arraySize: 1001,
  reservations: ['course'],
  licenses: ['matlab'],
  barred: ['retired', 'owners'],
};

const FOLDER = '/home/strict';
export const STRICT_CONFIG = `${FOLDER}/slurm.conf`;

const NODES: [names: string[], hardware: string][] = [
  [
    ['c01', 'c02', 'c03', 'c04'],
    'Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=120000 TmpDisk=100000 Features=intel,ib',
  ],
  [
    ['g1', 'g2'],
    'Sockets=2 CoresPerSocket=32 RealMemory=256000 Gres=gpu:a100:4 Features=amd,ib,nvlink',
  ],
  [['v1'], 'Sockets=2 CoresPerSocket=6 RealMemory=96000 Gres=gpu:v100:2 Features=intel'],
  [['m1'], 'Sockets=4 CoresPerSocket=6 RealMemory=1000000 Features=amd'],
];

const hosts = NODES.flatMap(([names, hardware]) => names.map((name) => ({ name, hardware })));

const SETTINGS = [
  'ClusterName=strict',
  'SlurmctldPort=7917',
  'StateSaveLocation=/var/spool/strict',
  'SlurmdSpoolDir=/var/spool/strict/%n',
  'SlurmctldPidFile=/run/strict.pid',
  'SlurmdPidFile=/run/strict-%n.pid',
  'SlurmctldLogFile=/var/log/strict.log',
  'SlurmdLogFile=/var/log/strict-%n.log',
  'AccountingStorageEnforce=associations,limits,qos',
  'EnforcePartLimits=ALL',
  'MaxArraySize=1001',
  'DefMemPerCPU=2000',
  'Licenses=matlab:4',
  ...hosts.map(
    ({ name, hardware }, index) =>
      `NodeName=${name} NodeHostname=runner-01 NodeAddr=runner-01 Port=${7920 + index} ${hardware}`,
  ),
  'PartitionName=standard Nodes=c[01-04] MaxTime=1-0 DefaultTime=30 MaxNodes=3 Default=YES',
  'PartitionName=accel Nodes=g[1-2],v1 MaxTime=2-0 DefaultTime=30',
  'PartitionName=bigmem Nodes=m1 MaxTime=3-0 DefaultTime=30 AllowAccounts=vision',
  'PartitionName=express Nodes=c[01-02],v1 MaxTime=60 AllowQos=normal,brief MaxMemPerNode=64000',
  'PartitionName=retired Nodes=c04 State=INACTIVE',
  'PartitionName=owners Nodes=g2 AllowAccounts=chemistry',
];

/** Gives the enclosing suite that cluster, with a real slurmd for each node. */
export function strictCluster(): void {
  before(async () => {
    await asRoot(
      'login',
      `mkdir -p ${FOLDER} /var/spool/strict; cd ${FOLDER}
       cp /etc/slurm/cgroup.conf . 2>/dev/null || true
       sed -E '/^(ClusterName|NodeName|PartitionName|StateSave|SlurmdSpool|Slurm.*LogFile|MaxArraySize|DefMem)/d' /etc/slurm/slurm.conf >slurm.conf
       printf '%s\\n' "$@" >>slurm.conf
       printf '%s\\n' >gres.conf 'NodeName=g[1-2] Name=gpu Type=a100 File=/dev/strict[0-3]' 'NodeName=v1 Name=gpu Type=v100 File=/dev/strict[0-1]'
       sacctmgr -i add cluster strict
       sacctmgr -i add qos brief MaxWall=60 MaxTRES=cpu=16,gres/gpu=1 Flags=DenyOnLimit
       sacctmgr -i add qos urgent MaxWall=480 MaxTRESPU=node=2 Flags=DenyOnLimit
       sacctmgr -i add account physics,vision,chemistry cluster=strict
       sacctmgr -i add user researcher account=physics cluster=strict qos=normal,brief
       sacctmgr -i add user researcher account=vision cluster=strict qos=normal,brief,urgent
       SLURM_CONF=${STRICT_CONFIG} slurmctld -c`,
      ...SETTINGS,
    );
    await asRoot(
      'runner-01',
      `for n in 0 1 2 3; do mknod -m 666 /dev/strict$n c 1 3; done
       for node; do mkdir -p /var/spool/strict/$node; SLURM_CONF=${STRICT_CONFIG} slurmd -N $node; done`,
      ...hosts.map(({ name }) => name),
    );
    const there = (script: string) =>
      asRoot('login', `export SLURM_CONF=${STRICT_CONFIG}; ${script}`);
    await eventually('its nodes are idle', async () => {
      const idle = await there('sinfo -h -N -t idle -o %N | sort -u').catch(() => '');
      return idle.split('\n').length === hosts.length;
    });
    await there(
      'scontrol create reservation=course users=researcher nodes=c[01-04] start=now+7days duration=7-0',
    );
  });

  after(async () => {
    await asRoot('runner-01', 'kill $(cat /run/strict-*.pid); rm /dev/strict?');
    await asRoot(
      'login',
      `pid=$(</run/strict.pid); kill "$pid"
       while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.1; done
       sacctmgr -i delete cluster strict
       sacctmgr -i delete account physics,vision,chemistry
       sacctmgr -i delete qos brief,urgent
       rm -r ${FOLDER} /var/spool/strict`,
    );
  });
}
