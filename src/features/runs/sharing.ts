// Changing which of the things that jobs wrote are inputs.
import { posix } from 'node:path';
import type { Cluster } from '../../cluster/cluster';
import { records } from '../../remote/rawText';
import type { Run } from '../jobs/records';
import type { Context } from '../shared/context';
import { ActivityStore } from './activity';
import { OWN_FOLDERS } from './project/paths';

export interface Sharing {
  /** All that there is to choose from, what is an input so far, and what the job went without. */
  readonly paths: readonly string[];
  readonly shared: readonly string[];
  readonly lacking: readonly string[];
  answer(shared: readonly string[]): Promise<unknown>;
}

export async function findSharing(
  { storageFolder }: Pick<Context, 'storageFolder'>,
  cluster: Cluster,
  { projectFolder, notShared = [], after }: Run,
): Promise<Sharing> {
  const store = new ActivityStore(storageFolder, cluster, projectFolder);
  const { shared, unshared } = await store.read();
  const tooLarge = after ? await readTooLarge(cluster, projectFolder) : [];
  const lacking = [...new Set([...tooLarge, ...notShared])];
  const paths = [...new Set([...lacking, ...shared, ...unshared])];
  return { paths, shared, lacking, answer: (chosen) => store.answer(paths, chosen) };
}

/** The folders of a dependency's results that job/inherit.sh has refused to copy. */
async function readTooLarge(cluster: Cluster, projectFolder: string): Promise<string[]> {
  await cluster.connect();
  return cluster.run({
    argv: ['cat', '--', posix.join(projectFolder, OWN_FOLDERS, '.too-large')],
    parse: ({ stdout }) => records(stdout),
  });
}
