// Questions that adding a cluster and editing one have in common.
import * as v from 'valibot';
import type { Clusters } from '../../../cluster/clusters';
import { clusterName } from '../../../cluster/settings';
import { PLAIN_NAME } from '../../../remote/config/entry';
import { askText } from '../../shared/vscode/ask';
import { plainText } from '../../shared/vscode/plainText';

export function askName(title: string, value: string, clusters: Clusters): Promise<string> {
  const prompt = 'A short name for the cluster. Its nodes get SSH aliases that start with it.';
  return askText({ title, prompt, value }, (name) => {
    if (!v.is(clusterName, name)) return 'Type a name.';
    return clusters.find(name)?.config.name === name
      ? 'A cluster has this name already.'
      : undefined;
  });
}

export function askUser(title: string, hint: string | undefined, value?: string): Promise<string> {
  const prompt = plainText(hint ?? 'Your user name on the cluster');
  return askText({ title, prompt, value }, (user) =>
    PLAIN_NAME.test(user) ? undefined : 'Type a user name, with no spaces.',
  );
}
