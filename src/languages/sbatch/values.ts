import { counted } from '../../base/text';
import { formatBytes } from '../../base/units';
import { closest } from '../spelling';
import { isConstraint } from './constraint';
import { meantGpus } from './gres';
import { correctMoment, isMoment } from './moments';
import type { OptionSpec } from './options';
import {
  describeMinutes,
  formatLimit,
  formatMegabytes,
  limitMinutes,
  megabytes,
  parseArray,
} from './quantities';

export interface ValueType {
  /** Fails only for a value that every version of Slurm refuses. */
  readonly accepts?: { test(value: string): boolean };
  /** Where versions differ too much for that, a value of another form gets a warning. */
  readonly usual?: RegExp;
  /** Completes "It takes …". */
  readonly expected?: string;
  /** Whether Slurm looks only at the last use of the option. */
  readonly isCheckedLast?: boolean;
  /** Values to offer, with their meanings. */
  readonly choices?: Readonly<Record<string, string>>;
  /** Whether the choices are all that there is, so that any other word is a slip. */
  readonly isClosed?: boolean;
  /** The right spelling of a refused value, if its meaning is plain. */
  readonly correct?: (value: string) => string | undefined;
  readonly explain?: (value: string) => string | undefined;
}

const MINUTES_IN: Readonly<Record<string, number>> = { d: 1440, h: 60, m: 1 };

const duration: ValueType = {
  accepts: /^(\d+(:\d+){0,2}|\d+-(\d+(:\d+){0,2})?|-\d+|infinite|unlimited)$/i,
  usual: /^(?!-(?!1$))/,
  expected: 'minutes, hours:minutes:seconds or days-hours',
  choices: { '00:30:00': '30 minutes', '04:00:00': '4 hours', '1-00:00:00': '1 day' },
  correct(value) {
    const [, amount, unit = ''] =
      /^(\d+(?:\.\d+)?) ?(d|days?|h|hrs?|hours?|m|mins?|minutes?)$/i.exec(value) ?? [];
    const minutes = Math.ceil(Number(amount) * (MINUTES_IN[unit.charAt(0).toLowerCase()] ?? 0));
    return minutes > 0 ? formatLimit(minutes) : undefined;
  },
  explain(value) {
    const minutes = limitMinutes(value);
    return minutes === undefined ? undefined : describeMinutes(minutes);
  },
};

const size: ValueType = {
  accepts: /^ *\+?\d+([KMGTkmgt][Bb]?)?$/,
  expected: 'a whole number with K, M, G or T, such as 16G',
  correct(value) {
    // With no unit, 1.5 is hardly meant as megabytes.
    const total = /[a-z]/i.test(value) ? megabytes(value) : undefined;
    return total === undefined ? undefined : formatMegabytes(total);
  },
  explain(value) {
    const total = megabytes(value);
    return total ? formatBytes(total * 1024 ** 2) : undefined;
  },
};

const indexes: ValueType = {
  accepts: { test: (value) => parseArray(value) !== undefined },
  usual: /^(?!.*-(\D|$))/,
  expected: 'indexes and rising ranges, such as 1-10, 0,4,8 or 0-100:5%2',
  isCheckedLast: true,
  explain(value) {
    const { tasks = 0, atOnce = 0 } = parseArray(value) ?? {};
    if (tasks === 0) return undefined;
    return counted(tasks, 'task') + (atOnce > 0 && atOnce < tasks ? `, ${atOnce} at a time` : '');
  },
};

const range: ValueType = {
  accepts: {
    test(value) {
      const [, least, most] = /^(\d+)-(\d+)$/.exec(value) ?? [];
      if (Number(most) > 0) return Number(least) <= Number(most);
      // Lists and steps came with 23.02.
      return /^ *[+-]?\d+[km]?([-,:]\d+[km]?)*,*$/i.test(value);
    },
  },
  usual: /^(?!\d+:|.*,$)/,
  expected: 'a count, or a rising range such as 2-4',
};

const MAIL_EVENTS = {
  BEGIN: 'The job starts',
  END: 'The job ends',
  FAIL: 'The job fails',
  REQUEUE: 'The job goes back in the queue',
  ALL: 'It starts, ends, fails or is requeued',
  NONE: 'No mail',
  TIME_LIMIT: 'The time is up',
  TIME_LIMIT_90: '90% of the time is used',
  TIME_LIMIT_80: '80% of the time is used',
  TIME_LIMIT_50: 'Half of the time is used',
  ARRAY_TASKS: 'Mail for each task, not for the array as a whole',
  INVALID_DEPEND: 'A dependency can never be met',
  STAGE_OUT: 'The burst buffer has been copied out',
};

const SIGNAL_NAMES = 'HUP|INT|QUIT|ABRT|KILL|ALRM|TERM|CHLD|USR1|USR2|URG|CONT|STOP|TSTP|TTIN|TTOU';
const SIGNAL = new RegExp(
  `^([BR]{1,2}:?)?(0*[1-9]\\d*|(SIG)?(${SIGNAL_NAMES}|XCPU))(@\\d*)?$`,
  'i',
);

/** One of the choices, in any case. `others` are accepted too, but not worth offering. */
function oneOf(choices: Readonly<Record<string, string>>, ...others: string[]): ValueType {
  const names = Object.keys(choices);
  const word = `(${[...names, ...others].join('|')})`;
  const accepts = new RegExp(`^,*${word}(,+${word})*,*$`, 'i');
  return { accepts, expected: names.join(' or '), choices };
}

/** Any word may be a GPU's type, but what follows a type is a count. */
function hasCounts(entries: string, nameFields: number): boolean {
  return entries.split(',').every((entry) => {
    const fields = entry.replace(/^gres[:/]/, '').split(':');
    const isGpu = nameFields === 0 || fields[0] === 'gpu';
    const [type, count] = fields.slice(nameFields);
    if (!isGpu || entry === '' || type === undefined) return true;
    if (type === '') return false;
    return count === undefined ? !/^(\d+\.\d+)?$/.test(type) : /^\d+[kmgtp]?$/i.test(count);
  });
}

const CONDITIONS = ['after', 'afterok', 'afterany', 'afternotok', 'aftercorr'];

/** A condition with no job's id can't be mended for the user. */
function correctDependency(value: string): string | undefined {
  const [, written, ids] = /^([a-z_-]+)[:=](\d[\d_]*(?:[:,;]\d[\d_]*)*):?$/i.exec(value) ?? [];
  if (written === undefined || ids === undefined) return closest(value, ['singleton']);
  const condition = closest(written, CONDITIONS);
  return condition && `${condition}:${ids.replace(/[,;]/g, ':')}`;
}

const VALUE_TYPES: Readonly<Record<string, ValueType>> = {
  duration,
  size,
  indexes,
  range,
  count: { accepts: /^ *\+?0*[1-9]\d*$/, expected: 'a whole number, 1 or more' },
  number: { accepts: /^ *\+?\d*$/, expected: 'a whole number' },
  '0|1': { accepts: /^\+?0*[01]?$/, expected: '0 or 1', choices: { 0: 'No', 1: 'Yes' } },
  'yes|no': oneOf({ yes: 'Cancel it', no: 'Leave it pending' }),
  off: oneOf({ off: 'End the job after all' }, 'no', 'set', ''),
  expedite: oneOf({ expedite: 'Go to the front of the queue (Slurm 25.11 and later)' }, ''),
  switches: { accepts: /^\+?\d+(@.*)?$/, expected: 'a count, or count@time' },
  shape: { accepts: /^[\d*:kKmM+-]*$/, expected: 'sockets[:cores[:threads]]' },
  intervals: {
    accepts: /^(\d*$|.*(task|energy|network|filesystem)=)/i,
    expected: 'type=seconds, such as task=30',
  },
  events: {
    // One known event is enough, and the rest are dropped with no word.
    accepts: new RegExp(`(^|,)(${Object.keys(MAIL_EVENTS).join('|')})(,|$)`, 'i'),
    expected: 'events such as BEGIN,END,FAIL',
    choices: MAIL_EVENTS,
    isClosed: true,
  },
  signal: {
    accepts: { test: (value) => SIGNAL.test(value) && !(Number(value.split('@')[1]) > 0xffff) },
    expected: 'a signal and up to 65535 seconds, such as B:USR1@120',
    choices: { 'B:USR1@120': 'Signal the script', 'USR1@120': 'Signal its srun steps' },
    explain(value) {
      const [, flags = '', name, , , lead = '@60'] = SIGNAL.exec(value) ?? [];
      const target = /b/i.test(flags) ? 'the script' : 'srun steps';
      return name && `${name} to ${target}, ${Number(lead.slice(1))} s before the limit`;
    },
  },
  moment: {
    accepts: { test: isMoment },
    correct: correctMoment,
    expected: 'a time such as 16:00, now+2hours or 2030-01-31T08:00',
    choices: { 'now+1hour': 'An hour after it is submitted', tomorrow: 'From midnight on' },
  },
  dependencies: {
    accepts:
      /^((singleton|\d+|(after(any|ok|notok|corr|burstbuffer)?|expand)(:(\d[\d_*+]*|s\w{13}))+)([,?]+|$))*$/i,
    expected: 'singleton, or a condition and job ids such as afterok:123:124',
    usual: /^(?!.*:0+(\D|$))/,
    correct: correctDependency,
    isCheckedLast: true,
    choices: {
      'afterok:': 'Those jobs succeeded',
      'afterany:': 'Those jobs ended',
      'afternotok:': 'Those jobs failed',
      'after:': 'Those jobs started',
      'aftercorr:': 'The same task of that array succeeded',
      'afterburstbuffer:': 'Those jobs ended and their burst buffers are copied out',
      singleton: 'No other job of yours with this name is running',
    },
  },
  resources: {
    accepts: { test: (value) => hasCounts(value, 1) },
    usual: /(?<!,)$/,
    expected: 'name[:type][:count], such as gpu:2 or gpu:a100:2',
    correct: (value) => meantGpus(value)?.replace(/^/, 'gpu:'),
    isCheckedLast: true,
    choices: { 'gpu:1': 'One GPU of any type' },
  },
  gpus: {
    accepts: { test: (value) => hasCounts(value, 0) },
    expected: '[type:]count, such as 2 or a100:2',
    correct: meantGpus,
    isCheckedLast: true,
  },
  features: {
    accepts: { test: isConstraint },
    expected: 'features joined by & or |, in matching brackets',
    isCheckedLast: true,
  },
  mode: {
    accepts: /^[AaTt]/,
    expected: 'append or truncate',
    choices: { append: 'Add to the file', truncate: 'Empty the file first' },
  },
  sharing: oneOf(
    {
      user: 'Share only with your own jobs',
      mcs: 'Share only within your security category',
      topo: 'Take whole segments of the network (newer versions)',
    },
    ...['exclusive', 'oversubscribe', 'allocation', 'none', 'node', ''],
  ),
  hint: {
    ...oneOf({
      nomultithread: 'One thread on each core',
      multithread: 'Every hardware thread',
      compute_bound: 'Every core of each socket',
      memory_bound: 'One core of each socket',
    }),
    isCheckedLast: true,
  },
  flags: oneOf(
    {
      'enforce-binding': 'Use only CPUs that are near the devices',
      'disable-binding': 'Use any CPUs',
    },
    ...['one-task-per-sharing', 'multiple-tasks-per-sharing', 'allow-task-sharing'],
  ),
  data: {
    accepts: /all|none|energy|task|lustre|network|filesystem/i,
    expected: 'all, none, or some of energy,task,lustre,network',
    choices: { all: 'Everything', task: 'CPU, memory and disk use', energy: 'Power use' },
  },
  layout: {
    accepts: /^([*:,]|b|c|a|p|n|f)/i,
    usual:
      /^(plane=\d+|(\*|block|cyclic|arbitrary|hostfile)(:(\*|block|f?cyclic)){0,2}|(no)?pack)(,(no)?pack)?$/i,
    expected: 'block, cyclic, arbitrary or plane=size',
    choices: { block: 'Fill one node, then the next', cyclic: 'Deal tasks out in turn' },
  },
  adjustment: {
    usual: /^\+?\d*$/,
    expected: 'a whole number, which only operators may make negative',
  },
  'gpu-binding': {
    usual: /^(verbose,)?(closest|none|(map_gpu|mask_gpu|per_task|single):[\da-fx*,]+)$/i,
    expected: 'closest, none, single:count, per_task:count, map_gpu:list or mask_gpu:list',
  },
  'memory-binding': {
    usual:
      /^((q(uiet)?|v(erbose)?|no(ne)?|rank|local|p(refer)?|(no)?sort|help|(map|mask)_mem[:=][\da-fx*,]+)([,;]|$))+$/i,
    expected: 'local, none, rank, map_mem:list or mask_mem:list',
  },
  'cpu-frequency': {
    usual: /^((\d+|(lo|med|hi|co|perf|pow|user|onde|sche)[a-z1]*)([-:]|$))+$/i,
    expected: 'kilohertz, low, medium, high, or a governor such as Performance',
  },
  variables: {
    choices: { ALL: 'Everything that is set when you submit', NONE: 'A fresh login environment' },
  },
};

export function valueTypeOf({ valueType = '' }: OptionSpec): ValueType {
  return VALUE_TYPES[valueType] ?? {};
}

export const PATTERN_LETTERS = {
  '%j': "The job's id",
  '%x': "The job's name",
  '%A': "The array's id",
  '%a': "The task's index in the array",
  '%u': 'Your user name',
  '%N': "The node's name",
  '%n': "The node's number within the job",
  '%J': "The job's id and the step's",
  '%s': "The step's id",
  '%t': "The task's rank",
  '%b': "The last digit of the task's index (Slurm 24.11 and later)",
  '%r': 'How often the job has restarted (Slurm 25.11 and later)',
  '%S': "The job's unique id (Slurm 25.11 and later)",
  '%%': 'A percent sign',
};
