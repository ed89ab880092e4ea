import { counted } from '../../base/text';
import { sum } from '../../base/units';
import { MAX_ARRAY_INDEX } from '../../slurm/arrays';
import type { Component } from './script';
import type { Word } from './words';

/** Minutes in a time limit, rounded up as Slurm does. Infinity where there is no limit. */
export function limitMinutes(text: string): number | undefined {
  if (/^(-1|infinite|unlimited)$/i.test(text)) return Infinity;
  const [, days, clock] = /^(?:(\d+)-)?(\d+(?::\d+){0,2})$/.exec(text) ?? [];
  if (clock === undefined) return undefined;
  const fields = clock.split(':').map(Number);
  // With no days, one or two fields start at the minutes.
  if (days === undefined && fields.length < 3) fields.unshift(0);
  const [hours = 0, minutes = 0, seconds = 0] = fields;
  return (Number(days ?? 0) * 24 + hours) * 60 + minutes + Math.ceil(seconds / 60) || Infinity;
}

function daysHoursMinutes(total: number): [number, number, number] {
  return [Math.floor(total / 1440), Math.floor(total / 60) % 24, total % 60];
}

export function describeMinutes(total: number): string {
  if (total === Infinity) return 'no limit';
  const [days, hours, minutes] = daysHoursMinutes(total);
  return Object.entries({ day: days, hour: hours, minute: minutes })
    .filter(([, count]) => count > 0)
    .map(([unit, count]) => counted(count, unit))
    .join(' ');
}

/** Such as `1d 2h 30m`. */
export function briefMinutes(total: number): string {
  if (total === Infinity) return 'no time limit';
  const parts = daysHoursMinutes(total);
  return parts.flatMap((count, at) => (count > 0 ? `${count}${'dhm'.charAt(at)}` : [])).join(' ');
}

/** As --time takes it. */
export function formatLimit(total: number): string {
  const [days, ...clock] = daysHoursMinutes(total);
  const time = [...clock, 0].map((field) => String(field).padStart(2, '0')).join(':');
  return days > 0 ? `${days}-${time}` : time;
}

const MEGABYTES_IN: Readonly<Record<string, number>> = { k: 1 / 1024, g: 1024, t: 1024 ** 2 };

/** It also reads spellings that sbatch refuses, such as 1.5GiB, so that they can be corrected. */
export function megabytes(text: string): number | undefined {
  const [, amount, unit = ''] = /^\+?(\d+(?:\.\d+)?) ?(?:([kmgt])(?:i?b|i)?)?$/i.exec(text) ?? [];
  return amount ? Math.ceil(Number(amount) * (MEGABYTES_IN[unit.toLowerCase()] ?? 1)) : undefined;
}

export function formatMegabytes(total: number): string {
  return total > 0 && total % 1024 === 0 ? `${total / 1024}G` : `${total}M`;
}

export interface JobArray {
  readonly firstIndex: number;
  readonly lastIndex: number;
  readonly tasks: number;
  /** Zero where all may run at once. */
  readonly atOnce: number;
}

const MAX_LISTED_TASKS = 10_000;

/** Undefined for what Slurm refuses. */
export function parseArray(text: string): JobArray | undefined {
  const [list = '', throttle = ''] = text.split('%');
  const ranges: { first: number; step: number; length: number }[] = [];
  let lastIndex = 0;
  for (const item of list.split(',').filter(Boolean)) {
    const match = /^\[?\+?(\d+)(?:-(\d*)(?::(\d+))?)?\]?$/.exec(item);
    if (!match) return undefined;
    const first = Number(match[1]);
    const [last, step] = [Number(match[2] ?? first), Number(match[3] ?? 1)];
    if (last < first || step < 1 || last > MAX_ARRAY_INDEX) return undefined;
    lastIndex = Math.max(lastIndex, last);
    ranges.push({ first, step, length: Math.floor((last - first) / step) + 1 });
  }
  let tasks = sum(ranges.map(({ length }) => length));
  if (ranges.length > 1 && tasks <= MAX_LISTED_TASKS) {
    // An index that is named twice runs once.
    const indexes = ranges.flatMap(({ first, step, length }) =>
      Array.from({ length }, (_, index) => first + index * step),
    );
    tasks = new Set(indexes).size;
  }
  return {
    firstIndex: ranges[0]?.first ?? 0,
    lastIndex,
    tasks,
    atOnce: parseInt(throttle, 10) || 0,
  };
}

export interface GpuRequest {
  readonly value: Word;
  /** The request as --gres would spell it. */
  readonly gres: string;
  /** Whether one node must have them all. */
  readonly isOnOneNode: boolean;
}

export function gpuRequests({ final }: Component): GpuRequest[] {
  return [...final.values()].flatMap(({ spec, value }) => {
    // Anything else is a placeholder or a variable, whose meaning we can't know.
    if (!value || !/^[\w.,:=/+-]+$/.test(value.text)) return [];
    if (spec.name === 'gres') return { value, gres: value.text, isOnOneNode: true };
    if (spec.valueType !== 'gpus') return [];
    const gres = value.text.replace(/^|(?<=,)/g, 'gpu:');
    const isOnOneNode = spec.name !== 'gpus' || final.get('nodes')?.value?.text === '1';
    return { value, gres, isOnOneNode };
  });
}
