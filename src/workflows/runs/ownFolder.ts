// Working out what an own folder gets.
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { firstFew } from '../../base/text';
import { submittedId } from '../../slurm/job';
import type { Run } from '../jobs/records';
import type { Progress } from '../progress';
import type { Code } from '../project/checkout';
import { FROZEN_COPIES, OWN_FOLDERS } from '../project/paths';
import type { Questions } from '../project/questions';
import { contentOf, differences, parentsOf, type Items } from '../project/version';
import type { Workbench } from '../workbench';
import { isNamedAfter, writtenDuring, type Activity } from './activity';
import type { Dependency } from './dependencies';
import { fill } from './fill';
import { findInputs, type Inputs } from './inputs';
import type { ProjectFolder } from './projectFolder';
import type { Rerun } from './rerunFolder';
import { startFiles } from './startFiles';
import { isPlaceholder, type Survey } from './survey';

const MAX_LINKS = 5000;
const MAX_RECORDED_NAMES = 50;

export interface Order extends Progress {
  readonly folder: string;
  readonly code: Code;
  readonly modes: ReadonlyMap<string, number>;
  /** The folders that it works in, which must be its own and no links. So must those of its logs. */
  readonly realFolders: readonly string[];
  readonly logFolders: readonly string[];
  /** The paths that its script mentions. */
  readonly names: readonly string[];
  readonly dependencies: readonly Dependency[];
  readonly isTaskByTask: boolean;
  readonly rerun?: Rerun;
  readonly spareFor?: string;
  readonly isInteractive?: boolean;
  readonly questions: Questions;
}

export interface OwnFolderPlan {
  readonly facts: Pick<Run, 'needsProject' | 'notShared'>;
  readonly warnings: readonly string[];
  make(): Promise<void>;
}

/** It asks what has to be asked. Nothing on the cluster changes until `make`. */
export async function planOwnFolder(
  workbench: Workbench,
  project: ProjectFolder,
  order: Order,
): Promise<OwnFolderPlan> {
  const { folder, code, dependencies, rerun } = order;
  const { mirror } = project;
  const { items } = code;
  const otherCode = mirror.ledger.sentPaths.filter((path) => !items.has(path));
  const real = [...order.realFolders, ...order.logFolders].filter((path) => path !== '.');
  const alsoAround = [...otherCode, ...real.map((path) => `${path}/-`)];
  const { survey, activity } = await project.survey({ items, alsoAround }, true);
  const { inputs, notShared } = await chooseInputs(project, survey, activity, otherCode, order);
  checkInputs(inputs, project, items);
  const isThere = (path: string): boolean => survey.entries.get(path)?.isFolder ?? false;
  const isLinked = (path: string): boolean =>
    [path, ...parentsOf(path)].some((one) => inputs.links.includes(one));
  inputs.folders.push(
    ...real
      .flatMap((path) => [path, ...parentsOf(path)])
      .filter((path) => isThere(path) && !isLinked(path)),
  );

  const takesFromProject = dependencies.some((one) => one.folder === project.path);
  return {
    facts: {
      needsProject: inputs.crowded[0] ? 'until-end' : takesFromProject ? 'until-start' : undefined,
      notShared: notShared[0] ? notShared.slice(0, MAX_RECORDED_NAMES) : undefined,
    },
    warnings: [
      ...order.realFolders
        .filter(isLinked)
        .map(
          (path) =>
            `${path} is too large to have a folder of the job's own, so ".." from there leads to the project's folder.`,
        ),
      ...(rerun?.warnings ?? []),
    ],
    async make() {
      const { isInteractive } = order;
      await workbench.ownFolders.add(mirror.cluster, {
        project: project.path,
        folder,
        isInteractive,
      });
      const added = startFiles({
        ...order,
        items,
        projectFolder: project.realPath,
        folder: posix.join(project.realPath, posix.relative(project.path, folder)),
        dependencies: await Promise.all(
          dependencies.map(async (one) => ({
            ...one,
            otherCode: await findOtherCode(workbench, project, one, items),
          })),
        ),
        earlierJobs: (await project.jobsIn.users(await project.jobs())).map(({ id }) =>
          submittedId(id),
        ),
        linkedFolders: inputs.links.filter(isThere),
      });
      await fill({
        ...order,
        mirror,
        inputs,
        added,
        present: rerun?.present,
        seeds: rerun?.seeds,
      });
    },
  };
}

/** A data set that a job downloaded looks like a result, and only the user can tell. */
async function chooseInputs(
  project: ProjectFolder,
  survey: Survey,
  known: Activity,
  otherCode: readonly string[],
  { rerun, names, logFolders, dependencies, spareFor, questions }: Order,
): Promise<{ inputs: Inputs; notShared: string[] }> {
  // What was there before a first run in the project's folder began was an input to it.
  const spans = known.spans.filter(({ to = Infinity }) => to > (rerun?.sawProjectAt ?? 0));
  const wasWritten = writtenDuring(spans);
  const seeds = new Set(rerun?.seeds?.files.map(({ name }) => name));
  const find = ({ handMade, shared }: Activity): Inputs =>
    findInputs(survey, {
      isWritten: (entry) =>
        wasWritten(entry) || seeds.has(entry.path) || /(^|\/)slurm-[\d_]+\.out$/.test(entry.path),
      otherCode: new Set(otherCode),
      handMade: new Set(handMade),
      shared: new Set(shared),
    });
  const logs = [...logFolders, ...project.jobsIn.logFolders];
  const newest = spans.slice(-MAX_RECORDED_NAMES);
  const candidatesIn = ({ results }: Inputs): string[] =>
    results
      .filter(({ path, isFolder }) => isFolder || names.includes(path))
      .map(({ path }) => path)
      .filter((path) => !logs.some((folder) => `${path}/`.startsWith(`${folder}/`)))
      .filter((path) => !newest.some(({ jobId }) => jobId.length > 4 && isNamedAfter(jobId, path)));

  const inputs = find(known);
  // A job that continues another's work gets that one's results anyway.
  const mayAsk = spareFor === undefined && !rerun && dependencies.length === 0;
  const open = candidatesIn(inputs).filter((path) => mayAsk && !known.unshared.includes(path));
  const shared = open[0] ? await questions.shareResults(open) : undefined;
  const chosen = shared ? find(await project.activity.answer(open, shared)) : inputs;
  return { inputs: chosen, notShared: candidatesIn(chosen) };
}

function checkInputs(
  { links, crowded }: Inputs,
  { mirror, path }: ProjectFolder,
  items: Items,
): void {
  const nextStep = 'Move the data into a folder that has no code in it.';
  if (links.length > MAX_LINKS) {
    const summary = `${path} has ${links.length} files beside its code, too many to link into a job's own folder.`;
    throw new HpcError('bad-input', summary, { nextStep });
  }
  const changed = [...items]
    .filter(([at]) => crowded.some((folder) => at.startsWith(`${folder}/`)) && !isPlaceholder(at))
    .filter(([at, item]) => mirror.contentAt(at, item) !== contentOf(item))
    .map(([at]) => at);
  if (!changed[0]) return;
  const summary = `${firstFew(changed).join(', ')} changed, but lies among too much data for the job to get its own copy.`;
  throw new HpcError('bad-input', summary, { nextStep });
}

/** Where a dependency's folder has other code than the job's, what looks new there is no result. */
async function findOtherCode(
  { projects: { versions } }: Workbench,
  { mirror, path: projectFolder }: ProjectFolder,
  { folder, version }: Dependency,
  items: Items,
): Promise<string[]> {
  const paths = version && differences(await versions.load(version), items).map(({ path }) => path);
  const all = (): string[] =>
    [...items].filter(([, { kind }]) => kind !== 'folder').map(([path]) => path);
  if (folder !== projectFolder) return paths || all();
  const sent = mirror.ledger.sentPaths.filter((path) => {
    const item = items.get(path);
    return !item || contentOf(item) !== mirror.ledger.get(path).base;
  });
  return [...(paths || all()), ...sent, OWN_FOLDERS, FROZEN_COPIES];
}
