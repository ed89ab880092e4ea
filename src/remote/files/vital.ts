import { posix } from 'node:path';
import type { RemoteCommand } from '../command';
import { realPaths } from './look';

/** What is lost with each of these names in the home folder. */
const LOSSES: Readonly<Record<string, readonly string[]>> = {
  'Without it you may be unable to log in.': ['.ssh', '.k5login', '.google_authenticator'],
  'It holds keys or passwords that may exist nowhere else.': [
    '.aws',
    '.git-credentials',
    '.globus',
    '.gnupg',
    '.kube',
    '.netrc',
    '.password-store',
  ],
  'It sets up your shell, at each login and for your jobs.': [
    '.bash_login',
    '.bash_profile',
    '.bashrc',
    '.cshrc',
    '.login',
    '.profile',
    '.tcshrc',
    '.zprofile',
    '.zshenv',
    '.zshrc',
  ],
  'It holds the settings and logins of your programs.': ['.config'],
  'It holds your projects, with the results of their jobs.': ['hpc-workbench'],
};

/** Those that are of no use once a part is gone. */
const INDIVISIBLE = ['.ssh', '.gnupg'];

export interface Vital {
  /** In the home folder. */
  readonly name: string;
  readonly loss: string;
}

/** What an account depends on, and would lose with some real paths. Any of it may be behind a link. */
export function findVital(home: string, doomed: readonly string[]): RemoteCommand<Vital[]> {
  const all = Object.entries(LOSSES).flatMap(([loss, names]) =>
    names.map((name) => ({ name, loss })),
  );
  const command = realPaths([home, ...all.map(({ name }) => posix.join(home, name))]);
  const holds = (outer: string, inner: string): boolean => `${inner}/`.startsWith(`${outer}/`);
  return {
    ...command,
    parse(output) {
      const [realHome = home, ...targets] = command.parse(output);
      return all.filter(({ name }, index) => {
        const own = posix.join(realHome, name);
        const target = targets[index] ?? own;
        return doomed.some(
          (path) =>
            path === own ||
            (holds(path, target) && !holds(path, realHome)) ||
            (INDIVISIBLE.includes(name) && holds(target, path)),
        );
      });
    },
  };
}
