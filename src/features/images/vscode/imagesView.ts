import { posix } from 'node:path';
import { formatBytes } from '../../../base/units';
import type { Snapshot } from '../../../cluster/cluster';
import { areaHolding, areasOf, type Area } from '../../../cluster/storage/areas';
import type { Image, ImageKind } from '../../../cluster/storage/images';
import { joinDetails, joinLines, type Row, type ViewContent } from '../../shared/row';
import { bySection, noticeFor, type Notice } from '../../shared/vscode/notices';
import { describePurge } from '../../storage/usageText';

const NO_IMAGES: Notice = {
  summary: 'No images were found.',
  nextStep: 'Pull one, or right-click a .def file or a Dockerfile and choose Build Image.',
  icon: { id: 'info' },
};

const KINDS: Record<ImageKind, { readonly icon: string; readonly name?: string }> = {
  sif: { icon: 'package' },
  sqsh: { icon: 'package' },
  edf: { icon: 'settings', name: 'EDF' },
  venv: { icon: 'library', name: 'venv' },
  conda: { icon: 'library', name: 'conda' },
};

export function imagesView(snapshots: readonly Snapshot[]): ViewContent {
  return bySection(
    snapshots.map((snapshot) => {
      const cluster = snapshot.config.name;
      const areas = areasOf(snapshot.storage.last?.value ?? []);
      return {
        cluster,
        notice: noticeFor(snapshot, snapshot.images, NO_IMAGES),
        rows: (snapshot.images.last?.value ?? []).map((image) =>
          imageRow(cluster, image, areaHolding(areas, image.path)),
        ),
      };
    }),
  );
}

function imageRow(cluster: string, image: Image, area: Area | undefined): Row {
  const { kind, path, bytes, modifiedMs, base, isOfLock } = image;
  const { icon, name = formatBytes(bytes) } = KINDS[kind];
  return {
    id: `${cluster}/image/${path}`,
    label: posix.basename(path, kind === 'edf' ? '.toml' : undefined),
    description: joinDetails(
      isOfLock ? `uv, used ${new Date(modifiedMs).toLocaleDateString()}` : name,
      base === undefined ? area?.name : posix.basename(base),
    ),
    tooltip: joinLines(
      path,
      base !== undefined && `Image: ${base}`,
      `${isOfLock ? 'Last used' : 'Changed'} ${new Date(modifiedMs).toLocaleString()}`,
      area && describePurge(area),
    ),
    icon: { id: icon },
    tags: ['image'],
    cluster,
    image,
  };
}
