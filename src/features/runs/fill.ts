// Filling an own folder with a version's code, links to the inputs, and what its job runs first.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { eachInSlices } from '../../base/slices';
import { totalSize } from '../../base/units';
import { script, stdoutOf, type RemoteCommand } from '../../remote/command';
import { toRecords } from '../../remote/rawText';
import { optional, sequence, type Step as Command } from '../../remote/sequence';
import { inMemory, type UploadFile } from '../../remote/transfer/items';
import { asStepOf } from '../files/progress';
import { uploadAfter } from '../files/upload';
import type { Progress } from '../shared/dialogs';
import type { Inputs } from './inputs';
import { isShared, linkLargeFiles } from './largeFiles';
import { ownScript } from './ownScript';
import { filesAmong, stepsToMake, topMode, type Code } from './project/checkout';
import type { Mirror } from './project/mirror';
import { OURS } from './project/paths';
import { checkRoomFor, type Questions } from './project/questions';
import { arrange, isBrief, Step, withRecords } from './project/remote';
import { parentOf, parentsOf, type FileItem } from './project/version';
import type { Result } from './results';

/** An earlier run's results, to be copied in. */
export interface Seeds {
  readonly source: string;
  readonly files: readonly Pick<Result, 'name' | 'size' | 'target'>[];
  /** Where its code differed. These files must be newer than anything that it built, for make. */
  readonly otherCode: ReadonlySet<string>;
}

export interface Filling extends Progress {
  readonly folder: string;
  /** The project's folder, compared with the code. Most files are copied from there. */
  readonly mirror: Mirror;
  readonly code: Code;
  /** The modes that differ from those in the project's folder. */
  readonly modes: ReadonlyMap<string, number>;
  readonly inputs: Inputs;
  /** For the folder of an earlier run: the code that it still has. */
  readonly present?: ReadonlySet<string>;
  readonly seeds?: Seeds;
  /** Our own files, by their name. */
  readonly added: ReadonlyMap<string, Buffer | string>;
  readonly questions: Questions;
}

export function asList(paths: Iterable<string>): Buffer {
  return toRecords(Array.from(paths, (path) => (path === '.' ? path : `./${path}`)));
}

/** Returns the steps that are still to be run, which are brief. */
export async function fill(filling: Filling): Promise<readonly Command[]> {
  const { folder, mirror, code, modes, inputs, present, seeds, signal } = filling;
  const { cluster } = mirror;
  const { files, large, others } = await sortItems(filling);
  const missing = [...files].filter(([path]) => !present?.has(path));
  const sent = missing
    .filter(([path, { hash }]) => mirror.hashOf(path) !== hash || seeds?.otherCode.has(path))
    .map(([path]) => path);
  // An older file is copied too, since its replacement takes over its mode, group and access list.
  const copied = missing.map(([path]) => path).filter((path) => mirror.hashOf(path) !== undefined);
  const folders = [
    ...others.filter((path) => code.items.get(path)?.kind === 'folder'),
    ...inputs.folders,
  ].sort();
  const needed = [...missing.map(([, item]) => item), ...(seeds?.files ?? []), ...inputs.copies];
  await checkRoomFor({ bytes: totalSize(needed), files: needed.length }, folder, filling.questions);

  const arranging = (steps: readonly string[], source = mirror.folder): Command =>
    arrange(folder, steps, { source, mode: topMode(code.items) });
  const making = arranging([
    ...(present ? [] : [Step.makeFolder(`${OURS}/unfinished`, 0o700)]),
    ...inputs.elsewhere.map(Step.makeElsewhere),
    ...folders
      .filter((path) => !inputs.elsewhere.includes(path.replace(/\/.*/s, '')))
      .map(Step.copyFolder),
    ...stepsToMake(code.items, others),
    ...inputs.folders.map((path) => Step.makeFolder(path, undefined)),
    ...copied.map(Step.copy),
    ...[...modes]
      .filter(([path]) => files.has(path))
      .map(([path, mode]) => Step.setMode(path, mode)),
    ...(await linkLargeFiles(mirror, code, large, filling)),
  ]);
  const before = [
    ...(present ? [optional(reopen(folder, mirror.folder))] : []),
    making,
    ...(seeds?.files[0] ? [arranging(stepsToSeed(seeds), seeds.source)] : []),
  ];

  const links = [
    ...others.filter((path) => code.items.get(path)?.kind === 'link'),
    ...large.keys(),
  ];
  const copies = inputs.copies.map(({ path }) => path);
  const lists = {
    'copies-of-inputs': Buffer.concat([toRecords([mirror.folder]), asList(copies)]),
    elsewhere: asList(inputs.elsewhere),
    folders: asList(
      new Set([
        ...folders,
        ...[...copies, ...inputs.links].flatMap((path) => [...parentsOf(path)]),
      ]),
    ),
    links: asList([...inputs.links, ...links]),
    'left-out': asList(inputs.leftOut),
    ...(seeds?.files[0] && { seeds: asList(seeds.files.map(({ name }) => name)) }),
  };
  const ours = [...Object.entries(lists), ...filling.added].map(([name, content]): UploadFile => ({
    ...inMemory(Buffer.from(content)),
    path: `${OURS}/${name}`,
    mode: 0o600,
  }));
  const uploads = [...filesAmong(code, sent), ...ours];
  const sending = await uploadAfter(cluster, before, folder, uploads, asStepOf(filling));
  // Last, so that nothing of ours is written through a link.
  const giving = [
    ...copies.map(Step.copyIfAbsent),
    ...inputs.links.toSorted(byFolder).map(Step.linkToSource),
  ];
  const steps = [...sending, ...(giving[0] ? [arranging(giving)] : []), seal(folder, files)];
  const weighed = [...files.values(), ...(seeds?.files ?? []), ...inputs.copies];
  if (isBrief(weighed)) return steps;
  await cluster.run(sequence(steps), signal);
  return [];
}

/** A link such as `latest` leads to the copy of what it led to. */
function stepsToSeed({ files }: Seeds): string[] {
  const links = files.flatMap(({ name, target }) => (target === undefined ? [] : { name, target }));
  return [
    ...files.flatMap(({ name, target }) => (target === undefined ? Step.copy(name) : [])),
    ...links.map(({ name }) => Step.makeFolder(parentOf(name), undefined)),
    ...links.map(({ name, target }) => Step.link(name, target)),
  ];
}

function byFolder(a: string, b: string): number {
  return posix.dirname(a).localeCompare(posix.dirname(b));
}

/** What lies in a folder that is linked whole is left to the link. */
async function sortItems({ code, inputs }: Filling): Promise<{
  files: Map<string, FileItem>;
  large: Map<string, FileItem>;
  others: string[];
}> {
  const linked = new Set(inputs.links.filter((path) => code.items.has(path)));
  const sorted = { files: new Map<string, FileItem>(), large: new Map<string, FileItem>() };
  const others: string[] = [];
  await eachInSlices(code.items, ([path, item]) => {
    if (linked.size > 0 && [path, ...parentsOf(path)].some((one) => linked.has(one))) return;
    if (item.kind === 'file') sorted[isShared(item) ? 'large' : 'files'].set(path, item);
    else others.push(path);
  });
  return { ...sorted, others };
}

function reopen(folder: string, project: string): RemoteCommand<void> {
  return { ...script('own', ownScript, ['reopen', folder, project]), parse: () => undefined };
}

/** Checks the copies against the version, as the project's files may have changed meanwhile. */
function seal(folder: string, files: ReadonlyMap<string, FileItem>): RemoteCommand<void> {
  const hashes = Array.from(files.values(), ({ hash }) => `${hash}\n`).join('');
  const hash = createHash('sha256').update(hashes).digest('hex');
  const paths = Array.from(files.keys(), (path) => `./${path}`);
  return {
    ...withRecords(script('own', ownScript, ['seal', folder, hash]), paths),
    parse(output) {
      const summary = `Can't finish the job's folder ${folder}.`;
      if (output.exitCode !== 3)
        return void stdoutOf(output, { summary, nextStep: 'Check that your quota has room.' });
      throw new HpcError(
        'file-changed',
        "The project's files changed on the cluster as they were copied.",
        {
          nextStep: 'Nothing was submitted. Try again.',
        },
      );
    },
  };
}
