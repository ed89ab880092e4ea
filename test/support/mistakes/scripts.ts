// Seeded job scripts as people write them, and the same with one ordinary mistake.
import { OPTION_BY_NAME } from '../../../src/languages/sbatch/options';
import { formatLimit } from '../../../src/languages/sbatch/quantities';
import { Dice } from './dice';
import type { Queue, Shape } from './shapes';

interface Writer {
  readonly dice: Dice;
  readonly shape: Shape;
  readonly queue: Queue;
}

/** Options as `--name=value`, which replace those of the same name. `!name` takes one out. */
type Change = (writer: Writer) => string | string[];

const gpuType = ({ dice, queue }: Writer): string =>
  dice.pick(
    [...Object.keys(queue.gpus), 'a100'].slice(0, Math.max(1, Object.keys(queue.gpus).length)),
  );
const few = ({ dice }: Writer): string => dice.word('1 1 2 2 3 4');
const some = ({ dice }: Writer): string => dice.word('1 2 3 4 6 8 12 16');
const many = ({ dice, queue }: Writer): number =>
  Math.ceil(queue.cpus * dice.pick([0.5, 0.75, 1, 1.25, 2, 3, 4, 8]));
const feature = ({ dice, shape }: Writer): string =>
  dice.pick([...shape.queues.flatMap(({ features }) => features), 'skylake']);
const node = ({ dice, shape }: Writer): string =>
  dice.pick(shape.queues.flatMap(({ nodes }) => nodes));
const NO_GPUS = ['!gres', '!gpus', '!gpus-per-node', '!gpus-per-task'];
const NO_MEMORY = ['!mem', '!mem-per-cpu', '!mem-per-gpu'];

/** Each value in turn is right or is one that people try. */
const tries =
  (name: string, values: string, ...others: string[]): Change =>
  ({ dice }) => [...others, `--${name}=${dice.word(values)}`];

const MISTAKES: Readonly<Record<string, readonly Change[]>> = {
  units: [
    tries(
      'mem',
      '4GB 4gb 4Gb 4GiB 4Gi 1.5G 0.5T 4000MB 4gigs 4,000 G4 16g 4e3 max all -1 4G, 2T 4000G 500000',
      ...NO_MEMORY,
    ),
    tries('mem-per-cpu', '1GB 2.5G 500m 1GiB 2000M 64G 100GB 1T', ...NO_MEMORY),
    tries('tmp', '10G 1.5G 500G 1T 10GiB 100'),
    tries('cpus-per-task', '0 2.0 four 4cores 1-4 all 2,4 -1 4x'),
    tries('ntasks', '0 1.0 one 1-4 auto 2x'),
    tries('nodes', '0 1.0 one 2-1 1- 1,2 1:2 1-2 all node01 -1'),
  ],
  times: [
    tries(
      'time',
      '1h 30m 30min 2d 1:00:00:00 1.5 00:10 0:10:00 10: :10 1-00 00-00:10:00 1d-00:00 00.10.00 00;10;00 24h00 10s 1:0:0 UNLIMITED 0 00:90:00 1_00:00 -10',
    ),
    ({ dice, queue }) =>
      `--time=${formatLimit(queue.minutes + dice.pick([0, 1, 60, 1440, 10080]))}`,
    ({ dice }) => ['--time=20', `--time-min=${dice.word('10 30 1:00:00 10m 9-0')}`],
    tries(
      'begin',
      'now+1hour now+1h now+30min now+2days now+90 16:00 4pm 4:00pm 25:00 16:60 16.00 2099-01-31 2099-13-01 31-01-2099 2099/01/31 31.01.2099 2099-01-31T8 2099-01-31T08:00 tomorrow monday tonight +1hour 1hour midnight',
    ),
    tries(
      'deadline',
      'now+30days 2020-01-01 2099-01-01 now+1minutes friday 2099-02-30T25:00 now+1week 1-00:00:00',
    ),
  ],
  gres: [
    (w) => [
      ...NO_GPUS,
      `--gres=${w.dice.word('gpus:N T:N gpu=N GPU:N gpu:N:T gpu:T=N gpu-N gpuN N T gpu:T gpu:T:N gpu: gpu::N gpu,N gpu:N, gpu/T:N gpu_T:N nvidia:N cuda:N gpu:one gpu:T:N:N gpu:N.0 gpu:0 none mps:50 shard:1 gpu:N,tmp:10G gres:gpu:N gpu;N gpu:-N gpu:Tx2').replaceAll('N', few(w)).replace(/T/g, gpuType(w))}`,
    ],
    (w) => [
      ...NO_GPUS,
      `--${w.dice.word('gpus gpus-per-node')}=${w.dice.word('gpu:N T N:T T=N T:N all N.0 gpu:T:N T: one 0 NxT 1-2').replaceAll('N', few(w)).replace(/T/g, gpuType(w))}`,
    ],
    (w) => [
      ...NO_GPUS,
      `--gres=gpu:${w.dice.pick(['h100', 'v100', 'a100', 'A100', 'tesla', 'a100_80gb', w.dice.mistype(gpuType(w))])}:1`,
    ],
    (w) => [...NO_GPUS, `--${w.dice.word('gres=gpu: gpus= gpus-per-node=')}${some(w)}`],
    tries('gres-flags', 'enforce-binding enforce enforce_binding disable-binding'),
    tries('gpu-bind', 'closest single:1 single nearest map_gpu:0,1 map_gpu per_task:1 none 1'),
  ],
  'GPUs and tasks': [
    (w) => [
      ...NO_GPUS,
      '!ntasks',
      '!ntasks-per-node',
      ...(w.dice.chance(50) ? ['!nodes'] : []),
      `--gpus-per-task=${few(w)}`,
    ],
    (w) => [`--gpus-per-task=${few(w)}`, `--ntasks=${some(w)}`],
    (w) => [
      `--gpus=${some(w)}`,
      `--${w.dice.word('gpus-per-node= gres=gpu: gpus-per-task= nodes=')}${few(w)}`,
    ],
    (w) => [`--ntasks-per-gpu=${few(w)}`],
    (w) => [
      `--gpus-per-socket=${few(w)}`,
      ...(w.dice.chance(50) ? [`--sockets-per-node=${few(w)}`] : []),
    ],
    (w) => [...(w.dice.chance(70) ? ['!cpus-per-task'] : []), `--cpus-per-gpu=${many(w) >> 1}`],
    (w) => [
      ...(w.dice.chance(70) ? NO_MEMORY : []),
      `--mem-per-gpu=${w.dice.word('4G 16G 40G 80G 200G')}`,
    ],
  ],
  'tasks, nodes and CPUs': [
    (w) => `--ntasks=${many(w)}`,
    (w) => [`--nodes=${few(w)}`, `--ntasks=${many(w)}`],
    (w) => `--ntasks-per-node=${many(w)}`,
    (w) => `--cpus-per-task=${many(w)}`,
    (w) => `--nodes=${some(w)}`,
    (w) => `--nodes=${few(w)}-${some(w)}`,
    (w) => [`--ntasks=${some(w)}`, `--cpus-per-task=${some(w)}`],
    (w) => [`--nodes=${few(w)}`, `--ntasks=${some(w)}`, `--ntasks-per-node=${few(w)}`],
    (w) => `--mincpus=${many(w)}`,
    (w) => `--${w.dice.word('sockets-per-node threads-per-core')}=${few(w)}`,
    (w) => `--cores-per-socket=${many(w) >> 1}`,
    (w) => [
      `--cpus-per-task=${many(w) >> 1}`,
      w.dice.word('--hint=nomultithread --threads-per-core=1'),
    ],
  ],
  'one node': [
    (w) => [
      ...NO_MEMORY,
      `--mem=${Math.ceil(w.queue.gigabytes * w.dice.pick([0.6, 0.9, 1.03, 2]))}G`,
    ],
    (w) => [
      ...NO_MEMORY,
      `--cpus-per-task=${some(w)}`,
      `--mem-per-cpu=${w.dice.word('4 8 16 32')}G`,
    ],
    (w) => [
      ...NO_GPUS,
      `--gres=gpu:${gpuType(w)}:1`,
      `--cpus-per-task=${w.queue.cpus - w.dice.below(4)}`,
    ],
    (w) => [
      ...NO_GPUS,
      ...NO_MEMORY,
      `--gpus=${gpuType(w)}:1`,
      `--mem=${w.queue.gigabytes - w.dice.below(20)}G`,
    ],
  ],
  constraints: [
    (w) =>
      `--constraint=${w.dice.word('A A&B A|B A,B [A|B] A*2 A& (A|B A+B "A B" gpu a100'.replace('"A B"', 'A/B')).replace('A', feature(w)).replace('B', feature(w))}`,
    (w) => `--${w.dice.word('constraint constraint prefer')}=${w.dice.mistype(feature(w))}`,
    (w) =>
      `--${w.dice.word('nodelist exclude')}=${w.dice.pick([node(w), `${node(w)},${node(w)}`, w.dice.mistype(node(w)), 'node[01-04]', 'c[01-02', w.queue.nodes.join()])}`,
  ],
  names: [
    ({ dice, queue }) => `--partition=${dice.mistype(queue.name)}`,
    ({ dice, shape }) =>
      `--partition=${dice.pick(['gpu', 'batch', 'default', ...shape.barred, ...shape.queues.map(({ name }) => name)])}`,
    ({ dice, shape, queue }) =>
      `--partition=${queue.name}${dice.word(', , , ; |')}${dice.pick(['gpu', ...shape.queues.map(({ name }) => name)])}`,
    ({ dice, shape }) =>
      `--account=${dice.pick(['myproject', 'researcher', 'chemistry', dice.mistype(dice.pick(shape.accounts)), ...shape.accounts])}`,
    ({ dice, shape }) =>
      `--qos=${dice.pick(['high', 'gpu', dice.mistype(dice.pick(shape.qos)), ...shape.qos, ...shape.qos])}`,
    ({ dice, shape }) =>
      `--reservation=${dice.pick(['workshop', 'none', ...shape.reservations.map((name) => dice.mistype(name))])}`,
    tries('licenses', 'matlab matlab:2 matlab:8 matlab=1 Matlab ansys:1'),
  ],
  arrays: [
    tries(
      'array',
      '1..10 1:10 10-1 0-9%2 1-10% 1-10%x 1-10:0 1-10/2 [1-10] {1..10} 1-N 1,2,3 1;2 0-9:3 -5 1- a-z 0.1,0.2 1-$N %4 1to10 1-10,%2',
    ),
    ({ dice, shape }) =>
      `--array=${dice.word('0- 1- 990- 1,')}${shape.arraySize + dice.pick([-1, 0, 1, 999, 50_000])}${dice.word(' %10')}`,
  ],
  dependencies: [
    tries(
      'dependency',
      'afterok afterok: afterok:JOBID afterok:$JOB afterok=12 after_ok:12 afterOK:train afterokay:12 after-ok:12 ok:12 singleton single afterany:12,13 afterany:12;13 afterany:12:13 afterany:0 after:12+5 afterany:12: afterany:12.batch afterok:<jobid> previous',
    ),
  ],
  mail: [
    tries(
      'mail-type',
      'ALL all END,FAIL FINISH START DONE BEGIN;END END|FAIL END,FAILED ERROR abe me@example.org TIME_LIMIT_95 COMPLETED',
    ),
    ({ dice }) =>
      `--${dice.word('mail email mail-address mailto mail_user mail-users')}=me@example.org`,
  ],
  signals: [
    tries(
      'signal',
      'USR1@60 SIGUSR1@90 B:USR1@60 USR1:60 USR1@60s USR1@2:00 B:USR@60 BUSR1@60 USR3@60 @60 60@USR1 B:10@60 TERM@100000 B;USR1@60 usr1',
    ),
  ],
  'options that exclude each other': [
    ({ dice }) => ['--mem=2G', `--${dice.word('mem-per-cpu mem-per-gpu')}=1G`],
    () => ['--cpus-per-task=2', '--cpus-per-gpu=2'],
    ({ dice }) =>
      dice.pick([
        ['--exclusive', '--oversubscribe'],
        ['--quiet', '--verbose'],
        ['--requeue', '--no-requeue'],
        ['--core-spec=1', '--thread-spec=1'],
        ['--hint=nomultithread', '--ntasks-per-core=1'],
      ]),
    tries('exclusive', 'yes true 1 user node no'),
  ],
  'other values': [
    tries('open-mode', 'append a w overwrite truncate'),
    tries(
      'distribution',
      'block cyclic block:cyclic blocks round-robin plane plane=2 block,cyclic cyclic:blok pack',
    ),
    tries('hint', 'nomultithread no-multithread nomultithreading multithread compute-bound'),
    tries('nice', '10 -10 low 10000'),
    tries('export', 'ALL NONE all A=1,B=2'),
    ({ dice }) =>
      `--${dice.word('requeue hold no-requeue contiguous')}=${dice.word('yes true 1 no')}`,
    tries('mem-bind', 'local none yes'),
    tries('cpu-freq', 'high Performance max 2.4GHz 2400000'),
  ],
  'other names': [
    ({ dice }) =>
      dice.word(
        '--gpu=1 --cpus=2 --cpu=2 --cores=2 --ncpus=2 --memory=4G --ram=4G --walltime=10 --queue=cpu --name=a --jobname=a --node=1 --tasks=1 --ntask=1 --out=a.log --log=a.log --workdir=/tmp --threads=2 --gpu-type=a100 --num-gpus=1 --gpu-mem=16G --cpus-per-node=2 --mem-per-node=4G --project=a --label --pty',
      ),
  ],
};

/** Slips in how a line is typed, whatever it says. */
const TYPING: readonly ((line: string, dice: Dice) => string)[] = [
  (line, dice) => line.replace(/(?<=--)[\w-]+/, (name) => dice.mistype(name)),
  (line, dice) => line.replace(/(?<=--)[\w-]+/, (name) => dice.mistype(name)),
  (line, dice) => line.replace(/(?<=[= ])[^-\s]\S*$/, (value) => dice.mistype(value)),
  (line, dice) => line.replace('=', dice.pick([' = ', '= ', ' =', ':', '==', '', '-'])),
  (line, dice) => line.replace(/--?/, dice.pick(['-', '–', '—', '---', '-- ', '', '- '])),
  (line) => line.replace(/(?<=\w)-(?=[a-z])/g, '_'),
  (line) => line.replace(/^-(\w) /, '-$1='),
  (line, dice) =>
    line + dice.pick([' (per node)', ' // a note', ',', ';', ' \\', '"', ' GB', ' 2']),
  (line, dice) =>
    line.replace(/(?<=[= ])\S+$/, (value) =>
      dice.pick(['$VALUE', '${1}', '<value>', `“${value}”`, `[${value}]`]),
    ),
  (line) => line.replace(/[= ].*/, ''),
];

/** Most of these fit the queue, and some ask for too much of it. */
function ordinaryOptions(writer: Writer): string[] {
  const { dice, shape, queue } = writer;
  const sometimes = (percent: number, ...options: string[]): string[] =>
    dice.chance(percent) ? options : [];
  const nodes = queue.nodes.length > 1 && dice.chance(25) ? 2 : 1;
  const count = dice.word('1 1 2');
  const gpus = dice.chance(50) ? count : `${gpuType(writer)}:${count}`;
  const layout = dice.pick([
    [],
    ['--ntasks=1'],
    [`--ntasks=${dice.word('2 4')}`],
    [`--nodes=${nodes}`],
    [`--nodes=${nodes}`, `--ntasks-per-node=${count}`],
    [`--nodes=${nodes}`, `--ntasks=${nodes * 2}`],
  ]);
  const perTask = layout.join().includes('ntasks') ? ['--gpus-per-task=1'] : [];
  return [
    ...sometimes(70, '--job-name=train'),
    ...sometimes(queue === shape.queues[0] ? 50 : 100, `--partition=${queue.name}`),
    ...(queue.needs ?? sometimes(40, `--account=${dice.pick(shape.accounts)}`)),
    ...sometimes(80, `--time=${formatLimit(Math.ceil(queue.minutes / dice.pick([1, 2, 6, 30])))}`),
    ...layout,
    ...sometimes(60, `--cpus-per-task=${dice.word('1 2 2 4')}`),
    ...sometimes(
      70,
      dice.word('--mem=4G --mem=16G --mem=8000 --mem-per-cpu=1G --mem-per-cpu=2000M'),
    ),
    ...sometimes(
      Object.keys(queue.gpus)[0] ? 65 : 0,
      dice.pick([
        `--gres=gpu:${gpus}`,
        `--gres=gpu:${gpus}`,
        `--gpus-per-node=${gpus}`,
        `--gpus=${nodes * Number(count)}`,
        ...perTask,
      ]),
    ),
    ...sometimes(queue.features[0] ? 15 : 0, `--constraint=${dice.pick([...queue.features])}`),
    ...sometimes(10, '--array=0-9%3'),
    ...sometimes(50, '--output=%x-%j.out'),
    ...sometimes(15, '--mail-type=END,FAIL', '--mail-user=me@example.org'),
    ...sometimes(8, dice.word('--exclusive --requeue --signal=B:USR1@60 --qos=normal')),
  ];
}

const nameOf = (option: string): string => /[a-z][\w-]*/.exec(option)![0];

function spell(option: string, dice: Dice): string {
  const spec = OPTION_BY_NAME.get(nameOf(option));
  if (spec?.takes !== 'value' || dice.chance(70)) return option;
  return option.replace(/^[^=]+=/, spec.letter ? `-${spec.letter} ` : `--${spec.name} `);
}

export interface Pair {
  readonly kind: string;
  /** What follows #SBATCH on each line. */
  readonly ordinary: readonly string[];
  readonly mistaken: readonly string[];
}

export function scriptOf(lines: readonly string[]): string {
  return `#!/bin/bash\n${lines.map((line) => `#SBATCH ${line}\n`).join('')}\nsrun python train.py\n`;
}

export function pairOf(shape: Shape, seed: string): Pair {
  const dice = new Dice(`${shape.name} ${seed}`);
  const writer = { dice, shape, queue: dice.pick(shape.queues) };
  const lines = new Map(
    ordinaryOptions(writer).map((option) => [nameOf(option), spell(option, dice)]),
  );
  const ordinary = [...lines.values()];
  if (ordinary[0] && dice.chance(18)) {
    const at = dice.below(ordinary.length);
    return {
      kind: 'typing',
      ordinary,
      mistaken: ordinary.with(at, dice.pick(TYPING)(ordinary[at]!, dice)),
    };
  }
  const [kind, change] = dice.pick(
    Object.entries(MISTAKES).flatMap(([name, changes]) =>
      // A kind with one long list of values gets its share too.
      [...changes, ...changes]
        .slice(0, Math.max(2, changes.length))
        .map((one) => [name, one] as const),
    ),
  );
  for (const option of [change(writer)].flat()) {
    if (option.startsWith('!')) lines.delete(nameOf(option));
    else lines.set(nameOf(option), spell(option, dice));
  }
  return { kind, ordinary, mistaken: [...lines.values()] };
}
