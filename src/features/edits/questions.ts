// What bringing edits home asks a user.
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { counted, firstFew, oneLine } from '../../base/text';
import { answered, type Dialogs } from '../shared/dialogs';
import type { EditContext } from './context';
import { mayRunHere } from './kinds';
import { bringHome, pathsOf, restoreCopy, type Outcome, type Where } from './operations';
import type { Edit } from './pair';
import { folderAt } from './projectFolders';
import type { Copy } from './replaced';

const WAY_BACK = 'What this computer has is kept for 30 days, and can be restored.';

function lines(edits: readonly Edit[]): string {
  return firstFew(pathsOf(edits), 8).map(oneLine).join('\n');
}

/** It asks before it deletes, and before it brings what may run here. Conflicts are left. */
export async function bringWithUser(
  context: EditContext,
  dialogs: Dialogs,
  where: Where,
  edits: readonly Edit[],
): Promise<Outcome> {
  const { name } = where.cluster.config;
  const ready = edits.filter(({ isConflict, obstacle }) => !isConflict && obstacle === undefined);
  const deleted = ready.filter(({ kind }) => kind === 'deleted');
  const running = ready.filter((one) => one.kind !== 'deleted' && pathsOf([one]).some(mayRunHere));
  const declined = new Set<Edit>();
  async function ask(some: Edit[], question: string, why: string, yes: string): Promise<void> {
    if (some.length === 0) return;
    const asked = dialogs.confirm(question, `${lines(some)}\n\n${why}`, 'Skip', yes);
    if ((await answered(asked)) !== yes) for (const edit of some) declined.add(edit);
  }
  await ask(
    deleted,
    `Delete ${counted(deleted.length, 'file')} on this computer too?`,
    `Gone from ${name}, by your hand or by a purge. ${WAY_BACK}`,
    'Delete',
  );
  await ask(
    running,
    `Bring home ${counted(running.length, 'file')} that may run things on this computer?`,
    'Your editor, your shell or git may act on such a file at once. Look at its diff first.',
    'Bring Home',
  );
  const chosen = edits.filter((edit) => !declined.has(edit));
  if (chosen.length === 0) return { brought: [], left: [] };
  const outcome = await dialogs.withLateProgress(`Bringing edits from ${name}`, ({ signal }) =>
    bringHome(context, where, chosen, { signal }),
  );
  announce(dialogs, name, outcome);
  return outcome;
}

/** For a file that changed on both sides. */
export async function takeTheirs(
  context: EditContext,
  dialogs: Dialogs,
  where: Where,
  edit: Edit,
): Promise<void> {
  const { name } = where.cluster.config;
  const path = oneLine(edit.path);
  const question =
    edit.kind === 'deleted'
      ? `Delete ${path}, as on ${name}?`
      : `Replace ${path} with the one on ${name}?`;
  const detail = `It has changed on this computer too. ${WAY_BACK}`;
  const yes = edit.kind === 'deleted' ? 'Delete Anyway' : 'Replace Anyway';
  await answered(dialogs.confirm(question, detail, yes));
  await where.cluster.connect();
  announce(dialogs, name, await bringHome(context, where, [edit], { overwrites: true }));
}

function announce({ notify }: Dialogs, cluster: string, { brought, left }: Outcome): void {
  const conflicts = left.filter(({ obstacle }) => obstacle === undefined);
  const stuck = left.flatMap(({ path, obstacle }) =>
    obstacle ? `${path} stays: ${obstacle}` : [],
  );
  const parts = [
    ...(brought[0] ? [`Brought ${counted(brought.length, 'edit')} home from ${cluster}.`] : []),
    ...(conflicts[0] ? [`Changed here too: ${firstFew(pathsOf(conflicts)).join(', ')}.`] : []),
    ...firstFew(stuck),
  ];
  if (parts[0]) notify(left[0] ? 'Warning' : 'Information', parts.join(' '));
}

/** Returns the file. */
export async function restoreWithUser(context: EditContext, { choose }: Dialogs): Promise<Copy> {
  const copies = await context.replaced.all();
  if (copies.length === 0) {
    throw new HpcError('bad-input', 'No edit from a cluster has replaced a file here.', {
      nextStep: 'There is nothing to restore.',
    });
  }
  const choices = copies.map((copy) => ({
    label: posix.basename(copy.path),
    description: `as it was until ${new Date(copy.at).toLocaleString()}`,
    detail: folderAt(copy.uri).fileAt(copy.path),
    value: copy,
  }));
  const title = 'Restore a Replaced File';
  const copy = await choose(title, 'The file as it is now is kept too', choices);
  await restoreCopy(context, copy);
  return copy;
}
