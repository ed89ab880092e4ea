// Fills a tab that came back with its window. No user asked for that, so it starts no prompt.
import type { Disposable } from '../../../base/emitter';
import { toHpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import type { Clusters } from '../../../cluster/clusters';
import { fullMessageOf } from '../../shared/vscode/nextStep';

export function isConnected(clusters: Clusters, name: string): boolean {
  return clusters.find(name)?.connection.state.status === 'connected';
}

export function afterNextLogin(clusters: Clusters, name: string, act: () => void): Disposable {
  const listener = clusters.onDidChange(() => {
    if (!isConnected(clusters, name)) return;
    listener.dispose();
    act();
  });
  return listener;
}

/** A document's text, or else why there is none. If a login would help, it is read again after one. */
export async function textOrReason(
  clusters: Clusters,
  name: string,
  read: (cluster: Cluster) => Promise<string>,
  readAgain: () => void,
): Promise<string> {
  try {
    return await read(clusters.get(name));
  } catch (error) {
    if (!isConnected(clusters, name)) afterNextLogin(clusters, name, readAgain);
    // With no second line, to which the editor would scroll back.
    return `[${fullMessageOf(toHpcError(error))}]`;
  }
}
