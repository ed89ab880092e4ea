// What is asked before a file is started, and what is said once one is checked.
import { counted } from '../../base/text';
import { formatDuration } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import type { Finding } from '../../languages/findings';
import { TEMPLATES, type Template } from '../../languages/sbatch/templates';
import { STARTERS, type Starter, type StarterKind } from '../../languages/starters';
import type { Estimate } from '../../slurm/sbatch';
import type { Dialogs } from '../shared/dialogs';
import { clusterChoice } from '../shared/pickers';

/** Null stands for no cluster at all. */
export function pickTarget(
  { choose }: Dialogs,
  clusters: readonly Cluster[],
): Promise<Cluster | null> {
  return choose<Cluster | null>('Check Files Against a Cluster', 'Which cluster?', [
    ...clusters.map(clusterChoice),
    { label: 'No cluster', description: 'Check only what holds everywhere', value: null },
  ]);
}

export function pickJobTemplate({ choose }: Dialogs, cluster?: Cluster): Promise<Template> {
  const choices = TEMPLATES.map((template) => ({
    label: template.name,
    detail: template.description,
    value: template,
  }));
  const title = cluster ? `New Job Script for ${cluster.config.name}` : 'New Job Script';
  return choose(title, 'Which kind of job?', choices);
}

export function pickStarter({ choose }: Dialogs, kind: StarterKind): Promise<Starter> {
  const choices = STARTERS[kind].map((starter) => ({
    label: starter.name,
    detail: starter.description,
    value: starter,
  }));
  return choose(kind === 'edf' ? 'New EDF' : 'New Definition File', 'Which template?', choices);
}

/** An EDF has no estimate. sbatch passes some jobs that would never start, so findings count too. */
export function describeCheck(
  subject: string,
  estimate: Estimate | undefined,
  findings: readonly Pick<Finding, 'severity'>[],
): { message: string; hasProblems: boolean } {
  const count = findings.filter(({ severity }) => /error|warning/.test(severity)).length;
  const verdict = estimate ? describeEstimate(estimate) : 'its paths were looked up.';
  const found = count > 0 ? counted(count, 'problem') : 'No problems';
  return { message: `${subject}: ${verdict} ${found} found.`, hasProblems: count > 0 };
}

function describeEstimate({ startsAt, details }: Estimate): string {
  if (startsAt === null) return `sbatch accepts it. ${details}`;
  const seconds = (startsAt - Date.now()) / 1000;
  return `sbatch would start it ${seconds < 60 ? 'now' : `in about ${formatDuration(seconds)}`}, ${details}.`;
}
