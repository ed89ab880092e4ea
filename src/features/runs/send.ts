import type { Cluster } from '../../cluster/cluster';
import { sequence } from '../../remote/sequence';
import type { RunContext } from './context';
import { findDependencies, withTheirDependencies } from './dependencies';
import { planOwnFolder } from './ownFolder';
import { note } from './project/choose';
import { newOwnFolder } from './project/paths';
import type { Project } from './project/projects';
import { takeSnapshot } from './project/snapshot';
import type { Items } from './project/version';
import { ProjectFolder } from './projectFolder';
import { findIntact } from './rerunFolder';
import { sharedOf } from './shared';
import { takeResults } from './startFiles';
import { carryOut, planUpdate, type UpdateOptions } from './update';

export interface Sent {
  /** Where the project's files are as they were sent: its folder, or an own folder in that. */
  readonly folder: string;
  readonly items: Items;
  readonly sentCount: number;
  readonly notes: readonly string[];
}

export interface SendOptions extends UpdateOptions {
  /** Whether it takes an own folder unasked, wherever the project's would differ from the laptop's. */
  readonly isExact?: boolean;
  /** With `isExact`, the ended jobs whose results it gets, as a job that depends on them would. */
  readonly after?: readonly string[];
}

/** Sends a project with no job, as for a shell. That changes no live job's code either. */
export async function sendChanges(
  context: RunContext,
  cluster: Cluster,
  local: Project,
  options: SendOptions,
): Promise<Sent> {
  const { questions, signal } = options;
  const { projects } = context;
  const folder = await projects.folderOf(cluster, await cluster.connect(signal), local);

  async function send(project: ProjectFolder): Promise<Sent> {
    const { mirror } = project;
    const downloads = projects.downloadsInto(local);
    const situation = { ...options, project: local, mirror, downloads };
    const snapshot = await takeSnapshot(projects.versions, situation);
    const update = await planUpdate(projects.versions, project, snapshot, options);
    const { users, differing, changes, modes } = update;
    const { items } = snapshot;
    const version = await snapshot.save();
    const notes = [...update.notes, ...snapshot.notes];
    const filesAmong = (paths: readonly string[]): number =>
      paths.filter((path) => (snapshot.items.get(path)?.kind ?? 'folder') !== 'folder').length;

    const after = withTheirDependencies(options.after ?? [], project.jobsIn);
    const earlier = findDependencies(after, project.path, project.jobsIn, []);
    const isApart = earlier.some((one) => one.folder !== project.path && !one.isSpare);
    const answer = options.isExact
      ? (isApart || differing[0]) && 'own-folder'
      : users && (await questions.usedByJobs(differing, users));
    await carryOut(mirror, snapshot, update, options);
    const { uri, exclude } = local;
    const place = { host: cluster.config.host, uri, project: folder, folder, exclude };
    if (answer !== 'own-folder') {
      await context.quietly(context.workplaces.add(place));
      const kept = note('Not sent, as jobs need the folder unchanged', users ? differing : []);
      return { folder, items, sentCount: filesAmong(changes.send), notes: [...kept, ...notes] };
    }
    const interactiveVersion = [version, ...after].join(' ');
    const last = await context.ownFolders.interactive(cluster, folder, interactiveVersion);
    const present =
      last === undefined ? last : await findIntact(project, last, snapshot.items, signal);
    const own = (present && last) ?? newOwnFolder(folder);
    const none = { realFolders: [], logFolders: [], names: [] };
    const order = { ...options, ...none, folder: own, code: snapshot, modes, isTaskByTask: false };
    const shared = await sharedOf(projects.versions, snapshot.items);
    const rest = {
      present,
      shared,
      sending: changes.send,
      interactiveVersion,
      dependencies: earlier,
    };
    const steps = await (await planOwnFolder(context, project, { ...order, ...rest })).make();
    if (steps[0]) await cluster.run(sequence(steps), signal);
    // Those results would be listed as edits.
    if (earlier[0]) await cluster.run(takeResults(project, own), signal);
    else await context.quietly(context.workplaces.add({ ...place, folder: own, version }));
    return { folder: own, items, sentCount: filesAmong(differing), notes };
  }

  const use = (): Promise<Sent> =>
    ProjectFolder.use(context, cluster, { uri: local.uri, folder, signal }, send);
  return projects.inTurn(cluster, folder, use, signal);
}
