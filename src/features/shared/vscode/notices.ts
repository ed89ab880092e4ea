import type { HpcError } from '../../../base/errors';
import { clockTime } from '../../../base/units';
import type { Snapshot } from '../../../cluster/cluster';
import { awaitsLogin } from '../../../cluster/connection';
import type { Reading } from '../../../cluster/feed';
import type { SiteProfile } from '../../../sites/profile';
import { nextStepOf } from './nextStep';
import { joinLines, type Icon, type Row, type ViewContent } from '../row';

/** Why a view shows less than it could, and what to do about it. */
export interface Notice {
  readonly summary: string;
  readonly nextStep: string;
  readonly detail?: string;
  readonly icon: Icon;
}

// The lists' own colours for these are unset in high-contrast themes.
export const WARNING: Icon = {
  id: 'warning',
  color: 'problemsWarningIcon.foreground',
  meaning: 'warning',
};
export const ERROR: Icon = { id: 'error', color: 'problemsErrorIcon.foreground', meaning: 'error' };

/** Undefined when a reading is fresh, whichever window made it, and has something to show. */
export function noticeFor(
  { connection, config }: Snapshot,
  { last, error, isOld }: Reading<unknown>,
  whenEmpty: Notice,
): Notice | undefined {
  const age = last ? `Stale: last read at ${clockTime(last.at)}. ` : '';
  const connect = `Connect to ${config.name} in the Clusters view.`;
  if (connection.status === 'disconnected') {
    return {
      summary: `${age}Disconnected.`,
      nextStep: connect,
      icon: { id: 'debug-disconnect' },
    };
  }
  // A slow reading keeps its old error for a while after the login that mends it.
  const isMended = connection.status === 'connected' && awaitsLogin(error);
  if (error && error.kind !== 'cancelled' && connection.status !== 'connecting' && !isMended) {
    return {
      summary: age + error.summary,
      nextStep: error.kind === 'login-needed' ? connect : nextStepOf(error),
      detail: error.stderr?.trim(),
      icon: last ? WARNING : ERROR,
    };
  }
  if (!last || error || isOld) {
    return {
      summary: age + (connection.status === 'connected' ? 'Loading…' : 'Connecting…'),
      nextStep: 'If this lasts, run "HPC: Show Output".',
      icon: { id: 'loading~spin' },
    };
  }
  return last.value.length === 0 ? whenEmpty : undefined;
}

/** The command that mends a failed login, where trying again would not. */
export function loginFix(
  { kind }: HpcError,
  site: SiteProfile,
): { label: string; command: string } | undefined {
  if (kind === 'too-many-keys') return { label: 'Choose SSH Key', command: 'hpc.chooseKey' };
  if (kind !== 'certificate-expired' || site.login.renewCommand === undefined) return undefined;
  return { label: 'Renew Certificate', command: 'hpc.renewCertificate' };
}

/** Two rows, since a row can't wrap. */
export function noticeRows(cluster: string, notice: Notice | undefined): Row[] {
  if (!notice) return [];
  const { summary, nextStep, detail, icon } = notice;
  const shared = { cluster, tooltip: joinLines(summary, detail, nextStep) };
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
