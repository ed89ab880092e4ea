import { posix } from 'node:path';
import { script, type RemoteCommand } from '../../remote/command';
import variablesScript from './variables.sh';

export interface Owner {
  readonly user: string;
  readonly home: string;
}

const VARIABLE = /(?<=\$)\w+/g;

/** A profile's paths with each `$NAME` filled in. Undefined for one whose variable is not set. */
export function expandPaths(
  paths: readonly (string | undefined)[],
  { user, home }: Owner,
): RemoteCommand<(string | undefined)[]> {
  const namesIn = (path = ''): string[] => path.match(VARIABLE) ?? [];
  const names = paths.flatMap(namesIn);
  return {
    ...script('variables', variablesScript, names),
    parse({ stdout }) {
      const printed = stdout.toString().split('\0');
      const values = new Map(names.map((name, index) => [name, printed[index]]));
      values.set('USER', user).set('HOME', home);
      return paths.map((path = '') => {
        const filled = path.replace(/\$(\w+)/g, (_, name: string) => values.get(name) ?? '');
        const isWhole = namesIn(path).every((name) => values.get(name)) && posix.isAbsolute(filled);
        return isWhole ? posix.resolve(filled) : undefined;
      });
    },
  };
}
