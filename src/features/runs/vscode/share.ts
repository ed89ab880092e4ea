import type { Target } from '../../jobs/targets';
import { chooseAny } from '../../shared/vscode/ask';
import { notify, runCommand } from '../../shared/vscode/messages';
import type { Workbench } from '../../workbench';
import { findSharing } from '../sharing';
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
export async function chooseSharedInputs(workbench: Workbench, target: Target): Promise<void> {
  const { run } = await codeOfTarget(workbench, target);
  const sharing = await findSharing(workbench, target.cluster, run);
  const { paths, shared, lacking } = sharing;
  if (paths.length === 0) {
    notify('Information', `Job ${target.id} lacks nothing that other jobs wrote.`);
    return;
  }
  const chosen = await askWhatIsInput(paths, shared);
  await sharing.answer(chosen);
  const added = chosen.filter((path) => lacking.includes(path));
  if (!added[0]) return;
  notify('Information', `Jobs in their own folders see ${added.join(', ')} from now on.`, {
    Resubmit: runCommand('hpc.menu.resubmit', {
      cluster: target.cluster.config.name,
      job: { id: target.id },
    }),
  });
}
