import { script, type RemoteCommand } from '../../remote/command';
import { records } from '../../remote/rawText';
import type { Job } from '../../slurm/job';
import instancesScript from './instances.sh';
import softwareScript from './software.sh';

/** What the login node shows of the environments that a job could have. */
export interface Software {
  readonly hasModules: boolean;
  readonly hasEdf: boolean;
  readonly hasPyxis: boolean;
  /** The path of conda, or of what takes its place. */
  readonly condaProgram: string | undefined;
  readonly condaEnvironments: readonly string[];
  readonly venvs: readonly string[];
}

export function findSoftware(): RemoteCommand<Software> {
  return {
    ...script('software', softwareScript, []),
    parse({ stdout }) {
      const found = [...new Set(records(stdout))];
      const valuesOf = (kind: string): string[] =>
        found.flatMap((line) => (line.startsWith(`${kind}=`) ? line.slice(kind.length + 1) : []));
      return {
        hasModules: found.includes('modules='),
        hasEdf: found.includes('edf='),
        hasPyxis: found.includes('pyxis='),
        condaProgram: valuesOf('condaProgram')[0],
        condaEnvironments: valuesOf('conda'),
        venvs: valuesOf('venv'),
      };
    },
  };
}

/**
 * The containers that the user has started on a node since a job began. Their files are in the
 * home folder, so asking costs the scheduler nothing.
 */
export function findInstances({ startTime }: Job, node: string): RemoteCommand<string[]> {
  const since = Math.floor((startTime ?? 0) / 1000);
  return {
    ...script('instances', instancesScript, [node, String(since)]),
    parse: ({ stdout }) => records(stdout),
  };
}
