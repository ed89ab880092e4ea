import type { Snapshot } from '../../cluster/cluster';
import type { Reading } from '../../cluster/feed';
import { joinLines, type Icon, type Row, type ViewContent } from './row';

/** Why a view shows less than it could, and what to do about it. */
export interface Notice {
  readonly summary: string;
  readonly nextStep: string;
  readonly detail?: string;
  readonly icon: Icon;
  readonly command?: string;
}

export const WARNING: Icon = { id: 'warning', color: 'list.warningForeground' };
export const ERROR: Icon = { id: 'error', color: 'list.errorForeground' };

/** Undefined when a reading is fresh and has something to show. */
export function noticeFor(
  { connection, config }: Snapshot,
  { last, error }: Reading<readonly unknown[]>,
  whenEmpty: Notice,
): Notice | undefined {
  const age = last ? `Stale: last read at ${clockTime(last.at)}. ` : '';
  if (connection.status === 'disconnected') {
    return {
      summary: `${age}Disconnected.`,
      nextStep: `Connect to ${config.name} in the Clusters view.`,
      icon: { id: 'debug-disconnect' },
      command: 'hpc.connect',
    };
  }
  const failure = connection.status === 'failed' ? connection.error : error;
  if (failure && failure.kind !== 'cancelled' && connection.status !== 'connecting') {
    return {
      summary: age + failure.summary,
      nextStep: failure.nextStep,
      detail: failure.stderr?.trim(),
      icon: last ? WARNING : ERROR,
      command: 'hpc.connect',
    };
  }
  if (!last || connection.status !== 'connected') {
    return {
      summary: age + (connection.status === 'connected' ? 'Loading…' : 'Connecting…'),
      nextStep: 'If this lasts, run "HPC: Show Output".',
      icon: { id: 'loading~spin' },
    };
  }
  return last.value.length === 0 ? whenEmpty : undefined;
}

function clockTime(time: number): string {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  const dateStyle = isToday ? undefined : 'medium';
  return new Date(time).toLocaleString(undefined, { dateStyle, timeStyle: 'short' });
}

/** Two rows, since a row can't wrap. */
export function noticeRows(cluster: string, notice: Notice | undefined): Row[] {
  if (!notice) return [];
  const { summary, nextStep, detail, icon, command } = notice;
  const shared = { cluster, command, tooltip: joinLines(summary, detail, nextStep) };
  return [
    { ...shared, id: `${cluster}/notice`, label: summary, icon },
    { ...shared, id: `${cluster}/next`, label: nextStep, icon: { id: 'arrow-small-right' } },
  ];
}

export interface Section {
  readonly cluster: string;
  readonly notice: Notice | undefined;
  readonly rows: readonly Row[];
}

/** A lone cluster's rows fill the view. Several clusters get a heading each. */
export function bySection(sections: readonly Section[]): ViewContent {
  const [only] = sections;
  if (only && sections.length === 1) {
    const { notice, rows } = only;
    return { rows, message: notice && `${notice.summary} ${notice.nextStep}` };
  }
  return {
    rows: sections.map(({ cluster, notice, rows }) => ({
      id: cluster,
      label: cluster,
      icon: { id: 'server' },
      cluster,
      children: [...noticeRows(cluster, notice), ...rows],
    })),
  };
}
