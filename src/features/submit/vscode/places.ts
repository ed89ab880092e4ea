// Where the editor's files are on a cluster, and the other way round.
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Cluster } from '../../../cluster/cluster';
import { clusterOfAuthority } from '../../attach/windows';
import type { RunContext } from '../../runs/context';
import { findSource } from '../../runs/operations';
import { ownFolderAround, pathWithin } from '../../runs/project/paths';
import type { Context } from '../../shared/context';
import { remotePlace } from '../../shared/vscode/uris';
import { uriOf, type WorkspaceFile } from '../workspaceFile';
import { folderAround, localFolder, openWorkspaceFile, projectAt } from './workspaceFiles';

export type WorkspaceContext = Pick<Context, 'clusters' | 'sshConfig'> &
  Pick<RunContext, 'projects' | 'jobRecords'>;

export interface ClusterPath {
  readonly cluster: Cluster;
  readonly path: string;
}

/** Undefined for a file that is on no cluster. */
export async function placeOnCluster(
  context: Pick<Context, 'clusters' | 'sshConfig'>,
  uri: vscode.Uri,
): Promise<ClusterPath | undefined> {
  const remote = remotePlace(uri);
  if (remote) return { cluster: context.clusters.get(remote.cluster), path: remote.path };
  const cluster =
    uri.scheme === 'file'
      ? context.clusters.all.find(({ config }) => config.transport === 'local')
      : await clusterOfAuthority(context, uri.authority);
  return cluster && { cluster, path: uri.path };
}

/** Undefined unless the file is on this cluster. */
export async function pathOn(
  context: WorkspaceContext,
  cluster: Cluster,
  uri: vscode.Uri,
): Promise<string | undefined> {
  const place = await placeOnCluster(context, uri);
  return place?.cluster.config.host === cluster.config.host ? place.path : undefined;
}

/** Opens a file for a submit. One that is on the cluster already is marked, so that it is submitted in place. */
export async function openOn(
  context: WorkspaceContext,
  cluster: Cluster,
  given: vscode.Uri,
): Promise<WorkspaceFile> {
  const file = await openWorkspaceFile(given);
  const clusterPath = await pathOn(context, cluster, vscode.Uri.parse(file.folder.uri));
  if (clusterPath === undefined) return file;
  const account = await cluster.connect();
  // A window on the whole home folder says nothing about where a job belongs.
  const isProject = file.folder.exclude && pathWithin(clusterPath, account.home) === undefined;
  if (isProject) return { ...file, folder: { ...file.folder, clusterPath } };

  // A project's script runs in the project's folder, whichever view it is submitted from.
  const uri = vscode.Uri.parse(uriOf(file));
  const remote = posix.join(clusterPath, file.path);
  const project =
    ownFolderAround(remote)?.folder ??
    (await context.projects.folderAround(cluster, account, remote));
  const top = project ?? posix.dirname(remote);
  const folder =
    project === undefined ? folderAround(uri) : await projectAt(uri.with({ path: top }));
  return { ...file, folder: { ...folder, clusterPath: top }, path: posix.relative(top, remote) };
}

/** The folder on the cluster that a workspace folder is, or is sent to. */
export async function clusterFolderOf(
  context: WorkspaceContext,
  cluster: Cluster,
  folder: vscode.Uri,
): Promise<string> {
  return (
    (await pathOn(context, cluster, folder)) ??
    context.projects.folderOf(cluster, await cluster.connect(), localFolder(folder))
  );
}

/** The workspace's file that a path on the cluster was sent from, or is. It may be gone. */
export async function localFileOf(
  context: WorkspaceContext,
  cluster: Cluster,
  path: string,
): Promise<vscode.Uri | undefined> {
  const { state } = cluster.connection;
  const mapped = async (uri: vscode.Uri): Promise<string | undefined> =>
    state.status === 'connected'
      ? context.projects.folderOf(cluster, state.account, localFolder(uri))
      : undefined;
  const open = await Promise.all(
    (vscode.workspace.workspaceFolders ?? []).map(async ({ uri }) => ({
      folderUri: uri.toString(),
      folder: (await pathOn(context, cluster, uri)) ?? (await mapped(uri)),
    })),
  );
  const source = await findSource(context, cluster, open, path);
  return source && vscode.Uri.joinPath(vscode.Uri.parse(source.folderUri), source.path);
}
