// Which project a path belongs to, where no window says so.
import { existsSync } from 'node:fs';
import * as fs from 'node:fs/promises';
import { homedir } from 'node:os';
import * as path from 'node:path';
import * as v from 'valibot';
import { URI } from 'vscode-uri';
import { HpcError, localError } from '../../base/errors';
import { ifExists } from '../../base/files';
import type { Cluster } from '../../cluster/cluster';
import { DEFAULT_EXCLUDE } from '../../features/runs/project/ignoreRules';
import type { Project } from '../../features/runs/project/projects';
import { diskReader } from '../../features/runs/project/reader';
import { settingsFileIn, type OpenWorkspace } from '../../features/shared/homes';
import { SettingsFile } from '../../features/shared/settingsFile';
import { parseExclude } from '../../features/shared/userSettings';
import type { WorkspaceFile } from '../../features/submit/workspaceFile';
import { profileSettings } from './home';
import type { Headless } from './open';

const MARKS = ['hpc.toml', '.git'];
const EXCLUDE = 'hpc.submit.exclude';

const openWorkspace = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ folders: v.array(v.string()), file: v.optional(v.string()) }),
);

export interface DiskProject extends Project {
  /** Its folder, with links resolved. */
  readonly top: string;
}

type Context = Pick<Headless, 'workbench' | 'home' | 'env'>;

/** The way from a folder to a path inside it, with forward slashes. It is empty for the folder itself. */
export function wayTo(folder: string, file: string): string | undefined {
  const parts = path.relative(folder, file).split(path.sep);
  return parts[0] === '..' || path.isAbsolute(parts.join(path.sep)) ? undefined : parts.join('/');
}

/**
 * The project around a folder: one that the terminal's window has open, or else one that has been
 * used before, or else the nearest with a mark. Any other folder may hold anything, and is none.
 */
export async function findProject(
  context: Context,
  folder: string,
): Promise<DiskProject | undefined> {
  const real = await realPath(folder);
  const top =
    (await innermost(workspaceOf(context).folders, real)) ??
    (await innermost(await knownFolders(context), real)) ??
    markedAround(real);
  const project = top === undefined ? undefined : await projectIn(context, top);
  return project?.exclude && project;
}

/** For a folder that the user names as a project. */
export async function projectAt(context: Context, folder: string): Promise<DiskProject> {
  const real = await realPath(folder);
  const known = [...workspaceOf(context).folders, ...(await knownFolders(context))];
  const spelt = await innermost(known, real);
  return projectIn(context, spelt && (await realPath(spelt)) === real ? spelt : real);
}

/** Opens a file for a submit. With no project, the files that it names are only offered. */
export async function openFile(
  context: Context,
  cluster: Cluster,
  file: string,
  given?: DiskProject,
): Promise<WorkspaceFile & { readonly folder: DiskProject }> {
  const stat = await ifExists(fs.stat(file)).catch((cause: unknown) => {
    throw localError(`read ${file}`, cause);
  });
  if (!stat?.isFile()) {
    throw new HpcError('file-missing', `There is no file ${file}.`, {
      nextStep: 'Name a script on this computer.',
    });
  }
  const around = await realPath(path.dirname(file));
  const project = given ?? (await findProject(context, around)) ?? folderAlone(around);
  const way = wayTo(project.top, path.join(around, path.basename(file)));
  if (way === undefined) {
    throw new HpcError('bad-input', `${file} is not in the project, ${project.top}.`, {
      nextStep: 'Name a script inside it.',
    });
  }
  const read = (): Promise<Buffer> =>
    fs.readFile(file).catch((cause: unknown) => {
      throw localError(`read ${file}`, cause);
    });
  return { folder: seenFrom(cluster, project), path: way, size: stat.size, read };
}

/** On the login node itself, a project is submitted in place. */
export function seenFrom({ config }: Cluster, project: DiskProject): DiskProject {
  return config.transport === 'local'
    ? { ...project, clusterPath: diskPathOf(project.uri) }
    : project;
}

/** Undefined for a URI that is not on this computer's disk. */
export function diskPathOf(uri: string): string | undefined {
  const { scheme, fsPath } = URI.parse(uri);
  return scheme === 'file' ? fsPath : undefined;
}

/** Nobody has vouched for it, so git is not run there. */
export function folderAlone(top: string): DiskProject {
  return { ...localFolder(top), top, reader: { ...diskReader(top), diskPath: undefined } };
}

/** The URI is spelt as the editor does, since it names the project's folder on the cluster. */
function localFolder(folder: string): Pick<Project, 'name' | 'uri'> {
  const uri = URI.file(folder);
  return { name: path.posix.basename(uri.path), uri: uri.toString() };
}

async function projectIn(context: Context, folder: string): Promise<DiskProject> {
  const top = await realPath(folder);
  const holdsHome = wayTo(top, await realPath(homedir())) !== undefined;
  const exclude = holdsHome ? undefined : excludeOf(context, folder, top);
  return { ...localFolder(folder), top, reader: diskReader(folder), exclude };
}

/** As in the editor, the most specific setting replaces the others. */
function excludeOf(context: Context, folder: string, top: string): string[] {
  const { file } = workspaceOf(context);
  const ofWorkspace = file === undefined ? undefined : new SettingsFile(file).values().settings;
  return parseExclude(
    new SettingsFile(settingsFileIn(path.join(top, '.vscode'))).values()[EXCLUDE] ??
      (v.is(v.record(v.string(), v.unknown()), ofWorkspace) ? ofWorkspace[EXCLUDE] : undefined) ??
      profileSettings(context.home, file ?? folder)[EXCLUDE] ??
      context.home.settings.values()[EXCLUDE] ??
      DEFAULT_EXCLUDE,
  );
}

function workspaceOf({ env }: Context): OpenWorkspace {
  const { success, output } = v.safeParse(openWorkspace, env.HPC_WORKSPACE);
  return success ? output : { folders: [] };
}

/** The last used comes first. */
async function knownFolders({ workbench }: Context): Promise<string[]> {
  const submitted = (await workbench.jobRecords.all()).flatMap(({ origin }) =>
    origin?.run && !origin.run.isAlone ? origin.folderUri : [],
  );
  const uris = new Set([...submitted.reverse(), ...(await workbench.projects.mappedUris())]);
  return [...uris].flatMap((uri) => diskPathOf(uri) ?? []);
}

/** In its own spelling, which may go through a link. */
async function innermost(folders: readonly string[], real: string): Promise<string | undefined> {
  const found = await Promise.all(
    folders.map(async (folder) => {
      const top = await fs.realpath(folder).catch(() => undefined);
      const way = top === undefined ? undefined : wayTo(top, real);
      return way === undefined ? [] : [{ folder, way }];
    }),
  );
  return found.flat().sort((a, b) => a.way.length - b.way.length)[0]?.folder;
}

function markedAround(folder: string): string | undefined {
  if (MARKS.some((mark) => existsSync(path.join(folder, mark)))) return folder;
  const parent = path.dirname(folder);
  return parent === folder ? undefined : markedAround(parent);
}

function realPath(folder: string): Promise<string> {
  return fs.realpath(folder).catch((cause: unknown) => {
    throw localError(`read ${folder}`, cause);
  });
}
