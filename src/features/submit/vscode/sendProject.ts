import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { counted } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import type { RunContext } from '../../runs/context';
import { inOwnFolder, pathWithin } from '../../runs/project/paths';
import { sendChanges, type Sent } from '../../runs/send';
import { underHome } from '../../shared/remoteFolder';
import { askText } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { saveEdits } from '../../shared/vscode/documents';
import { answered, notify } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { withProgress } from '../../shared/vscode/progress';
import type { Workbench } from '../../workbench';
import { clusterFolderOf, pathOn, type WorkspaceContext } from './places';
import { dialogs, type Purpose } from './questions';
import { checkTrusted, localFolder, projectAt } from './workspaceFiles';

/** The workspace folder of a file, or of the active editor, or the first. */
export function currentFolder(
  uri = vscode.window.activeTextEditor?.document.uri,
): vscode.Uri | undefined {
  const { workspaceFolders } = vscode.workspace;
  return ((uri && vscode.workspace.getWorkspaceFolder(uri)) ?? workspaceFolders?.[0])?.uri;
}

async function send(
  context: RunContext,
  cluster: Cluster,
  folder: vscode.Uri,
  { purpose, leavesTheirs }: { purpose?: Purpose; leavesTheirs: boolean },
): Promise<Sent> {
  const project = await projectAt(folder);
  const questions = dialogs(cluster, folder, purpose);
  return withProgress(`Sending ${project.name} to ${cluster.config.name}`, (progress) =>
    sendChanges(context, cluster, project, { ...progress, questions, leavesTheirs }),
  );
}

/** Sends a workspace folder's changes, and returns the folder on the cluster that has them. */
export async function sendProject(
  context: RunContext & WorkspaceContext,
  cluster: Cluster,
  uri?: vscode.Uri,
  purpose?: Purpose,
): Promise<string | undefined> {
  const folder = currentFolder(uri);
  if (!folder || !vscode.workspace.isTrusted) return undefined;
  await saveEdits(folder);
  const inPlace = await pathOn(context, cluster, folder);
  if (inPlace !== undefined) return inPlace;
  const sent = await send(context, cluster, folder, { purpose, leavesTheirs: true });
  if (sent.notes[0])
    notify('Warning', [`Not all was sent to ${cluster.config.name}.`, ...sent.notes].join(' '));
  return sent.folder;
}

/** Sends the project if work that starts in `start`, a folder on the cluster, would be in it. Returns where to start. */
export async function sendProjectAround(
  context: RunContext & WorkspaceContext,
  cluster: Cluster,
  start: string,
): Promise<string> {
  const folder = currentFolder();
  if (!folder) return start;
  const account = await cluster.connect();
  const project = await clusterFolderOf(context, cluster, folder);
  const path = posix.resolve(account.home, underHome(account, start));
  const sent =
    pathWithin(project, path) !== undefined && (await sendProject(context, cluster, folder));
  return sent && sent !== project ? inOwnFolder(project, sent, path) : start;
}

async function pickPair(workbench: Workbench): Promise<{ folder: vscode.Uri; cluster: Cluster }> {
  checkTrusted();
  const [only, second] = vscode.workspace.workspaceFolders ?? [];
  if (!only) {
    throw new HpcError('bad-input', 'No folder is open.', { nextStep: 'Open your project first.' });
  }
  const { uri, name } = second ? await answered(vscode.window.showWorkspaceFolderPick()) : only;
  const cluster = await pickCluster(workbench);
  if ((await pathOn(workbench, cluster, uri)) === undefined) return { folder: uri, cluster };
  throw new HpcError('bad-input', `${name} is on ${cluster.config.name} already.`, {
    nextStep: 'Its scripts are submitted in place.',
  });
}

export async function sendProjectNow({ workbench }: Services): Promise<void> {
  const { folder, cluster } = await pickPair(workbench);
  await saveEdits(folder);
  const sent = await send(workbench, cluster, folder, { leavesTheirs: false });
  const summary = `Sent ${counted(sent.sentCount, 'file')} to ${sent.folder} on ${cluster.config.name}.`;
  notify('Information', [summary, ...sent.notes].join(' '));
}

export async function setProjectFolder({ workbench }: Services): Promise<void> {
  const { folder, cluster } = await pickPair(workbench);
  const local = localFolder(folder);
  const account = await cluster.connect();
  const resolve = (path: string): string => posix.resolve('/', underHome(account, path));
  const typed = await askText(
    {
      title: 'Set Project Folder',
      prompt: `The folder on ${cluster.config.name} that this one is sent to. Leave it empty for the default.`,
      value: await clusterFolderOf(workbench, cluster, folder),
    },
    (text) => {
      if (/\p{Cc}|\$|^[^/~]|^~[^/]/u.test(text))
        return 'Type a path that starts with / or ~/, with no variables.';
      const isTooWide = text && ['/', account.home].includes(resolve(text));
      return isTooWide ? 'Give the project a folder of its own.' : undefined;
    },
  );
  await workbench.projects.map(cluster, local, typed ? resolve(typed) : undefined);
  const target = await clusterFolderOf(workbench, cluster, folder);
  notify('Information', `${local.name} goes to ${target} from now on. Nothing was moved.`);
}
