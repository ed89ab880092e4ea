import { firstFew } from '../../base/text';
import { totalSize } from '../../base/units';
import type { Content } from './content';
import type { Ledger } from './ledger';
import type { Change, Stakes } from './liveJobs';
import type { Mirror } from './mirror';
import { LARGE_UPLOAD, type Questions } from './questions';
import type { LocalFile } from './reader';

/** The file that is being submitted. */
export interface Script {
  readonly path: string;
  readonly content: Buffer;
  /** Whether sbatch gets it, or the job reads it from the project once it runs. */
  readonly isBatchScript: boolean;
  /** The paths that it mentions. */
  readonly names: readonly string[];
  /** Whether it reaches a folder by its full path. */
  readonly namesInFull: (folder: string) => boolean;
}

export interface Situation {
  readonly mirror: Mirror;
  readonly ledger: Ledger;
  readonly questions: Questions;
  readonly files: readonly LocalFile[];
  /** Those of them that the user has asked for by name, however large they are. */
  readonly requested: readonly LocalFile[];
  /** Files that we sent, and that have since been deleted here and not changed there. */
  readonly deleted: readonly string[];
  readonly script: Script | undefined;
  /** Whether a file that changed on the cluster alone is asked about, like a conflict. */
  readonly mustMatch: (path: string) => boolean;
  readonly findStakes: (changes: readonly Change[]) => Promise<Stakes>;
}

export interface Plan {
  readonly toSend: readonly Content[];
  readonly toDelete: readonly string[];
  /** Local versions that the project's folder does not get, and that a frozen copy would. */
  readonly heldBack: readonly Content[];
  /** The files of which the cluster's own version stays, and counts. */
  readonly theirs: readonly string[];
  readonly needsFrozenCopy: boolean;
  /** What the user should know of all this. */
  readonly notes: readonly string[];
}

/** Works out what a send does, and asks whatever has to be asked. Nothing on the cluster changes. */
export async function makePlan(situation: Situation): Promise<Plan> {
  const { mirror, ledger, questions, script, mustMatch, deleted } = situation;
  const found = await mirror.compare(situation.files);
  const outdated = [...found.missing, ...found.edited];
  const wanted = await limitSize(situation, outdated);
  const contents = await mirror.load(wanted);

  const disputed = [...found.conflict, ...found.theirs.filter(({ path }) => mustMatch(path))];
  const ours = await mirror.load(disputed);
  const verdict = ours[0] && (await askAboutConflicts(situation, ours));
  if (verdict === 'keep') mirror.keepTheirs(disputed);
  const unsettled = verdict === 'leave' || verdict === 'freeze' ? ours : [];
  const uploads = verdict === 'overwrite' ? [...contents, ...ours] : contents;

  const fate = deleted[0] && (await questions.deletedHere(deleted));
  if (fate === 'keep') ledger.forget(deleted);
  const deletions = fate === 'delete' ? deleted : [];

  const { jobs, paths } = await situation.findStakes([
    ...uploads.filter(({ path }) => mirror.has(path)).map((content) => changeOf(content, script)),
    ...deletions.map((path) => ({ path, isBatchScript: false })),
  ]);
  const getsPastCopy = script?.namesInFull(mirror.folder) ?? false;
  const guard = jobs[0] ? await questions.usedByJobs(paths, jobs, getsPastCopy) : 'change';
  const spared = new Set(guard === 'change' ? [] : paths);

  const theirs = without(found.theirs, disputed);
  return {
    toSend: uploads.filter(({ path }) => !spared.has(path)),
    toDelete: deletions.filter((path) => !spared.has(path)),
    heldBack: [...uploads.filter(({ path }) => spared.has(path)), ...unsettled],
    theirs: verdict === 'keep' ? [...theirs, ...pathsOf(disputed)] : theirs,
    needsFrozenCopy: verdict === 'freeze' || guard === 'freeze',
    notes: [
      ...note('Changed on the cluster, and left so', [...theirs, ...pathsOf(unsettled)]),
      ...note('Too much to send', without(outdated, wanted)),
      ...note("Can't be read", without([...found.unreadable, ...wanted], contents)),
    ],
  };
}

async function limitSize(
  { questions, mirror, requested, files: all }: Situation,
  files: readonly LocalFile[],
): Promise<readonly LocalFile[]> {
  const others = files.filter((file) => !requested.includes(file));
  if (totalSize(others) <= LARGE_UPLOAD.bytes && others.length <= LARGE_UPLOAD.files) return files;
  const present = all.filter(({ path }) => mirror.has(path));
  const allowed = await questions.largeUpload(others, mirror.folder, present);
  return [...files.filter((file) => requested.includes(file)), ...allowed];
}

function askAboutConflicts(
  { questions, mirror, ledger, script }: Situation,
  contents: readonly Content[],
): ReturnType<Questions['changedOnCluster']> {
  const conflicts = contents.map(({ path, isBatchScript }) => ({
    path,
    wasSent: ledger.get(path).base !== undefined,
    isCode:
      (script?.names.includes(path) ?? false) ||
      !(path === script?.path ? script.isBatchScript : isBatchScript),
  }));
  return questions.changedOnCluster(conflicts, mirror.folder);
}

function changeOf({ path, isBatchScript, isShellScript }: Content, script?: Script): Change {
  const isSubmitted = path === script?.path && script.isBatchScript;
  return { path, isBatchScript: isBatchScript || (isSubmitted && isShellScript) };
}

type Named = readonly { readonly path: string }[];

export function pathsOf(files: Named): string[] {
  return files.map(({ path }) => path);
}

function without(files: Named, others: Named): string[] {
  const excluded = new Set(pathsOf(others));
  return pathsOf(files).filter((path) => !excluded.has(path));
}

export function note(subject: string, paths: readonly string[]): string[] {
  return paths.length > 0 ? [`${subject}: ${firstFew(paths).join(', ')}.`] : [];
}
