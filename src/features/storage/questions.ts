import { posix } from 'node:path';
import { counted, slug } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { areaHolding, isArchive, isScratch, type Area } from '../../cluster/storage/areas';
import type { Need } from '../../cluster/storage/room';
import { answered, type Dialogs } from '../shared/dialogs';
import { checkNotPurged, findDueFiles, type DueFiles, type PurgedArea } from './purge';
import { findShortage, listAreas } from './quotas';

/** Asks before something is written that won't fit. A soft limit may leave room, so it's a choice. */
export async function confirmRoom(
  { confirm }: Pick<Dialogs, 'confirm'>,
  cluster: Cluster,
  path: string,
  need: Need,
): Promise<void> {
  const shortage = await findShortage(cluster, path, need);
  if (shortage === undefined) return;
  await answered(confirm(`This won't fit on ${cluster.config.name}.`, shortage, 'Continue Anyway'));
}

export async function pickArea(
  { choose }: Dialogs,
  cluster: Cluster,
  title: string,
): Promise<string> {
  const { home } = await cluster.connect();
  const areas = await listAreas(cluster).catch(() => []);
  if (areas.length < 2) return home;
  const choices = areas.map(({ name, path }) => ({ label: name, description: path, value: path }));
  return choose(title, 'In which storage area?', choices);
}

/** In `path`, or else in an area that the user picks. Says so itself if there is nothing to show. */
export async function searchForDueFiles(
  { choose, notify, withProgress }: Dialogs,
  cluster: Cluster,
  path?: string,
): Promise<{ area: PurgedArea; due: DueFiles } | undefined> {
  await cluster.connect();
  const areas = await listAreas(cluster);
  // A folder inside an area is searched alone, under that area's rule.
  const asked = path === undefined ? areas : [{ name: path, ...areaHolding(areas, path), path }];
  const purged = asked.filter((area): area is PurgedArea => area.purgeDays !== undefined);
  const choices = purged.map((area) => ({ label: area.name, description: area.path, value: area }));
  const area = purged[1]
    ? await choose('Show Files Due for Purging', 'Where?', choices)
    : purged[0];
  if (!area) {
    const message = `No purge rule is known for ${path ?? 'your storage'} on ${cluster.config.name}.`;
    notify('Information', `${message} If the site has one, add purgeDays to its profile.`);
    return undefined;
  }
  const due = await withProgress(`Looking for old files in ${area.path}`, ({ signal }) =>
    findDueFiles(cluster, area, signal),
  );
  if (due.files.length > 0 || !due.isWhole) return { area, due };
  const period = counted(due.withinDays, 'day');
  notify('Information', `No file in ${area.path} is due within ${period}.`);
  return undefined;
}

export function safeAreas(areas: readonly Area[]): Area[] {
  return areas.filter((area) => !isScratch(area) && !isArchive(area));
}

/** `browse` is the host's own way to pick a folder. */
export async function pickSafeFolder(
  { choose }: Dialogs,
  cluster: Cluster,
  from: Area,
  browse: (title: string, start: string) => Promise<string>,
): Promise<string> {
  const { home, user } = await cluster.connect();
  const areas = await listAreas(cluster);
  const title = 'Copy to Safe Storage';
  const inside = posix.relative(areaHolding(areas, from.path)?.path ?? from.path, from.path);
  const suggestions = safeAreas(areas).map(({ name, path }) => {
    // A project's space is shared.
    const own = path.split('/').includes(user) ? '' : `-${user}`;
    const folder = posix.join(path, `from-${slug(from.name, 'scratch')}${own}`, inside);
    return { label: name, description: folder, value: folder };
  });
  const placeholder = 'No purge rule is known for these';
  const choices = [...suggestions, { label: 'Another Folder…', value: '' }];
  const folder = (await choose(title, placeholder, choices)) || (await browse(title, home));
  await checkNotPurged(cluster, areas, folder);
  return folder;
}
