// The commands in the Jobs view's title.
import * as vscode from 'vscode';
import { choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { answered, notify } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { withStatusProgress } from '../../shared/vscode/progress';
import { GROUPS, SORTS } from './arrangement';

const PERIODS = [
  { label: 'The last day', value: 1 },
  { label: 'The last week', value: 7 },
  { label: 'The last 30 days', value: 30 },
];

export async function filterJobs({ jobBoard }: Services): Promise<void> {
  const question = vscode.window.showInputBox({
    title: 'Filter Jobs',
    prompt: 'Words to find in the id, name, state, partition, node or comment. Empty shows all.',
    placeHolder: 'train failed -debug',
    value: jobBoard.arrangement.filter,
  });
  await jobBoard.arrange({ filter: (await answered(question)).trim() });
}

export async function sortJobs({ jobBoard }: Services): Promise<void> {
  await jobBoard.arrange({
    sort: await chooseOption('Sort Jobs', SORTS, jobBoard.arrangement.sort),
  });
}

export async function groupJobs({ jobBoard }: Services): Promise<void> {
  await jobBoard.arrange({
    group: await chooseOption('Group Jobs', GROUPS, jobBoard.arrangement.group),
  });
}

function chooseOption<Key extends string>(
  title: string,
  choices: Readonly<Record<Key, { label: string }>>,
  current: Key,
): Promise<Key> {
  const items = (Object.keys(choices) as Key[]).map((key) => ({
    label: choices[key].label,
    description: key === current ? 'current' : undefined,
    value: key,
  }));
  return choose(title, 'By what?', items);
}

export async function loadFinishedJobs({ workbench }: Services): Promise<void> {
  const cluster = await pickCluster(workbench);
  const days = await choose('Load Finished Jobs', 'How far back?', PERIODS);
  await cluster.connect();
  await cluster.jobs.refresh();
  const reading = workbench.history.of(cluster).read({ seconds: days * 86_400 });
  if (await withStatusProgress("Reading Slurm's accounting", reading)) return;
  notify(
    'Information',
    `${cluster.config.name} has no accounting. The jobs that were seen here stay.`,
  );
}
