import * as vscode from 'vscode';
import { sleep } from '../../base/async';
import { familyId, isInArray, type Family } from '../../slurm/arrays';
import type { Moves } from '../../workflows/jobs/history';
import { hasLog } from '../../workflows/logs/jobLog';
import type { Workbench } from '../../workflows/workbench';
import { notify, runCommand, type Actions } from '../messages';
import { isNews, kindOf, newsOf, oneForEachJob } from './news';

const SETTING = 'hpc.jobs.notify';

/** The window that the user is looking at gets this long to claim the news first. */
const HEAD_START_MS = 1500;

export async function announce({ jobEvents }: Workbench, moves: Moves): Promise<void> {
  const setting = vscode.workspace.getConfiguration().get(SETTING, 'all');
  const wanted = moves.families.filter((family) => isNews(family, setting));
  if (wanted.length === 0) return;
  if (!vscode.window.state.focused) await sleep(HEAD_START_MS);
  const families = oneForEachJob(await jobEvents.claim({ ...moves, families: wanted }));
  const [first] = families;
  if (!first) return;
  const cluster = moves.cluster.config.name;
  notify(
    families.some((family) => kindOf(family) === 'failed') ? 'Warning' : 'Information',
    newsOf(cluster, families),
    {
      ...(families.length > 1
        ? { 'Show Jobs': runCommand('hpc.jobs.focus') }
        : actionsFor(cluster, first)),
      'Mute…': runCommand('workbench.action.openSettings', SETTING),
    },
  );
}

function actionsFor(cluster: string, family: Family): Actions {
  const [job] = family;
  const row = { cluster, job: { ...job, id: familyId(job.id) } };
  const kind = kindOf(family);
  const isArray = isInArray(job.id);
  return {
    [kind === 'failed' ? 'Show Why' : 'Open Page']: runCommand('hpc.openJobPage', row),
    ...(!isArray && hasLog(job, 'stdout') && { 'Open Log': runCommand('hpc.menu.openLog', row) }),
    ...(isArray &&
      kind === 'failed' && { 'Rerun Failed Tasks': runCommand('hpc.rerunFailed', row) }),
  };
}
