import * as vscode from 'vscode';
import { groupBy } from '../../../base/lists';
import type { Cluster } from '../../../cluster/cluster';
import { onRow, type Command, type Commands, type Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { notify } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { withLateProgress } from '../../shared/vscode/progress';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';
import { childOf } from '../../shared/vscode/uris';
import type { EditContext } from '../context';
import { fetchEdit, findEdits, leaveThere, pathsOf, type Where } from '../operations';
import type { Edit } from '../pair';
import { bringWithUser, restoreWithUser, takeTheirs } from '../questions';
import type { EditWatcher, Listed } from '../watcher';
import type { EditRow } from './list';
import { completeMerge, showDiff, showMerge } from './views';

export interface EditServices extends Services<EditContext> {
  readonly edits: EditWatcher;
}

type Row = Pick<EditRow, 'where' | 'edit'>;

/** Looks now, however large the project is. Says so if there is nothing. */
async function lookNow({ workbench, edits }: EditServices): Promise<Listed[]> {
  checkTrusted();
  const listed = new Set(edits.lists.map(({ cluster }) => cluster));
  const isInUse = (cluster: Cluster): boolean =>
    listed.has(cluster) || cluster.connection.state.status === 'connected';
  const inUse = workbench.clusters.all.filter(isInUse);
  const clusters = inUse[0] ? inUse : [await pickCluster(workbench)];
  for (const cluster of clusters) {
    await cluster.connect();
    await withLateProgress(`Looking for edits on ${cluster.config.name}`, ({ signal }) =>
      edits.look(cluster, undefined, signal),
    );
  }
  const names = clusters.map(({ config }) => config.name).join(' or ');
  if (!edits.lists[0]) notify('Information', `No edit on ${names} waits to come home.`);
  return edits.lists;
}

/** As the file is by now, which may be other than it was listed. */
async function open({ workbench }: EditServices, where: Where, listed: Edit): Promise<void> {
  const { edits } = await findEdits(workbench, where, { only: pathsOf([listed]) });
  const edit = edits.find(({ path }) => path === listed.path);
  if (!edit) {
    notify('Information', `${listed.path} has no edit to bring home any more.`);
    return;
  }
  const theirs = edit.hash === undefined ? undefined : await fetchEdit(where, edit);
  await (edit.isConflict ? showMerge : showDiff)(workbench, where, edit, theirs);
}

/** One merge at a time. The others stay in the list. */
async function bring(services: EditServices, lists: readonly Listed[]): Promise<void> {
  let conflict: Row | undefined;
  for (const where of lists) {
    const { left } = await bringWithUser(services.workbench, dialogs, where, where.edits);
    const edit = left.find(({ isConflict }) => isConflict);
    conflict ??= edit && { where, edit };
  }
  if (conflict) await open(services, conflict.where, conflict.edit);
}

function updating(interact: Command<EditServices>['interact']): Command<EditServices>['interact'] {
  return async (services, ...args) => {
    try {
      await interact(services, ...args);
    } finally {
      await services.workbench.quietly(services.edits.recheck());
    }
  };
}

/** A command on the selected rows, which it gets by workplace. */
function onEdits(
  work: (services: EditServices, lists: Listed[]) => Promise<unknown>,
): Command<EditServices> {
  return onRow(
    updating(async (services, ...given: (Row | boolean)[]) => {
      // To a click, the editor adds whether the list keeps the focus.
      const rows = given.filter((row) => typeof row === 'object');
      const groups = groupBy(rows, ({ where: { place } }) => `${place.host} ${place.folder}`);
      const lists = [...groups.values()].map((some) => ({
        ...some[0].where,
        edits: some.map(({ edit }) => edit),
      }));
      for (const { cluster } of lists) await cluster.connect();
      await work(services, lists);
    }),
  );
}

function forEach(
  work: (services: EditServices, where: Where, edit: Edit) => Promise<unknown>,
): Command<EditServices> {
  return onEdits(async (services, lists) => {
    for (const list of lists) for (const edit of list.edits) await work(services, list, edit);
  });
}

export const editCommands: Commands<EditServices> = {
  'hpc.showEdits': {
    async interact(services) {
      if ((await lookNow(services))[0]) await vscode.commands.executeCommand('workbench.view.scm');
    },
  },
  'hpc.bringEditsHome': {
    // Only what the user could see in the list, if there is one.
    interact: updating(async (services) => {
      const { lists } = services.edits;
      for (const { cluster } of lists) await cluster.connect();
      await bring(services, lists[0] ? lists : await lookNow(services));
    }),
  },
  'hpc.restoreReplacedFile': {
    interact: updating(async ({ workbench }) => {
      const { uri, path } = await restoreWithUser(workbench, dialogs);
      await vscode.commands.executeCommand('vscode.open', childOf(vscode.Uri.parse(uri), path));
    }),
  },
  'hpc.menu.openEdit': forEach(open),
  'hpc.menu.bringEdit': onEdits(bring),
  'hpc.menu.takeEdit': forEach(({ workbench }, where, edit) =>
    takeTheirs(workbench, dialogs, where, edit),
  ),
  'hpc.menu.leaveEdit': onEdits(async ({ workbench }, lists) => {
    for (const list of lists) await leaveThere(workbench, list, list.edits);
  }),
  'hpc.menu.completeMerge': { interact: updating(({ workbench }) => completeMerge(workbench)) },
};
