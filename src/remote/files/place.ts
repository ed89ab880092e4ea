import { joinScripts } from '../joinScripts';
import { withJournal } from './journal';
import placeScript from './place.sh';

/** Puts place.sh where a script sources it. */
export function withPlacing(source: string): string {
  return joinScripts(source, { 'place.sh': withJournal(placeScript) });
}

/** A source's mode, as place.sh takes it. */
export function modeArgument(mode: number | undefined): string {
  return mode === undefined ? '-' : (mode & 0o777).toString(8);
}
