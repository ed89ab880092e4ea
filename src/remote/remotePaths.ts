import { script, type RemoteCommand } from './command';
import { records } from './rawText';
import pathsScript from './remotePaths.sh';

/** `unknown` is behind a folder that the user can't search, and `unset` names a variable. */
export type PathState = 'present' | 'missing' | 'unknown' | { readonly unset: string };

const LOOK_TIMEOUT_MS = 10_000;

/** A path may hold `${NAME}`, which takes its value from the user's login. */
export function pathStates(paths: readonly string[]): RemoteCommand<Map<string, PathState>> {
  return {
    ...script('paths', pathsScript, ['state', ...paths]),
    timeoutMs: LOOK_TIMEOUT_MS,
    parse({ stdout }) {
      const answers = stdout.toString().split('\n');
      return new Map(paths.map((path, index) => [path, toState(answers[index] ?? '')]));
    },
  };
}

function toState(answer: string): PathState {
  if (answer.startsWith('unset ')) return { unset: answer.slice('unset '.length) };
  return answer === 'present' || answer === 'missing' ? answer : 'unknown';
}

/** The first names in a folder. Those of folders end in a slash. */
export function folderEntries(folder: string): RemoteCommand<string[]> {
  return {
    ...script('paths', pathsScript, ['list', folder]),
    timeoutMs: LOOK_TIMEOUT_MS,
    parse: ({ stdout }) =>
      records(stdout)
        .map((entry) => entry.slice(1) + (entry.startsWith('d') ? '/' : ''))
        .sort(),
  };
}
