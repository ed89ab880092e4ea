import type { Cluster } from '../../../cluster/cluster';
import { findVital } from '../../../remote/files/vital';
import { askText } from '../../shared/vscode/ask';

/** A click is a habit, so what the account depends on goes only once its name is typed. */
export async function confirmVital(cluster: Cluster, realPaths: readonly string[]): Promise<void> {
  const { home } = await cluster.connect();
  for (const { name, loss } of await cluster.run(findVital(home, realPaths))) {
    const request = `Type ${name} to go on.`;
    await askText(
      {
        title: `Your account on ${cluster.config.name} depends on ~/${name}`,
        prompt: `${loss} ${request}`,
      },
      (typed) => (typed === name ? undefined : `${loss} ${request}`),
    );
  }
}
