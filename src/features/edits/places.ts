// Which folders on a cluster belong to which on the laptop.
import type { Cluster } from '../../cluster/cluster';
import type { Account } from '../../slurm/account';
import { DEFAULT_EXCLUDE } from '../runs/project/ignoreRules';
import { ownFolderAround } from '../runs/project/paths';
import type { Project } from '../runs/project/projects';
import type { EditContext } from './context';
import { isOnLaptop } from './projectFolders';
import type { Workplace } from './workplaces';

/** A project's folder on a cluster, and the own folders in which someone has worked by hand. */
export async function workplacesOf(
  { projects, workplaces }: EditContext,
  cluster: Cluster,
  account: Account,
  local: Project,
): Promise<Workplace[]> {
  if (!isOnLaptop(local)) return [];
  const { host } = cluster.config;
  const { uri, exclude } = local;
  const folder = await projects.folderOf(cluster, account, local);
  const own = (await workplaces.on(host)).filter((one) => one.uri === uri && one.version);
  return [{ host, uri, project: folder, folder }, ...own].map((one) => ({ ...one, exclude }));
}

/** The one that holds a file on the cluster. A batch job's folder becomes one by this. */
export async function workplaceAround(
  { jobRecords, workplaces }: EditContext,
  cluster: Cluster,
  file: string,
): Promise<Workplace | undefined> {
  const { host } = cluster.config;
  const own = ownFolderAround(file)?.folder;
  const among = (places: readonly Workplace[]): Workplace | undefined =>
    places
      .filter(({ folder }) => (own ? folder === own : file.startsWith(`${folder}/`)))
      .filter(isOnLaptop)
      .sort((a, b) => b.folder.length - a.folder.length)[0];
  const known = await workplaces.on(host);
  const place = among(known);
  if (place) return place;

  const ofJobs = (await jobRecords.of(cluster)).toReversed().flatMap(({ origin }): Workplace[] => {
    if (!origin?.run || origin.run.isInPlace) return [];
    const { folderUri: uri, run } = origin;
    const usual = known.find((one) => one.uri === uri)?.exclude ?? DEFAULT_EXCLUDE;
    const project = run.projectFolder;
    const shared = { host, uri, project, exclude: run.isAlone ? undefined : usual };
    if (!own) return [{ ...shared, folder: project }];
    return [{ ...shared, folder: origin.folder, version: run.version }];
  });
  const ofJob = among(ofJobs);
  if (ofJob) await workplaces.add(ofJob);
  return ofJob;
}
