import { posix } from 'node:path';
import { script, type RemoteCommand } from '../../remote/command';
import variablesScript from './variables.sh';

export interface Owner {
  readonly user: string;
  readonly home: string;
}

const VARIABLE = /(?<=\$\{?)\w+/g;
const WITH_DEFAULT = /\$\{(\w+):?-([^}]*)\}/g;

/** Fills in each `$NAME` and `${NAME:-DEFAULT}`. Undefined for a path whose variable is not set. */
export function expandPaths(
  paths: readonly (string | undefined)[],
  owner: Owner,
): RemoteCommand<(string | undefined)[]> {
  const command = readVariables(paths.flatMap(namesIn));
  return { ...command, parse: (output) => fillIn(paths, command.parse(output), owner) };
}

const valuesByLogin = new WeakMap<Owner, Values>();

/** The same with a request only for what is new, as a login's variables never change. */
export async function expandInLogin(
  paths: readonly string[],
  login: Owner,
  run: <T>(command: RemoteCommand<T>) => Promise<T>,
): Promise<(string | undefined)[]> {
  const values = valuesByLogin.get(login) ?? ownVariables(login);
  valuesByLogin.set(login, values);
  const unknown = paths.flatMap(namesIn).filter((name) => !values.has(name));
  for (const entry of unknown[0] ? await run(readVariables(unknown)) : []) values.set(...entry);
  return fillIn(paths, values, login);
}

type Values = Map<string, string | undefined>;

function namesIn(path = ''): string[] {
  return path.match(VARIABLE) ?? [];
}

function ownVariables({ user, home }: Owner): Values {
  return new Map(Object.entries({ USER: user, HOME: home }));
}

function readVariables(names: readonly string[]): RemoteCommand<Values> {
  return {
    ...script('variables', variablesScript, names),
    parse({ stdout }) {
      const printed = stdout.toString().split('\0');
      return new Map(names.map((name, index) => [name, printed[index]]));
    },
  };
}

function fillIn(
  paths: readonly (string | undefined)[],
  read: Values,
  owner: Owner,
): (string | undefined)[] {
  const values = new Map([...read, ...ownVariables(owner)]);
  return paths.map((given = '') => {
    const path = given.replace(WITH_DEFAULT, (_, name: string, other: string) =>
      values.get(name) ? `$${name}` : other,
    );
    const filled = path.replace(/\$(\w+)/g, (_, name: string) => values.get(name) ?? '');
    const isWhole = namesIn(path).every((name) => values.get(name)) && posix.isAbsolute(filled);
    return isWhole ? posix.resolve(filled) : undefined;
  });
}
