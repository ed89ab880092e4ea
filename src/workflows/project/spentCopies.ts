import { posix } from 'node:path';
import { unlessAborted } from '../../base/async';
import type { Cluster } from '../../cluster/cluster';
import { isLive, submittedId } from '../../slurm/job';
import { script, type RemoteCommand } from '../../ssh/command';
import { records } from '../../ssh/rawText';
import { inOurFolder } from '../remoteFolder';
import type { Workbench } from '../workbench';
import { FROZEN_COPIES } from './paths';
import copiesScript from './spentCopies.sh';

/** Each has to be measured, and gets a row. */
const MAX_OFFERED = 100;

/** The real paths of the oldest frozen copies under a folder that no live job uses. */
export async function findSpentCopies(
  { jobRecords }: Workbench,
  cluster: Cluster,
  folder: string,
  signal?: AbortSignal,
): Promise<string[]> {
  const { account } = await cluster.connection.resume(signal);
  const origins = new Map(
    (await jobRecords.of(cluster)).map(({ jobId, origin }) => [jobId, origin?.folder ?? '']),
  );
  // A project may have been given a folder outside ours.
  const projects = [...origins.values()]
    .filter((origin) => posix.basename(posix.dirname(origin)) === FROZEN_COPIES)
    .map((copy) => posix.resolve(copy, '../..'));
  const all = await cluster.run(
    listCopies(inOurFolder(account, 'projects'), [...new Set([folder, ...projects])]),
    signal,
  );
  const inside = [...new Set(all)].filter((copy) => copy.startsWith(`${folder}/`));
  if (inside.length === 0) return [];

  await unlessAborted(cluster.jobs.tryRefresh(), signal);
  const { last, error } = cluster.jobs.reading;
  if (error || !last) return [];
  // A copy's name is unique, and the way to it may be spelt with links or without.
  const inUse = last.value
    .filter(isLive)
    .flatMap(({ id, workDir, command }) => [workDir, command, origins.get(submittedId(id))])
    .join('\n');
  return inside
    .filter((copy) => !inUse.includes(posix.basename(copy)))
    .sort((a, b) => posix.basename(a).localeCompare(posix.basename(b)))
    .slice(0, MAX_OFFERED);
}

function listCopies(ourProjects: string, others: readonly string[]): RemoteCommand<string[]> {
  return {
    ...script('spent-copies', copiesScript, [FROZEN_COPIES, ourProjects, ...others]),
    parse: ({ stdout }) => records(stdout),
  };
}
