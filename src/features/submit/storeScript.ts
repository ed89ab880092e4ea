import { fingerprint } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { writeFile } from '../../remote/remoteFiles';
import type { Account } from '../../slurm/account';
import { inOurFolder } from '../shared/remoteFolder';

/**
 * Puts a script that we made or changed on the cluster, where it replaces nothing of the user's.
 * It keeps its name, which Slurm gives to the job.
 */
export async function storeScript(
  cluster: Cluster,
  name: string,
  content: Buffer,
  place = inOurFolder,
): Promise<string> {
  const file = storedPath(await cluster.connect(), name, content, place);
  await cluster.run(writeFile(file, content));
  return file;
}

export function storedPath(
  account: Account,
  name: string,
  content: Buffer,
  place = inOurFolder,
): string {
  return place(account, 'scripts', fingerprint(content.toString('latin1')), name);
}
