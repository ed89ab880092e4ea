import { ActivityStore } from '../../workflows/runs/activity';
import { chooseAny } from '../ask';
import type { Services } from '../commands/command';
import { chooseTargets } from '../jobs/targets';
import { notify, runCommand } from '../messages';
import type { Row } from '../views/row';
import { codeOfTarget } from './compare';

/** `ticked` are those that are inputs so far. */
export function askWhatIsInput(
  paths: readonly string[],
  ticked: readonly string[] = [],
): Promise<string[]> {
  return chooseAny(
    "Data, or Other Jobs' Results?",
    'Tick only the data. A job in its own folder sees what is ticked.',
    paths.map((path) => ({ label: path, isTicked: ticked.includes(path), value: path })),
  );
}

/** Lets the user change their answers for a job's project. */
export async function chooseSharedInputs({ workbench }: Services, row?: Row): Promise<void> {
  const [target] = await chooseTargets(
    workbench,
    { title: 'Choose Shared Inputs', isSingle: true },
    row,
  );
  if (!target) return;
  const { run } = await codeOfTarget(workbench, target);
  const store = new ActivityStore(workbench.storageFolder, target.cluster, run.projectFolder);
  const { shared, unshared } = await store.read();
  const paths = [...new Set([...(run.notShared ?? []), ...shared, ...unshared])];
  if (paths.length === 0) {
    notify('Information', `Job ${target.id} lacks nothing that other jobs wrote.`);
    return;
  }
  const chosen = await askWhatIsInput(paths, shared);
  await store.answer(paths, chosen);
  const added = chosen.filter((path) => run.notShared?.includes(path));
  if (!added[0]) return;
  notify('Information', `Jobs in their own folders see ${added.join(', ')} from now on.`, {
    Resubmit: runCommand('hpc.menu.resubmit', {
      cluster: target.cluster.config.name,
      job: { id: target.id },
    }),
  });
}
