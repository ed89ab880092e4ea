import { posix } from 'node:path';
import * as vscode from 'vscode';
import { cancelled } from '../../../base/errors';
import { counted, oneLine, slug } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import { areaHolding, isArchive, type Area } from '../../../cluster/storage/areas';
import { checkSafe, rescue } from '../../files/cleanup';
import { pickPath } from '../../files/vscode/pickPath';
import { announceEnd, offerResume, summarise } from '../../files/vscode/transfers';
import { choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { notify } from '../../shared/vscode/messages';
import { withProgress, withTransferProgress } from '../../shared/vscode/progress';
import { listDue, type DueFile } from '../purge';
import { listAreas } from '../quotas';
import { Page } from './page';
import { amountOf, describeDue, drawPurge } from './purgePage';
import { confirmRoom } from '../questions';

type PurgedArea = Area & { readonly purgeDays: number };

async function pickPurged(cluster: Cluster, path: string | undefined): Promise<PurgedArea> {
  const areas = await listAreas(cluster);
  // A folder inside an area is searched alone, under that area's rule.
  const asked = path === undefined ? areas : [{ name: path, ...areaHolding(areas, path), path }];
  const purged = asked.filter((area): area is PurgedArea => area.purgeDays !== undefined);
  const [first, second] = purged;
  if (!first) {
    const advice = 'If the site has one, add purgeDays to its profile.';
    notify(
      'Information',
      `No purge rule is known for ${path ?? 'your storage'} on ${cluster.config.name}. ${advice}`,
    );
    throw cancelled();
  }
  const choices = purged.map((area) => ({ label: area.name, description: area.path, value: area }));
  return second ? choose('Show Files Due for Purging', 'Where?', choices) : first;
}

export async function showPurge(
  services: Services,
  cluster: Cluster,
  path?: string,
): Promise<void> {
  await cluster.connect();
  const area = await pickPurged(cluster, path);
  const due = await withProgress(`Looking for old files in ${area.path}`, ({ signal }) =>
    cluster.run(listDue(area.path, area.purgeDays), signal),
  );
  if (due.files.length === 0 && due.isWhole) {
    notify(
      'Information',
      `No file in ${area.path} is due within ${counted(due.withinDays, 'day')}.`,
    );
    return;
  }
  new Page<readonly DueFile[]>(services).show({
    title: `Purge of ${area.name} on ${cluster.config.name}`,
    draw: (handles) => drawPurge(area, due, handles),
    actions: {
      list: () => openAsText(area, due.files),
      copy: async (groups) =>
        copyTo(services, cluster, area, groups.flat(), await pickSafeFolder(cluster, area)),
    },
  });
}

async function openAsText(area: Area, files: readonly DueFile[]): Promise<void> {
  const lines = files.map(
    (file) => `${describeDue(file)}\t${file.size}\t${oneLine(posix.join(area.path, file.path))}\n`,
  );
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ content: lines.join('') }),
  );
}

async function pickSafeFolder(cluster: Cluster, from: Area): Promise<string> {
  const { home, user } = await cluster.connect();
  const areas = await listAreas(cluster);
  const title = 'Copy to Safe Storage';
  const inside = posix.relative(areaHolding(areas, from.path)?.path ?? from.path, from.path);
  const suggestions = areas
    .filter((area) => area.purgeDays === undefined && !isArchive(area))
    .map(({ name, path }) => {
      // A project's space is shared.
      const own = path.split('/').includes(user) ? '' : `-${user}`;
      const folder = posix.join(path, `from-${slug(from.name, 'scratch')}${own}`, inside);
      return { label: name, description: folder, value: folder };
    });
  const placeHolder = 'No purge rule is known for these';
  const choices = [...suggestions, { label: 'Another Folder…', value: '' }];
  const folder =
    (await choose(title, placeHolder, choices)) || (await pickPath(cluster, title, 'folder', home));
  await checkSafe(cluster, areas, folder);
  return folder;
}

async function copyTo(
  services: Services,
  cluster: Cluster,
  area: Area,
  files: readonly DueFile[],
  folder: string,
): Promise<void> {
  await confirmRoom(dialogs, cluster, folder, amountOf(files));
  const copy = async (): Promise<void> => {
    await cluster.connect();
    try {
      const skipped = await withTransferProgress(`Copying to ${folder}`, (options) =>
        rescue(cluster, area.path, files, folder, options),
      );
      const lost = new Set(skipped.map(({ path }) => path));
      announceEnd(
        services,
        summarise(
          'Copied',
          files.filter(({ path }) => !lost.has(path)),
          folder,
          0,
        ),
        skipped,
      );
    } catch (error) {
      offerResume(services, `The copy to ${folder}`, error, { resume: copy });
    }
    services.files.tree.refresh();
  };
  await copy();
}
