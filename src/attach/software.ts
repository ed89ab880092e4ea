import { script, type RemoteCommand } from '../ssh/command';
import softwareScript from './software.sh';

/** What the login node shows of the environments that a job could have. */
export interface Software {
  readonly hasModules: boolean;
  readonly hasEdf: boolean;
  readonly hasPyxis: boolean;
  readonly condaEnvironments: readonly string[];
  readonly venvs: readonly string[];
}

export function findSoftware(): RemoteCommand<Software> {
  return {
    ...script('software', softwareScript, []),
    parse({ stdout }) {
      const records = [...new Set(stdout.toString().split('\0'))];
      const valuesOf = (kind: string): string[] =>
        records.flatMap((line) => (line.startsWith(`${kind}=`) ? line.slice(kind.length + 1) : []));
      return {
        hasModules: records.includes('modules='),
        hasEdf: records.includes('edf='),
        hasPyxis: records.includes('pyxis='),
        condaEnvironments: valuesOf('conda'),
        venvs: valuesOf('venv'),
      };
    },
  };
}
