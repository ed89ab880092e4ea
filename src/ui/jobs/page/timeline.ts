import { formatDuration, sum } from '../../../base/units';
import { isLive, isPending, type Job } from '../../../slurm/job';
import { formatTime } from '../describe';
import { element, facts, section, type Element } from './elements';

/** A stretch that is short beside the others is still to be seen. */
const MIN_SHARE = 0.01;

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
