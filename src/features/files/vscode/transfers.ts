// What uploads and downloads have in common.
import * as vscode from 'vscode';
import { cancelled, toHpcError } from '../../../base/errors';
import { counted, firstFew, oneLine } from '../../../base/text';
import { formatBytes, totalSize } from '../../../base/units';
import type { Cluster } from '../../../cluster/cluster';
import { isSameVersion, type Skipped } from '../../../remote/transfer/items';
import type { Services } from '../../shared/vscode/command';
import type { Buttons } from '../../shared/dialogs';
import { answered, confirm, notify, showingErrors } from '../../shared/vscode/messages';
import { adviceForLarge } from '../progress';

/** More would push a dialog's buttons off the screen. */
const MAX_NAMED = 10;

interface Version {
  readonly size: number;
  readonly modifiedMs?: number;
}

/** A file, and what is in its way. */
export interface Candidate<File> {
  readonly name: string;
  readonly file: File;
  readonly existing: Required<Version> | undefined;
}

/** Leaves out files that are there already, which is also how a folder resumes. Asks about others. */
export async function chooseFiles<File extends Version>(
  candidates: readonly Candidate<File>[],
  where: string,
): Promise<File[]> {
  const wanted = candidates.filter(
    ({ file, existing }) => !existing || !isSameVersion(file, existing),
  );
  const names = wanted.filter(({ existing }) => existing).map(({ name }) => oneLine(name));
  if (names.length === 0) return wanted.map(({ file }) => file);
  const choices = names.length < wanted.length ? ['Replace', 'Skip These'] : ['Replace'];
  const question = `Replace ${counted(names.length, 'file')} in ${where}?`;
  const choice = await answered(
    confirm(question, firstFew(names, MAX_NAMED).join('\n'), ...choices),
  );
  return wanted.filter(({ existing }) => !existing || choice === 'Replace').map(({ file }) => file);
}

export async function confirmIfLarge({ site }: Cluster, files: readonly Version[]): Promise<void> {
  const bytes = totalSize(files);
  const advice = adviceForLarge(site, bytes);
  if (!advice) return;
  const choices = advice.link === undefined ? ['Go On Here'] : ['Go On Here', 'Read How'];
  const question = `Move ${formatBytes(bytes)} through the login node?`;
  const choice = await answered(confirm(question, advice.text, ...choices));
  if (choice !== 'Read How' || advice.link === undefined) return;
  await vscode.env.openExternal(vscode.Uri.parse(advice.link));
  throw cancelled();
}

export function offerResume(
  services: Services,
  subject: string,
  cause: unknown,
  { resume, discard }: { resume: () => Promise<unknown>; discard?: () => Promise<unknown> },
): void {
  const error = toHpcError(cause);
  const actions = {
    Resume: () => showingErrors(services, resume()),
    ...(discard && { 'Discard Unfinished File': () => showingErrors(services, discard()) }),
  };
  if (error.kind === 'cancelled') notify('Information', `${subject} was stopped.`, actions);
  else {
    services.output.error(error.message);
    notify('Error', `${subject} failed. ${error.message}`, actions);
  }
}

/** Says how a transfer ended, and lists what it left out. */
export function announceEnd(
  { output }: Services,
  summary: string,
  skipped: readonly Skipped[],
  actions: Buttons = {},
): void {
  const lines = skipped.map(({ path, reason }) => oneLine(`${path}: ${reason}`));
  if (lines.length === 0) {
    notify('Information', summary, actions);
    return;
  }
  output.warn([`${summary} Left out:`, ...lines].join('\n'));
  notify(
    'Warning',
    `${summary} Left out ${lines.length > 1 ? `${lines.length}, such as ` : ''}${lines[0] ?? ''}`,
    {
      ...actions,
      'Show List': () => output.show(),
    },
  );
}

/** "Uploaded 3 files (2 MiB) to /scratch. 5 were there already." */
export function summarise(
  verb: string,
  moved: readonly Version[],
  where: string,
  others: number,
): string {
  if (moved.length === 0 && others > 0)
    return `${where} has ${others > 1 ? `all ${others} files` : 'that file'} already.`;
  const size = formatBytes(totalSize(moved));
  const rest = others > 0 ? ` ${others} ${others > 1 ? 'were' : 'was'} there already.` : '';
  return `${verb} ${counted(moved.length, 'file')} (${size}) to ${where}.${rest}`;
}

export function subjectOf(names: readonly string[]): string {
  return names.length > 1 ? counted(names.length, 'item') : names.join();
}
