// Which live jobs would miss an image that is about to be deleted.
import { posix } from 'node:path';
import pMap from 'p-map';
import type { Cluster } from '../../cluster/cluster';
import type { Image } from '../../cluster/storage/images';
import { isOver, nameJobs, submittedId } from '../../slurm/job';
import { batchScript } from '../../slurm/jobTexts';
import { isUnder } from '../runs/shared';
import { answered, type Dialogs } from '../shared/dialogs';

type Named = Pick<Image, 'kind' | 'path'>;

/** For the image files among `paths`, and for what the Images view has listed at or below them. */
export async function confirmIfImagesNamed(
  { confirm, withLateProgress }: Dialogs,
  cluster: Cluster,
  paths: readonly string[],
): Promise<void> {
  const files = paths.flatMap((path): Named[] =>
    /\.(sif|sqsh)$/.test(path) ? [{ kind: path.endsWith('.sif') ? 'sif' : 'sqsh', path }] : [],
  );
  const listed = cluster.images.reading.last?.value ?? [];
  const images = [...files, ...listed.filter(({ path }) => isUnder(paths, path))];
  if (images.length === 0) return;
  const scripts = await withLateProgress("Reading your jobs' scripts", ({ signal }) =>
    liveScripts(cluster, signal),
  );
  for (const image of new Map(images.map((each) => [each.path, each])).values()) {
    const ids = scripts.filter(({ text }) => mentions(text, image)).map(({ id }) => id);
    if (ids.length === 0) continue;
    const question = `${posix.basename(image.path)} is named in the script of ${nameJobs(ids)}.`;
    const risk = 'A job that runs in it, or waits to, will fail without it.';
    await answered(confirm(question, risk, 'Delete Anyway'));
  }
}

/** Slurm gives one script at a time. */
async function liveScripts(
  cluster: Cluster,
  signal: AbortSignal,
): Promise<{ id: string; text: string }[]> {
  // A scheduler that is down must not keep anyone from making room.
  await cluster.jobs.tryRefresh();
  const { last, error } = cluster.jobs.reading;
  const live = error ? [] : (last?.value.filter((job) => !isOver(job)) ?? []);
  return pMap(
    new Set(live.map(({ id }) => submittedId(id))),
    async (id) => ({ id, text: (await cluster.run(batchScript(id), signal)) ?? '' }),
    { concurrency: 4, signal },
  );
}

/** A path may be spelt with variables, so this goes by the name, and may take another for it. */
export function mentions(script: string, { kind, path }: Named): boolean {
  const name = posix.basename(path, '.toml').replace(/\W/g, '\\$&');
  const file = `(?<![\\w.-])${name}`;
  // These have names such as "torch", which a script may hold for any reason.
  const start = {
    sif: file,
    sqsh: file,
    edf: `${file}\\.toml|--environment[= ]+["']?${name}`,
    venv: `${file}/bin`,
    conda: `${file}/bin|(activate|-n|--name|-p|--prefix)[= ]+["']?(\\S*/)?${name}`,
  }[kind];
  const commands = script.replace(/^[ \t]*#(?!SBATCH).*/gm, '');
  return new RegExp(`(${start})(?![\\w.-])`).test(commands);
}
