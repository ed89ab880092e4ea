import type { Cluster } from '../../cluster/cluster';
import { newFrozenCopy } from './paths';
import { freeze, roomToFreeze } from './remote';
import { checkRoomFor, listProject, type Project, type SendOptions, type Sent } from './send';

/** In the place of `sendChanges`, for a project that is on the cluster. It can still be frozen. */
export async function useInPlace(
  cluster: Cluster,
  project: Project,
  folder: string,
  { script, isFrozen = false, questions, signal }: SendOptions,
): Promise<Sent> {
  const unchanged = {
    projectFolder: folder,
    isFrozen,
    hasScript: true,
    sentCount: 0,
    namedFiles: [],
    notes: [],
  };
  if (!isFrozen) return { ...unchanged, folder };
  const { files } = await listProject(project, signal);
  const others = files.filter(({ path }) => path !== script?.path);
  const copied = script ? [...others, { path: script.path, size: script.content.length }] : others;
  await checkRoomFor([roomToFreeze(copied)], folder, questions);
  const copy = newFrozenCopy(folder);
  await cluster.run(freeze(folder, copy, copied, []), signal);
  const notes = project.exclude
    ? []
    : ['Only the script is frozen: open its folder to freeze all.'];
  return { ...unchanged, folder: copy, notes };
}
