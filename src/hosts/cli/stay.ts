// With no window, a process of ours keeps a session for a while, and reads the queue for `hpc jobs`.
import { sleep } from '../../base/async';
import { spawnLasting } from '../../base/processes';
import type { Cluster } from '../../cluster/cluster';
import type { Headless } from '../headless/open';

const STAY_MS = 5 * 60_000;

export async function startStaying({ logins }: Headless, cluster: Cluster): Promise<void> {
  const release = await logins.tryLock(cluster, 'stay');
  await release?.();
  if (!release || !(await isHeld(cluster))) return;
  const words = [process.argv[1] ?? '', 'login', '--stay', `--cluster=${cluster.config.name}`];
  spawnLasting(words)
    .on('error', () => undefined)
    .unref();
}

/** It only joins a login, and ends with that. A connected cluster answers requests by itself. */
export async function stay({ logins }: Headless, cluster: Cluster): Promise<void> {
  const release = await logins.tryLock(cluster, 'stay');
  try {
    if (!release || !(await isHeld(cluster))) return;
    const { shell } = await cluster.connection.resume();
    await Promise.race([shell.closed, sleep(STAY_MS)]);
  } finally {
    await release?.();
  }
}

async function isHeld({ connection }: Cluster): Promise<boolean> {
  const { transport } = await connection.authenticator.prospects();
  return (await transport.shared?.find()) !== undefined;
}
