import { script, type RemoteCommand } from '../command';
import { joinScripts } from '../joinScripts';
import journalScript from './journal.sh';

/** Puts journal.sh where a script sources it. */
export function withJournal(source: string): string {
  return joinScripts(source, { 'journal.sh': journalScript });
}

/** If it fails, the journal vouches for no time, which its reader takes into account. */
export function openJournal(): RemoteCommand<void> {
  const opening = 'mkdir -p -m 700 -- "$journal" && : >>"$journal/from"';
  return { ...script('open-journal', `${journalScript}\n${opening}`, []), parse: () => undefined };
}
