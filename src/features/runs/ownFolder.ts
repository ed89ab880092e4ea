// Working out what an own folder gets.
import { HpcError } from '../../base/errors';
import { firstFew } from '../../base/text';
import type { Step } from '../../remote/sequence';
import { launchesAmong, pointsElsewhere, tasksOfLaunch } from '../experiments/launches';
import type { NamedRun, Run } from '../jobs/records';
import type { Progress } from '../shared/dialogs';
import { chooseInputs, type InputsOrder } from './chooseInputs';
import type { RunContext } from './context';
import type { Dependency } from './dependencies';
import { fill } from './fill';
import { namesWrittenBy } from './follow';
import type { Inputs } from './inputs';
import { note } from './project/choose';
import { FROZEN_COPIES, OWN_FOLDERS } from './project/paths';
import { contentOf, differences, parentsOf, type Item, type Items } from './project/version';
import type { ProjectFolder } from './projectFolder';
import { isUnder } from './shared';
import { startFiles } from './startFiles';
import { isPlaceholder } from './survey';

const MAX_LINKS = 5000;
const MAX_RECORDED_NAMES = 50;

export interface Order extends InputsOrder, Progress {
  readonly folder: string;
  /** For a folder that was used before: the code that is still in it. */
  readonly present?: ReadonlySet<string>;
  readonly modes: ReadonlyMap<string, number>;
  /** The folders that it works in, which must be its own and no links. So must those of its logs. */
  readonly realFolders: readonly string[];
  readonly isTaskByTask: boolean;
  readonly interactiveVersion?: string;
  readonly namedRun?: NamedRun;
  /** What the project's folder is about to be sent. */
  readonly sending: readonly string[];
}

export interface OwnFolderPlan {
  readonly facts: Pick<Run, 'needsProject' | 'notShared'>;
  readonly isLinked: (path: string) => boolean;
  /** The inputs that it has as links only because they are large. */
  readonly borrowed: readonly string[];
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
  /** Returns the steps that are still to be run, which are brief. */
  make(spellings?: readonly string[]): Promise<readonly Step[]>;
}

/** It asks what has to be asked. Nothing on the cluster changes until `make`. */
export async function planOwnFolder(
  context: RunContext,
  project: ProjectFolder,
  order: Order,
): Promise<OwnFolderPlan> {
  const { folder, code, dependencies, rerun, shared } = order;
  const { mirror } = project;
  const { items } = code;
  const otherCode = mirror.ledger.sentPaths.filter((path) => !items.has(path));
  const real = [...order.realFolders, ...order.logFolders].filter((path) => path !== '.');
  const alsoAround = [...otherCode, ...real.map((path) => `${path}/-`)];
  const { survey, activity, inputs, notShared, open } = await chooseInputs(
    project,
    alsoAround,
    otherCode,
    order,
  );
  const sending = new Set(order.sending);
  const outdated = (links: readonly string[]): string[] =>
    changedBehind(links, project, items).filter((path) => !sending.has(path));
  const sharedLinks = inputs.links.filter((path) => shared.includes(path));
  const unsentShared = outdated(sharedLinks).filter((path) => !isPlaceholder(path));
  checkInputs(project, inputs, outdated(inputs.crowded), rerun ? [] : unsentShared);
  const isThere = (path: string): boolean => survey.entries.get(path)?.isFolder ?? false;
  const isLinked = (path: string): boolean =>
    [path, ...parentsOf(path)].some((one) => inputs.links.includes(one));
  inputs.folders.push(
    ...real
      .flatMap((path) => [path, ...parentsOf(path)])
      .filter((path) => isThere(path) && !isLinked(path)),
  );

  const linkedFolders = inputs.links.filter(isThere);
  const endOf = ({ jobId, folder: place }: Dependency): number | undefined =>
    place === project.path ? activity.spans.find((span) => span.jobId === jobId)?.to : undefined;
  const takesFromProject = dependencies.some((one) => one.folder === project.path);
  const hasLinkedCode =
    inputs.crowded[0] !== undefined ||
    (sharedLinks[0] !== undefined &&
      filesBehind(sharedLinks, items).some(([path]) => !isPlaceholder(path)));
  return {
    facts: {
      needsProject: hasLinkedCode ? 'until-end' : takesFromProject ? 'until-start' : undefined,
      notShared: notShared[0]
        ? [...new Set([...open, ...notShared])].slice(0, MAX_RECORDED_NAMES)
        : undefined,
    },
    isLinked,
    borrowed: inputs.links.filter((path) => !isUnder([...shared, ...activity.shared], path)),
    notes: note("It doesn't see what other jobs wrote in", open),
    warnings: [
      ...note(
        'These have changed, but lie among too much data to be sent to this job',
        outdated(inputs.links.filter((path) => !shared.includes(path))),
      ),
      ...note('These are shared, and no longer as its first run had them', unsentShared),
      ...(rerun?.warnings ?? []),
    ],
    async make(spellings = []) {
      await context.ownFolders.add(mirror.cluster, {
        project: project.path,
        folder,
        interactiveVersion: order.interactiveVersion,
      });
      const records = dependencies.flatMap(({ jobId }) => project.jobsIn.recordOf(jobId) ?? []);
      const launches = launchesAmong(records.sort((a, b) => a.submittedAt - b.submittedAt));
      const tasks = order.namedRun ? launches.flatMap((one) => tasksOfLaunch(one, [])) : [];
      const added = await startFiles(project, {
        ...order,
        spellings,
        dependencies: await Promise.all(
          dependencies.map(async (one) => ({
            ...one,
            until: endOf(one),
            otherCode: [
              ...(await findOtherCode(context, project, one, items)),
              ...(await namesWrittenBy(context, project, one.strangers, order.signal)),
              ...pointsElsewhere(launches, one.jobId),
            ],
          })),
        ),
        linkedFolders,
        neededFolders: [...new Set(tasks.map(({ folder: one }) => one))],
      });
      return fill({
        ...order,
        mirror,
        inputs,
        added,
        present: order.present,
        seeds: rerun?.seeds,
      });
    },
  };
}

function checkInputs(
  project: ProjectFolder,
  { links }: Inputs,
  amongData: readonly string[],
  [shared]: readonly string[],
): void {
  const nextStep = 'Move the data into a folder that has no code in it.';
  if (links.length > MAX_LINKS) {
    const summary = `${project.path} has ${links.length} files beside its code, too many to link into a job's own folder.`;
    throw new HpcError('bad-input', summary, { nextStep });
  }
  if (shared !== undefined) {
    throw new HpcError(
      'bad-input',
      `${shared} is shared, and the cluster has another version of it.`,
      {
        nextStep: 'Wait until the jobs that use it have ended, and send the project.',
      },
    );
  }
  const changed = amongData.filter((at) => !isPlaceholder(at));
  if (!changed[0]) return;
  const summary = `${firstFew(changed).join(', ')} changed, but lies among too much data for the job to get its own copy.`;
  throw new HpcError('bad-input', summary, { nextStep });
}

/** The version's files that a job sees through these links. */
function filesBehind(links: readonly string[], items: Items): [string, Item][] {
  const linked = new Set(links.filter((path) => items.has(path)));
  return [...(linked.size > 0 ? items : [])].filter(
    ([at, { kind }]) => kind !== 'folder' && [at, ...parentsOf(at)].some((one) => linked.has(one)),
  );
}

/** Those of them that are not as the project's folder has them. */
function changedBehind(
  links: readonly string[],
  { mirror }: ProjectFolder,
  items: Items,
): string[] {
  return filesBehind(links, items)
    .filter(([at, item]) => !mirror.found.has(at) || mirror.contentAt(at, item) !== contentOf(item))
    .map(([at]) => at);
}

/** Where a dependency's folder has other code than the job's, what looks new there is no result. */
async function findOtherCode(
  { projects: { versions } }: RunContext,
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
