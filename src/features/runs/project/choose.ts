// Which of a workspace folder's files make up the version that is sent.
import { ahead } from '../../../base/async';
import { firstFew } from '../../../base/text';
import { totalSize } from '../../../base/units';
import { inMemory } from '../../../remote/transfer/items';
import type { Progress } from '../../shared/dialogs';
import type { Downloads } from './downloads';
import { testFor } from './ignoreRules';
import type { Ledger } from './ledger';
import { listFiles, listUnder, NO_FILES, type UnderOptions } from './listing';
import type { Mirror } from './mirror';
import type { Project } from './projects';
import { LARGE_UPLOAD, type Consent, type Offer, type Questions } from './questions';
import type { FolderReader, Listing, LocalFile } from './reader';
import { arrange, readContents, Step } from './remote';
import { findUnlisted } from './unlisted';
import { parentsOf } from './version';

/** Counting a data set to its end would only keep the question waiting. */
const MAX_COUNTED_FILES = 10_000;
/** The most files that git may track in a folder that still counts as ignored. */
const PLACEHOLDERS_IN_FOLDER = 20;

/** The file that is being submitted. It is sent even if it is ignored. */
export interface Script {
  readonly path: string;
  readonly content: Buffer;
  /** The paths that it mentions. */
  readonly names: readonly string[];
}

export interface Chosen extends Omit<Listing, 'withheld'> {
  /** What is ignored but named, or withheld, and has been neither accepted nor declined. */
  readonly notSent: readonly string[];
  readonly notes: readonly string[];
}

export interface Situation extends Progress {
  readonly project: Project;
  readonly mirror: Mirror;
  readonly downloads: Downloads;
  readonly script?: Script;
  readonly questions: Questions;
}

/** It leaves the mirror knowing which of the chosen paths the cluster has. */
export async function chooseFiles(situation: Situation): Promise<Chosen> {
  const { project, mirror, downloads, script, signal } = situation;
  const { reader, uri, exclude } = project;
  const { ledger } = mirror;
  const known = new Set(['.', ...Array.from(ledger.all, ({ path }) => path)]);
  const lookAtNew = (paths: readonly string[]): Promise<void> =>
    mirror.look(paths.filter((path) => !known.has(path) && known.add(path)));
  // What was sent before is looked up while the laptop's files are listed.
  const lookAtOld = ahead(mirror.look([...known]));
  const listed = reader && exclude ? await listFiles(reader, uri, exclude, signal) : NO_FILES;
  const isCode = ({ path, isTracked }: LocalFile): boolean =>
    isTracked === true || ledger.get(path).base !== undefined;
  const listing = await withScript(await downloads.leaveOut(listed, isCode), reader, script);
  const unlisted = reader ? await findUnlisted(reader, script?.names ?? [], listing, exclude) : [];
  const named = unlisted.map(pathOf);
  const open = named.filter((path) => isUndecided(ledger, path));
  const contents = readContents(mirror.folder, open, PLACEHOLDERS_IN_FOLDER + 1);
  const [there] = await Promise.all([
    open[0] ? mirror.cluster.run(contents, signal) : [],
    lookAtOld,
    lookAtNew([
      ...parentsOf(script?.path ?? '.'),
      ...pathsIn(listing),
      ...named,
      ...listing.withheld.map(pathOf),
    ]),
  ]);

  const { extras, notSent } = reader
    ? await chooseExtras(situation, reader, listing, named, there)
    : { extras: [], notSent: [] };
  await lookAtNew(extras.flatMap(pathsIn));
  const tooLarge = await findTooLarge(situation, listing.files);
  const files = listing.files.filter((file) => !tooLarge.has(file));
  const parts = [{ ...listing, files }, ...extras];
  const unreadable = parts.flatMap((part) => part.unreadable);
  return {
    files: parts.flatMap((part) => part.files),
    links: parts.flatMap((part) => part.links),
    folders: new Map(parts.flatMap((part) => [...part.folders])),
    unreadable,
    notSent,
    notes: [
      ...note('Not sent', notSent),
      ...note('Too much to send', [...tooLarge].map(pathOf)),
      ...note("Folders that can't be read", unreadable),
    ],
  };
}

function pathOf({ path }: { readonly path: string }): string {
  return path;
}

function pathsIn({ files, links, folders }: Listing): string[] {
  return [...folders.keys(), ...files.map(pathOf), ...links.map(pathOf)];
}

/** The script goes as it was read and checked, whatever has happened to its file since. */
async function withScript(
  listing: Listing,
  reader: FolderReader | undefined,
  script: Script | undefined,
): Promise<Listing> {
  if (!script) return listing;
  const { path, content } = script;
  const steps = new Set([path, ...parentsOf(path)]);
  const isOther = (entry: { readonly path: string }): boolean => entry.path !== path;
  // A script that is reached through a link is there under its real name.
  if (listing.links.some((link) => steps.has(link.path))) return listing;
  const { mode, isTracked } =
    listing.files.find((one) => !isOther(one)) ?? (await reader?.find(path)) ?? {};
  const file = { ...inMemory(content), path, mode, isTracked };
  return {
    ...listing,
    files: [...listing.files.filter(isOther), file],
    withheld: listing.withheld.filter(isOther),
  };
}

function isUndecided(ledger: Ledger, path: string): boolean {
  return !ledger.get(path).isAccepted && !ledger.get(path).isDeclined;
}

/**
 * What is ignored or withheld goes once the user has said so, and is kept up to date from then on.
 * `there` are the first files that the cluster has under each of `named`.
 */
async function chooseExtras(
  { project: { exclude }, mirror, questions, signal }: Situation,
  reader: FolderReader,
  listing: Listing,
  named: readonly string[],
  there: readonly string[],
): Promise<{ extras: Listing[]; notSent: string[] }> {
  const { ledger, found } = mirror;
  const isOpen = (path: string): boolean => isUndecided(ledger, path);
  const record = (paths: readonly string[], answer: Consent): void => {
    if (answer === 'leave') return;
    for (const path of paths) ledger.note(path, { [ANSWERS[answer]]: true });
  };

  record(
    named.filter((path) => isOpen(path) && ledger.get(path).base !== undefined),
    'send',
  );
  // One that got to the cluster in another way is not ours.
  const folders = named.filter((path) => isOpen(path) && found.get(path)?.type === 'folder');
  const isEmptyThere = (path: string): boolean =>
    folders.includes(path) &&
    there.every((file) => !file.startsWith(`${path}/`) || ledger.get(file).base !== undefined);
  const offers = await offersOf(
    reader,
    named.filter((path) => isOpen(path) && (!found.has(path) || isEmptyThere(path))),
    { exclude, signal },
  );
  if (offers[0]) record(offers.map(pathOf), await questions.ignoredButNamed(offers));
  const withheld = listing.withheld.filter(
    ({ path }) => isOpen(path) && (!found.has(path) || ledger.get(path).base !== undefined),
  );
  // The first release sent them unasked, for anyone to read.
  const exposed = withheld.filter(
    ({ path, reason }) => reason === 'secret' && (found.get(path)?.mode ?? 0) & 0o077,
  );
  if (exposed[0])
    await mirror.cluster.run(
      arrange(
        mirror.folder,
        exposed.map(({ path }) => Step.setMode(path, 0o600)),
      ),
      signal,
    );
  if (withheld[0]) record(withheld.map(pathOf), await questions.withheld(withheld));

  // The exclude list is how a user takes their word back.
  const isExcluded = testFor(exclude ?? []);
  const accepted = [...ledger.all]
    .filter(
      ({ path, isAccepted }) =>
        isAccepted && (named.includes(path) || !(isExcluded(path) || isExcluded(`${path}/`))),
    )
    .map(pathOf);
  const listed = new Set(accepted[0] ? [...listing.files, ...listing.links].map(pathOf) : []);
  const secrets = new Set(listing.withheld.filter((one) => one.reason === 'secret').map(pathOf));
  const extras: Listing[] = [];
  for (const path of accepted) {
    const extra = !listed.has(path) && (await listUnder(reader, path, { signal, exclude }));
    if (!extra) continue;
    const files = extra.files.filter((file) => !listed.has(file.path) && listed.add(file.path));
    const mode = (file: LocalFile): number => (file.mode ?? 0o600) & 0o700;
    extras.push({
      ...extra,
      files: secrets.has(path) ? files.map((file) => ({ ...file, mode: mode(file) })) : files,
    });
  }
  return { extras, notSent: [...offers, ...withheld].map(pathOf).filter(isOpen) };
}

const ANSWERS = { send: 'isAccepted', decline: 'isDeclined' } as const;

async function offersOf(
  reader: FolderReader,
  paths: readonly string[],
  options: UnderOptions,
): Promise<Offer[]> {
  const offers: Offer[] = [];
  for (const path of paths) {
    const under = await listUnder(reader, path, { ...options, maxFiles: MAX_COUNTED_FILES });
    if (!under?.files[0]) continue;
    const { files, isCut } = under;
    const isFolder = files[0]?.path !== path;
    offers.push({ path, isFolder, isCut, bytes: totalSize(files), files: files.length });
  }
  return offers;
}

/** Only new files can be left out, so that no job gets an old version of one. */
async function findTooLarge(
  { questions, mirror, script }: Situation,
  files: readonly LocalFile[],
): Promise<Set<LocalFile>> {
  const isNew = ({ path }: LocalFile): boolean =>
    !mirror.found.has(path) && !mirror.ledger.get(path).local && path !== script?.path;
  const added = files.filter(isNew);
  if (totalSize(added) <= LARGE_UPLOAD.bytes && added.length <= LARGE_UPLOAD.files)
    return new Set();
  const present = files.filter((file) => !isNew(file));
  const allowed = new Set(await questions.largeUpload(added, mirror.folder, present));
  return new Set(added.filter((file) => !allowed.has(file)));
}

export function note(subject: string, paths: readonly string[]): string[] {
  return paths.length > 0 ? [`${subject}: ${firstFew(paths).join(', ')}.`] : [];
}
