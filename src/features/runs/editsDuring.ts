// A job in the project's folder shares its code with whoever edits there by hand.
import { posix } from 'node:path';
import { hasKind } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { isLive, isPending, type Job } from '../../slurm/job';
import type { Run } from '../jobs/records';
import { isSlurmsCopy } from './code';
import type { RunContext } from './context';
import { readHashes, readStamps, type Found } from './project/remote';
import { fileAt, type Items } from './project/version';

const PROGRAM =
  /\.(pyx?|r|jl|m|pl|lua|(ba|z)?sh|smk|nf|c|cc|cpp|cu|h|hpp|f|f90|rs|go|java|js|ts|mk)$|(^|\/)(make|snake)file$/i;
const SETTINGS = /\.(toml|cfg|ini|ya?ml|json)$/i;
/** Beyond this, a look at each job's end would load the file system, and takes in code alone. */
const MAX_FILES = 5000;

export interface EditDuring {
  /** Only a program is `edited`, as any other file may be the job's to write. */
  readonly kind: 'edited' | 'changed' | 'saved';
  readonly path: string;
}

/** The files of the job's version that were written or deleted while it ran. */
export async function findEditsDuring(
  { projects }: Pick<RunContext, 'projects'>,
  cluster: Cluster,
  job: Job,
  run: Run,
): Promise<EditDuring[]> {
  const { version, projectFolder } = run;
  const { startTime, endTime } = job;
  if (isPending(job) || startTime === null) return [];
  const until = isLive(job) ? Infinity : (endTime ?? 0);
  const items = await projects.versions.load(version).catch((error: unknown): Items => {
    // Comparing the job's code reports a version that is lost. Its page has more to show.
    if (hasKind(error, 'local-file')) return new Map();
    throw error;
  });
  const code = [...items.keys()]
    .filter((path) => items.size <= MAX_FILES || PROGRAM.test(path) || SETTINGS.test(path))
    .filter((path) => fileAt(items, path) && !isSlurmsCopy(run, path));
  const found = await cluster.run(readStamps(projectFolder, code));
  const gone = code.filter((path) => !found.has(path));
  if (gone[0])
    await cluster.run(readStamps(projectFolder, [...new Set(gone.flatMap(above))], found));
  const isDuring = (entry: Found | undefined, end: number): boolean =>
    entry !== undefined &&
    entry.changeSeconds >= startTime / 1000 &&
    entry.changeSeconds < end / 1000;

  // Slurm tells times to the second, and in the job's last one the next submit may have come.
  const touched = code.filter((path) => isDuring(found.get(path), until));
  const hashes = touched[0] ? await cluster.run(readHashes(projectFolder, touched)) : undefined;
  const edited = touched.filter((path) => hashes?.get(path) !== fileAt(items, path)?.hash);
  // An edit that was undone leaves only its time.
  const saved = touched.filter(
    (path) => PROGRAM.test(path) && !edited.includes(path) && wasLastWritten(found.get(path)),
  );
  // Only its folder tells when a file went. A job often writes there in its last second, and a
  // submit deletes nothing that soon, as it asks first.
  const deleted = gone.filter((path) =>
    isDuring(
      above(path)
        .map((folder) => found.get(folder))
        .find(Boolean),
      until + 1000,
    ),
  );
  return [
    ...[...edited, ...deleted].map((path): EditDuring => ({
      kind: PROGRAM.test(path) ? 'edited' : 'changed',
      path,
    })),
    ...saved.map((path): EditDuring => ({ kind: 'saved', path })),
  ].sort((a, b) => Number(b.kind === 'edited') - Number(a.kind === 'edited'));
}

/** Whether its last change was a write, and so neither a `chmod` nor a send, which sets the time. */
function wasLastWritten(entry: Found | undefined): boolean {
  const [, written, changed] = entry?.stamp.split(':') ?? [];
  return written === changed;
}

/** The folders that hold a path, the nearest first. */
function above(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === '.' ? [folder] : [folder, ...above(folder)];
}
