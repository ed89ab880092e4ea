// Which earlier jobs hold the files that a script names, such as a sweep's results for its plot.
import { script, type RemoteCommand } from '../../remote/command';
import { joinScripts } from '../../remote/joinScripts';
import { records } from '../../remote/rawText';
import type { JobRecord } from '../jobs/records';
import { isDuring } from './activity';
import first from './first.sh';
import named from './named.sh';
import { withRecords } from './project/remote';
import type { ProjectFolder } from './projectFolder';
import { unpackWrites } from './writes';

const namedScript = joinScripts(named, { 'first.sh': first });

export interface NamedFile {
  readonly name: string;
  /** The newest that has it. */
  readonly job: JobRecord;
  readonly isInProject: boolean;
}

/** A pattern stands for the folder that it searches. */
export function foldersAndFiles(names: readonly string[]): string[] {
  return [...new Set(names.map((name) => name.replace(/(^|\/)[^/]*\*.*/s, '')))].filter(Boolean);
}

export function isAmong(paths: readonly string[], name: string): boolean {
  return paths.some((path) => `${name}/`.startsWith(`${path}/`));
}

/** In the own folders of these jobs, which come newest first. */
export function listNamed(
  project: string,
  jobs: readonly JobRecord[],
  paths: readonly string[],
): RemoteCommand<NamedFile[]> {
  const folders = jobs.map(({ origin }) => origin?.folder ?? '');
  const input = paths.map((path) => `./${path}`);
  return {
    ...withRecords(script('named', namedScript, [project, ...folders]), input),
    parse: ({ stdout }) =>
      records(stdout).flatMap((record) => {
        const [, number, isThere, name = ''] = /^(\d+) (\d) (.*)/s.exec(record) ?? [];
        const job = jobs[Number(number) - 1];
        return job ? { name, job, isInProject: isThere === '1' } : [];
      }),
  };
}

/** The jobs that last wrote such files in the project's folder. */
export async function writersOf(
  project: ProjectFolder,
  counts: (name: string) => boolean,
): Promise<Set<string>> {
  const { spans, writes } = await project.activity.read();
  const written = [...(await unpackWrites(writes))].filter(([name]) => counts(name));
  const times = [...new Set(written.map(([, all]) => Math.max(...all)))];
  const writers = spans.filter((span) => times.some((time) => isDuring(span, time)));
  return new Set(writers.map(({ jobId }) => jobId));
}
