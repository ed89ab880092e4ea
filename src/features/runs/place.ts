// Choosing the folder that a job runs in, and giving it the job's code. See "Runs" in docs/architecture.md.
import { posix } from 'node:path';
import type { Cluster } from '../../cluster/cluster';
import { nameJobs, submittedId, type Job } from '../../slurm/job';
import type { JobRecord, NamedRun, Run } from '../jobs/records';
import type { Progress } from '../shared/dialogs';
import type { RunContext } from './context';
import { findDependencies, withTheirDependencies } from './dependencies';
import { findEscapes, findWritesThrough, foldersEnteredBy } from './escapes';
import { findFollowed, NONE_FOLLOWED } from './follow';
import { planOwnFolder } from './ownFolder';
import { readPrograms } from './programs';
import type { Script } from './project/choose';
import { snapshotInPlace } from './project/fromCluster';
import { readRevision, type Revision } from './project/git';
import { newOwnFolder } from './project/paths';
import type { Project } from './project/projects';
import type { Questions } from './project/questions';
import { takeSnapshot, type Snapshot } from './project/snapshot';
import { fileAt } from './project/version';
import { ProjectFolder } from './projectFolder';
import { planRerun, planRestoring, type Rerun } from './rerunFolder';
import { sharedOf } from './shared';
import { planSpare } from './spare';
import { findSpellings } from './spellings';
import { noteSubmit } from './startFiles';
import { storedSnapshot } from './stored';
import { carryOut, NO_UPDATE, planUpdate, type Update } from './update';
import { pathsWrittenBy } from './writtenPaths';

const SCRIPT = /\.(py|(ba)?sh|sbatch|r|jl|ya?ml|toml|json)$/i;
const MAX_READ_SCRIPTS = 20;

export interface Request extends Progress {
  readonly script: Script;
  /** Of what Slurm runs. For a named run, the submitted file is hpc.toml. */
  readonly text: string;
  readonly namedRun?: NamedRun;
  readonly args: readonly string[];
  /** Whether the script is a shell's, which Slurm runs from its own copy. */
  readonly isShell: boolean;
  /** From the project's folder: where the job works, if that is in it, and where its logs go. */
  readonly workFolder: string | undefined;
  readonly logFolders: readonly string[];
  readonly dependsOn: (queue: readonly Job[]) => readonly string[];
  readonly isTaskByTask: boolean;
  /** The indexes, for a rerun of a part of an array. */
  readonly someTasks: readonly number[] | undefined;
  readonly wantsOwnFolder: boolean;
  /** The job that this one runs again, and whether with that one's code. */
  readonly repeats?: { readonly record: JobRecord; readonly hasSameCode: boolean };
  readonly questions: Questions;
}

export interface Placement {
  /** The project's folder, or the job's own. */
  readonly folder: string;
  /** The folder whose start script the job runs first, if any. */
  readonly ownFolder?: string;
  readonly snapshot: Snapshot;
  readonly run: Omit<Run, 'path' | 'request' | 'tasks' | 'placedAt'>;
  readonly revision: Revision;
  readonly notes: readonly string[];
}

/** Call it within `projects.inTurn`. */
export function place(
  context: RunContext,
  cluster: Cluster,
  local: Project & { readonly folder: string },
  request: Request,
): Promise<Placement> {
  const { script, questions, repeats, signal } = request;
  const { versions } = context.projects;
  const isInPlace = local.clusterPath !== undefined;
  const first = repeats?.record.origin?.run;
  const restored = repeats?.hasSameCode ? first : undefined;
  const isAlone = restored ? restored.isAlone === true : local.exclude === undefined;

  return ProjectFolder.use(context, cluster, { ...local, signal }, async (project) => {
    const { mirror } = project;

    // The code.
    const downloads = context.projects.downloadsInto(local);
    const situation = { ...request, project: local, mirror, downloads };
    const snapshot = restored
      ? await storedSnapshot(versions, mirror, restored.version)
      : await (isInPlace ? snapshotInPlace : takeSnapshot)(versions, situation);
    const { items } = snapshot;
    const revision = revisionOf(local, snapshot, restored && repeats?.record.origin);
    // It notes what the jobs that have ended wrote, before this one can write over it.
    const surveyed = project.survey({ items, alsoAround: snapshot.stale }, false);
    surveyed.catch(() => undefined);

    // Whether the project's folder can be its place.
    const rerun =
      repeats &&
      (await planRerun(context, project, snapshot, { ...request, record: repeats.record }));
    const jobs = await project.jobs();
    const named = [
      ...(first?.after ?? []),
      ...withTheirDependencies(request.dependsOn(jobs), project.jobsIn),
    ];
    const followed =
      named[0] || rerun || request.namedRun
        ? NONE_FOLLOWED
        : await findFollowed(context, project, jobs, { ...request, snapshot, surveyed });
    const after = [...named, ...followed.ids];
    const dependencies = findDependencies(after, project.path, project.jobsIn, jobs);
    const takesNewest = followed.ids[0] ? true : first?.takesNewest;
    const isApart =
      request.wantsOwnFolder ||
      request.namedRun !== undefined ||
      rerun?.needsOwnFolder === true ||
      dependencies.some(({ folder, isSpare }) => folder !== project.path && !isSpare);
    const update = restored
      ? await planRestoring(project, snapshot, { mayChange: !isApart && !isInPlace })
      : isInPlace
        ? NO_UPDATE
        : await planUpdate(versions, project, snapshot, request);
    const hasOwn = isApart || update.differing.length > 0;
    const version = await snapshot.save();
    const run = {
      version,
      projectFolder: project.path,
      isAlone: isAlone || undefined,
      isInPlace: isInPlace || undefined,
      repeats: repeats && [...(first?.repeats ?? []), repeats.record.jobId],
      after: nonEmpty([...new Set(dependencies.map(({ jobId }) => jobId))]),
      takesNewest,
      notSent: nonEmpty(snapshot.notSent) ?? first?.notSent,
    };
    const notes = [...(rerun?.notes ?? []), ...followed.notes, ...update.notes, ...snapshot.notes];
    const goAhead = (): Promise<unknown> =>
      Promise.all([carryOut(mirror, snapshot, update, request), followed.remember?.()]);

    // Slurm's copy of a script is all the code of a job that has no other.
    const hasOtherCode = items.size > script.path.split('/').length + 1 || !request.isShell;
    if (!hasOwn && !(hasOtherCode && cluster.site.nodes.sharesFiles && !(isInPlace && isAlone))) {
      await Promise.all([surveyed, goAhead(), cluster.run(noteSubmit(project.path), signal)]);
      return { folder: project.path, snapshot, run, revision: await revision, notes };
    }

    const scripts = await readScripts(context, snapshot, request);
    const texts = [...scripts.values(), ...request.args];
    const workFolder = request.workFolder ?? '.';
    const programs = await readPrograms(versions, items, posix.basename(project.realPath));
    const spelled = await findSpellings(cluster, texts, programs, project.realPath, signal);
    const escapesWith = (isLinked: (folder: string) => boolean): string[] => [
      ...findEscapes(scripts, { workFolder, items }, isLinked),
      ...spelled.escapes,
    ];
    const roots = [project.path, project.realPath, ...spelled.texts];
    const written = new Map(
      [...scripts, ['Its command line', ` ${request.args.join(' ')}`] as const].map(
        ([path, text]) => [
          path,
          pathsWrittenBy(path, text, workFolder, roots).map((one) =>
            // Beside code, what is linked is data, and no part of a build.
            items.has(one.path) ? { ...one, isBuild: false } : one,
          ),
        ],
      ),
    );
    const order = {
      ...request,
      folder: (hasOwn && rerun?.folder) || newOwnFolder(project.path),
      spellings: spelled.texts,
      realFolders: [workFolder, ...texts.flatMap(foldersEnteredBy)],
      dependencies,
      takesNewest,
      shared: await sharedOf(versions, items),
    };
    const placed = { ownFolder: order.folder, snapshot, revision: await revision };

    // The project's folder, with a spare.
    if (!hasOwn) {
      const makeSpare = await planSpare(context, project, {
        ...order,
        version,
        items,
        written: [...written.values()].flat(),
        escape: escapesWith(() => false)[0],
      });
      await Promise.all([surveyed, goAhead()]);
      await Promise.all([makeSpare(), cluster.run(noteSubmit(project.path), signal)]);
      return { ...placed, folder: project.path, run: { ...run, spareFolder: order.folder }, notes };
    }

    // Its own folder.
    const own = await planOwnFolder(context, project, {
      ...order,
      code: snapshot,
      modes: update.modes,
      sending: update.changes.send,
      names: script.names,
      present: rerun?.present,
      rerun,
    });
    const escapes = [...escapesWith(own.isLinked), ...findWritesThrough(written, own.borrowed)];
    const warnings = [...escapes, ...own.warnings];
    if (warnings[0]) await questions.goOnDespite(warnings, escapes);
    await goAhead();
    await own.make();
    const why = whyOwn(order.folder, update, rerun);
    return {
      ...placed,
      folder: order.folder,
      run: { ...run, ...own.facts },
      notes: [...(request.namedRun ? [] : [why]), ...own.notes, ...warnings, ...notes],
    };
  });
}

async function revisionOf(
  { reader, uri }: Project,
  { chosen }: Snapshot,
  first?: Revision,
): Promise<Revision> {
  if (first) return { commit: first.commit, isDirty: first.isDirty };
  return reader ? readRevision(reader, uri, chosen).catch(() => ({})) : {};
}

function whyOwn(folder: string, { users }: Update, rerun?: Rerun): string {
  const ids = (users ?? []).map(({ id }) => submittedId(id));
  const where = `It runs in its own folder, ${folder.split('/').slice(-2).join('/')}`;
  if (rerun?.present) return "It runs in the first run's folder.";
  if (rerun?.seeds?.files[0]) return `${where}, with a copy of the first run's results.`;
  if (!ids[0]) return `${where}.`;
  return `${where}, as ${nameJobs(ids)} ${ids[1] ? 'need' : 'needs'} the project's folder as it is.`;
}

function nonEmpty(list: readonly string[]): readonly string[] | undefined {
  return list.length > 0 ? list : undefined;
}

/** The text of a script, and of the project's scripts and settings that it names. */
async function readScripts(
  { projects: { versions } }: RunContext,
  { items }: Snapshot,
  { script: { path, names }, text }: Request,
): Promise<Map<string, string>> {
  const scripts = new Map([[path, text]]);
  const called = names.filter((name) => name !== path && fileAt(items, name) && SCRIPT.test(name));
  for (const name of called.slice(0, MAX_READ_SCRIPTS))
    scripts.set(name, (await versions.read(items, name))?.toString() ?? '');
  return scripts;
}
