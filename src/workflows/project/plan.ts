import type { Job } from '../../slurm/job';
import type { Content } from './content';
import type { Ledger } from './ledger';
import type { Mirror } from './mirror';
import { bytesOf, firstFew, type Questions } from './questions';
import type { LocalFile } from './reader';

const LARGE_UPLOAD = { bytes: 100 * 1024 * 1024, files: 2000 };

export interface Situation {
  readonly mirror: Mirror;
  readonly ledger: Ledger;
  readonly questions: Questions;
  readonly files: readonly LocalFile[];
  /** Files that we sent, and that have since been deleted here and not changed there. */
  readonly deleted: readonly string[];
  /** The file that is being submitted. It is sent however large the upload is. */
  readonly submitted?: { readonly path: string; readonly isBatchScript: boolean };
  /** Whether a file that changed on the cluster alone is asked about, like a conflict. */
  readonly mustMatch: (path: string) => boolean;
  readonly jobsUsing: (paths: readonly string[]) => Promise<Job[]>;
}

export interface Plan {
  readonly toSend: readonly Content[];
  readonly toDelete: readonly string[];
  /** Local versions that the project's folder does not get, and that a frozen copy would. */
  readonly heldBack: readonly Content[];
  /** The files of which the cluster's own version stays, and counts. */
  readonly theirs: readonly LocalFile[];
  readonly needsFrozenCopy: boolean;
  /** What the user should know of all this. */
  readonly notes: readonly string[];
}

/** Works out what a send does, and asks whatever has to be asked. Nothing on the cluster changes. */
export async function makePlan(situation: Situation): Promise<Plan> {
  const { mirror, ledger, questions, submitted, mustMatch, deleted } = situation;
  const found = await mirror.compare(situation.files);
  const isCode = ({ upload, isBatchScript }: Content): boolean =>
    !(upload.path === submitted?.path ? submitted.isBatchScript : isBatchScript);

  const wanted = await limitSize(situation, [...found.missing, ...found.edited]);
  const contents = await mirror.load([...wanted]);
  const added = contents.filter(({ upload }) => !mirror.has(upload.path));
  const changed = contents.filter(({ upload }) => mirror.has(upload.path));

  const disputed = [...found.conflict, ...found.theirs.filter(({ path }) => mustMatch(path))];
  const ours = await mirror.load(disputed);
  const conflicts = ours.map((content) => ({
    path: content.upload.path,
    wasSent: ledger.get(content.upload.path).base !== undefined,
    isCode: isCode(content),
  }));
  const verdict = conflicts[0] && (await questions.changedOnCluster(conflicts, mirror.folder));
  if (verdict === 'overwrite') changed.push(...ours);
  if (verdict === 'keep') mirror.keepTheirs(disputed);

  const fate = deleted[0] && (await questions.deletedHere(deleted));
  if (fate === 'keep') ledger.forget(deleted);
  const toDelete = fate === 'delete' ? deleted : [];

  const atStake = [...pathsOf(changed.filter(isCode)), ...toDelete];
  const jobs = await situation.jobsUsing(atStake);
  const guard = jobs[0] ? await questions.usedByJobs(atStake, jobs) : 'change';

  const theirs = found.theirs.filter(({ path }) => !mustMatch(path));
  const isLoaded = new Set(pathsOf(contents));
  const unsent = [...found.missing, ...found.edited].filter(({ path }) => !isLoaded.has(path));
  const unreadable = [...found.unreadable, ...unsent.filter((file) => wanted.has(file))];
  const skipped = unsent.filter((file) => !wanted.has(file));
  return {
    toSend: [...added, ...changed.filter((content) => guard === 'change' || !isCode(content))],
    toDelete: guard === 'change' ? toDelete : [],
    heldBack: [
      ...(guard === 'change' ? [] : changed.filter(isCode)),
      ...(verdict === 'leave' || verdict === 'freeze' ? ours : []),
    ],
    theirs: verdict === 'keep' ? [...theirs, ...disputed] : theirs,
    needsFrozenCopy: verdict === 'freeze' || guard === 'freeze',
    notes: [
      ...note('Changed on the cluster, and left so', [
        ...theirs.map(({ path }) => path),
        ...(verdict === 'leave' || verdict === 'freeze' ? pathsOf(ours) : []),
      ]),
      ...note(
        'Too much to send',
        skipped.map(({ path }) => path),
      ),
      ...note(
        "Can't be read",
        unreadable.map(({ path }) => path),
      ),
    ],
  };
}

async function limitSize(
  { questions, mirror, submitted }: Situation,
  files: readonly LocalFile[],
): Promise<Set<LocalFile>> {
  const others = files.filter(({ path }) => path !== submitted?.path);
  if (bytesOf(others) <= LARGE_UPLOAD.bytes && others.length <= LARGE_UPLOAD.files) {
    return new Set(files);
  }
  const allowed = await questions.largeUpload(others, mirror.folder);
  return new Set([...files.filter(({ path }) => path === submitted?.path), ...allowed]);
}

export function pathsOf(contents: readonly Content[]): string[] {
  return contents.map(({ upload }) => upload.path);
}

export function note(subject: string, paths: readonly string[]): string[] {
  return paths.length > 0 ? [`${subject}: ${firstFew(paths).join(', ')}.`] : [];
}
