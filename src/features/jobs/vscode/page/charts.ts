import { formatDuration, formatMemory, sum } from '../../../../base/units';
import { isLive, isPending, type Job } from '../../../../slurm/job';
import { formatTime } from '../../describe';
import type { Sample } from '../../diagnosis/monitor';
import { element, facts, section, type Element } from './elements';

/** A stretch that is short beside the others is still to be seen. */
const MIN_SHARE = 0.01;

const WIDTH = 600;
const HEIGHT = 100;
const MIN_SPAN_MS = 30_000;
const COLOURS = 6;

interface Series {
  readonly name?: string;
  readonly valueIn: (sample: Sample) => number | undefined;
}

interface Chart {
  readonly title: string;
  /** What the job has, which is the top of the scale unless it uses more. */
  readonly capacity: number;
  readonly format: (value: number) => string;
  readonly series: readonly Series[];
}

export function charts(job: Job, samples: readonly Sample[]): Element {
  const nodes = job.nodes.length || 1;
  const gpus = samples.findLast((sample) => sample.gpus.length > 0)?.gpus ?? [];
  const ofEachGpu = (figure: 'percent' | 'megabytes'): Series[] =>
    gpus.map(({ index }) => ({
      name: gpus.length > 1 ? `GPU ${index}` : undefined,
      valueIn: (sample) => sample.gpus.find((gpu) => gpu.index === index)?.[figure],
    }));
  const all: Chart[] = [
    {
      title: 'Busy CPUs',
      capacity: job.cpus / nodes,
      format: (cpus) => cpus.toFixed(1),
      series: [{ valueIn: ({ cpus }) => cpus }],
    },
    {
      title: 'Memory',
      capacity: (job.megabytes ?? 0) / nodes,
      format: formatMemory,
      series: [{ valueIn: ({ megabytes }) => megabytes }],
    },
    {
      title: `GPU load, ${gpus[0]?.name ?? ''}`,
      capacity: 100,
      format: (percent) => `${percent}%`,
      series: ofEachGpu('percent'),
    },
    {
      title: 'GPU memory',
      capacity: Math.max(0, ...gpus.map(({ totalMegabytes = 0 }) => totalMegabytes)),
      format: formatMemory,
      series: ofEachGpu('megabytes'),
    },
  ];
  const figures = all.filter(({ series }) => series.length > 0).map((one) => draw(one, samples));
  return element('div', { class: 'charts' }, figures);
}

function draw({ title, capacity, format, series }: Chart, samples: readonly Sample[]): Element {
  const end = samples.at(-1)?.at ?? 0;
  const span = Math.max(MIN_SPAN_MS, end - (samples[0]?.at ?? 0));
  const lines = series.map(({ name, valueIn }, index) => ({
    name,
    colour: `series-${index % COLOURS}`,
    points: samples.flatMap((sample) => {
      const value = valueIn(sample);
      return value === undefined ? [] : { at: sample.at, value };
    }),
  }));
  const top = Math.max(
    capacity,
    ...lines.flatMap(({ points }) => points.map(({ value }) => value)),
  );
  const place = ({ at, value }: { at: number; value: number }): string =>
    `${(WIDTH * (1 - (end - at) / span)).toFixed(1)},${(HEIGHT * (1 - value / (top || 1))).toFixed(1)}`;

  const legend = lines.map(({ name, colour, points }) => {
    const latest = points.at(-1)?.value;
    const figure = latest === undefined ? 'unknown' : format(latest);
    return element('span', { class: `legend ${colour}` }, name ? `${name}: ${figure}` : figure);
  });
  const ranges = lines.flatMap(({ name, points }) => {
    const values = points.map(({ value }) => value);
    if (values.length === 0) return [];
    const range = `between ${format(Math.min(...values))} and ${format(Math.max(...values))}`;
    return name ? `${name} ${range}` : range;
  });
  const words = `${title} in the last ${formatDuration(span / 1000)}: ${ranges.join(', ') || 'unknown'}`;
  const canvas = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none' };
  return element(
    'figure',
    {},
    element('figcaption', {}, element('strong', {}, title), legend),
    element(
      'svg',
      { ...canvas, class: 'chart', role: 'img', 'aria-label': words },
      lines.map(({ colour, points }) =>
        element('polyline', { class: colour, points: points.map(place).join(' ') }),
      ),
    ),
    element(
      'div',
      { class: 'scale note' },
      element('span', {}, `The last ${formatDuration(span / 1000)}`),
      element('span', {}, `0 to ${format(top)}`),
    ),
  );
}

export function timeline(job: Job, now: number): Element {
  const { submitTime, startTime, endTime, secondsUsed, secondsLeft } = job;
  const hasRun = !isPending(job) && job.nodes.length > 0;
  const waitedUntil = isPending(job) ? now : hasRun ? startTime : endTime;
  const left = hasRun && isLive(job) ? secondsLeft : null;
  const stretches = [
    { kind: 'waited', seconds: submitTime && waitedUntil && (waitedUntil - submitTime) / 1000 },
    { kind: 'ran', seconds: hasRun ? secondsUsed : null },
    { kind: 'left', seconds: left },
  ].flatMap(({ kind, seconds }) =>
    typeof seconds === 'number' ? { kind, seconds: Math.max(0, seconds) } : [],
  );

  const total = sum(stretches.map(({ seconds }) => seconds)) || 1;
  const widths = stretches.map(({ seconds }) => Math.max(MIN_SHARE, seconds / total));
  const bars = stretches.map(({ kind }, index) =>
    element('rect', {
      class: kind,
      x: sum(widths.slice(0, index)),
      width: widths[index] ?? 0,
      height: 1,
    }),
  );
  const legend = stretches.map(({ kind, seconds }) => {
    const time = formatDuration(seconds);
    const words = { waited: `Waited ${time}`, ran: `Ran ${time}` }[kind] ?? `${time} left`;
    return element('span', { class: `legend ${kind}` }, words);
  });
  const canvas = { viewBox: `0 0 ${sum(widths) || 1} 1`, preserveAspectRatio: 'none' };
  const time = (at: number | null | undefined): string | undefined =>
    at ? formatTime(at) : undefined;
  return section(
    'Timeline',
    element('svg', { ...canvas, class: 'timeline', 'aria-hidden': 'true' }, bars),
    element('p', {}, legend),
    facts({
      Submitted: time(submitTime),
      'Expected to start': isPending(job) && time(startTime),
      Started: hasRun && time(startTime),
      'Ends at the latest':
        left !== null && time(startTime && startTime + 1000 * (left + (secondsUsed ?? 0))),
      Ended: time(endTime),
    }),
  );
}
