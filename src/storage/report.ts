import { stripVTControlCharacters } from 'node:util';
import type { SiteProfile } from '../sites/profile';
import { script, type RemoteCommand } from '../ssh/command';
import { readAlliance } from './readers/alliance';
import { readCscs } from './readers/cscs';
import type { ReportRow } from './readers/reader';
import reportScript from './report.sh';

const COMMANDS: Readonly<Record<string, string>> = { alliance: 'diskusage_report', cscs: 'quota' };

/** It asks every file system in turn. */
const REPORT_TIMEOUT_MS = 25_000;

/** What a site's own command says about all of a user's areas. */
export interface Report {
  readonly rows: readonly ReportRow[];
  /** Its output, if no row could be read from it. */
  readonly unread?: string;
}

/** Undefined where the profile has each file system asked for itself. */
export function quotaReport({
  reader,
  command = COMMANDS[reader ?? ''],
}: SiteProfile['quota']): RemoteCommand<Report> | undefined {
  if (reader !== undefined && command === undefined) return undefined;
  return {
    ...script('quota-report', reportScript, command?.split(' ') ?? []),
    timeoutMs: REPORT_TIMEOUT_MS,
    parse({ stdout }) {
      const [program, text = ''] = stripVTControlCharacters(stdout.toString()).split('\0');
      const rows = [...readAlliance(text), ...readCscs(text)];
      // Some other `quota` that we came upon has its say for each file system.
      const isNoReport = command === undefined && program === 'quota';
      return rows.length > 0 || isNoReport || !text.trim() ? { rows } : { rows, unread: text };
    },
  };
}
