// The third field of a mount. Enroot passes over a flag that it doesn't know, so a slip in "ro"
// leaves the folder writable.
import { cited, replaceWith, warning, type Finding } from '../findings';
import { matchesIn, type Fragment } from '../spans';
import { closest, didYouMean } from '../spelling';
import { MOUNT_FLAGS } from './keys';

const SWITCHES =
  'atime auto dev diratime exec iversion lazytime mand relatime strictatime suid group owner user users';
const KNOWN = [
  ...Object.keys(MOUNT_FLAGS),
  ...SWITCHES.split(' ').flatMap((name) => [name, `no${name}`]),
  ...['bind', 'shared', 'slave', 'unbindable'].flatMap((name) => [name, `r${name}`]),
  ...'rw sync async dirsync loud silent remount defaults nofail x-move x-detach'.split(' '),
];

const SPELT_OUT: readonly (readonly [RegExp, string])[] = [
  [/^(r|read[-_ ]?only|rdonly)$/i, 'ro'],
  [/^(w|read[-_ ]?write|write?able)$/i, 'rw'],
  [/^(squash(fs)?|sqfs)$/i, 'sqsh'],
];

export function checkFlags(flags: Fragment): Finding[] {
  if (flags.text.includes(',')) {
    const fix = replaceWith(flags, flags.text.replaceAll(',', '+'));
    return [warning('bad-mount', flags, 'Flags are joined with +. Only Sarus takes commas.', fix)];
  }
  const names = flags.text.split('+');
  if (names.includes('sqsh') && names.length > 1) {
    // A SquashFS file is read-only anyway. Any other flag would be lost.
    const isSame = names.every((name) => name === 'sqsh' || name === 'ro');
    const fix = isSame ? replaceWith(flags, 'sqsh') : undefined;
    return [warning('bad-mount', flags, 'sqsh has to be the only flag.', fix)];
  }
  if (names.includes('ro') && names.includes('rw'))
    return [warning('bad-mount', flags, 'ro and rw exclude each other. Keep one of them.')];
  // One with a value, as in size=1G, is for the file system.
  return matchesIn(flags, /[^+]+/g)
    .filter(({ text }) => !KNOWN.includes(text) && !/[=$<{[]/.test(text))
    .map((flag) => {
      // In two letters, any slip could be for either of ro and rw.
      const near = flag.text.length > 2 ? closest(flag.text, KNOWN) : undefined;
      const meant =
        KNOWN.find((name) => name === flag.text.toLowerCase().trim()) ??
        SPELT_OUT.find(([form]) => form.test(flag.text))?.[1] ??
        near;
      const { advice = 'The usual ones are ro, rw, private, rprivate and sqsh.', fix } = meant
        ? didYouMean(flag, meant)
        : {};
      return warning('bad-mount', flag, `A mount has no flag ${cited(flag)}. ${advice}`, fix);
    });
}
