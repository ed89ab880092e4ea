// The line that sbatch's refusal is about. Its words name an option at best, and never a line.
import { oneLine } from '../../base/text';
import { error, type Finding } from '../findings';
import { lineAt, type Span } from '../spans';
import { GPU_OPTIONS, MEMORY_OPTIONS } from './rivals';
import { optionSpan, parseScript } from './script';

const GPUS = [...GPU_OPTIONS, 'mem-per-gpu', 'cpus-per-gpu', 'ntasks-per-gpu'];
const TASKS = ['ntasks', 'ntasks-per-node', 'cpus-per-task', 'mincpus'];

/** What Slurm and sites' filters say, and the options that it may be about, the likeliest first. */
const SUBJECTS: readonly (readonly [RegExp, readonly string[]])[] = [
  [/invalid partition/i, ['partition']],
  [/dependency/i, ['dependency']],
  [/array/i, ['array']],
  [/reservation|invalid time specified/i, ['reservation']],
  [/licen[cs]e/i, ['licenses']],
  [/feature|constraint/i, ['constraint', 'prefer']],
  [/node name|nodes? not in/i, ['nodelist', 'exclude']],
  [/distribution/i, ['distribution']],
  [/time ?limit|wall|minimum time/i, ['time-min', 'time', 'deadline', 'qos']],
  [/gres|gpu|trackable/i, [...GPUS, 'qos']],
  [/memory/i, MEMORY_OPTIONS],
  [/temporary disk/i, ['tmp']],
  [/qos/i, ['qos', 'partition']],
  [/account/i, ['account', 'partition']],
  [/node count/i, ['nodes', 'nodelist', ...TASKS]],
  [/processors|cpu|tasks/i, [...TASKS, 'nodes']],
  [
    /node configuration/i,
    ['nodelist', 'constraint', ...GPUS, ...TASKS, ...MEMORY_OPTIONS, 'nodes'],
  ],
  [/partition|permission denied/i, ['partition']],
];

/** The codes of warnings that sbatch may well agree with. */
const LIKELY =
  /^(bad-value|conflicting-options|missing-value|not-allowed|not-on-cluster|over-limit|site-rule|unknown-option)$/;

/** `findings` are the script's own, which often know better. */
export function markRefusal(text: string, said: string, findings: readonly Finding[]): Finding {
  const { components, directives } = parseScript(text);
  const reason = said.replace(/^(sbatch: )?(error: )?(allocation failure: )?/gm, '').trim();
  const named = Array.from(reason.matchAll(/--([\w-]+)/g), ([, name]) => name);
  const subjects = SUBJECTS.flatMap(([words, names]) => (words.test(reason) ? names : []));
  const suspects = [...named, ...subjects]
    .flatMap((name = '') => components.flatMap(({ final }) => final.get(name) ?? []))
    .map(optionSpan);
  const likely = findings.filter(
    ({ severity, code }) => severity === 'warning' && LIKELY.test(code),
  );
  const overlap = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;
  const span =
    findings.find(({ severity }) => severity === 'error')?.span ??
    suspects.find((suspect) => likely.some((finding) => overlap(finding.span, suspect))) ??
    // This one reason stands for any lack, so a warning of ours is the better guess.
    (/node configuration/.test(reason) ? likely[0]?.span : undefined) ??
    suspects[0] ??
    likely[0]?.span ??
    directives[0] ??
    lineAt(text, 0);
  return error(
    'refused',
    span,
    `sbatch refuses the job: ${oneLine(reason.replaceAll('\n', '; '))}`,
  );
}
