import { posix } from 'node:path';
import * as vscode from 'vscode';
import { toHpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { jobBehind, type JobEntry } from '../../../remote/config/entry';
import type { Choice } from '../../shared/dialogs';
import { choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { notify } from '../../shared/vscode/messages';
import { withProgress } from '../../shared/vscode/progress';
import { diagnose } from '../diagnose';
import type { Check, CommandFix, EditorServer, SettingFix } from '../requirements';
import { applyChange, describeChange, keyOf, remoteSetting } from './remoteSettings';
import { checkRemoteSsh, remoteSsh } from './remoteSsh';

type Fix = SettingFix | CommandFix;

/** In the order in which they are listed. A screen reader gets the heading and not the icon. */
const VERDICTS: Record<Check['verdict'], { heading: string; icon: string }> = {
  failed: { heading: 'Failed', icon: 'error' },
  warning: { heading: 'Warnings', icon: 'warning' },
  skipped: { heading: 'Not checked', icon: 'circle-large-outline' },
  passed: { heading: 'Passed', icon: 'pass' },
};

/** Lists every check, the failed ones first, each with its fixes below it. */
export async function showDiagnosis(
  { workbench, memory, output }: Services,
  cluster: Cluster,
  jobId: string | undefined,
): Promise<void> {
  const entries = await workbench.sshConfig.entries('job');
  const serverFor = ({ alias, presetAlias }: JobEntry): { alias: string; server: EditorServer } => {
    const used =
      presetAlias && jobBehind(presetAlias, entries)?.alias === alias ? presetAlias : alias;
    return { alias: used, server: editorServer(used) };
  };
  const checks = [
    checkExtension(),
    ...(await withProgress('Diagnosing', (progress) =>
      diagnose(workbench, cluster, { jobId, serverFor }, progress),
    )),
  ];
  output.info(
    checks.map(({ name, verdict, detail }) => `${verdict}: ${name}. ${detail}`).join('\n'),
  );

  const failed = checks.filter(({ verdict }) => verdict === 'failed').map(({ name }) => name);
  const fix = await choose(
    `Diagnose Attach: ${failed[0] ? `failed at "${failed[0]}"` : 'nothing failed'}`,
    'Pick a fix to apply it, or a check to read the whole report.',
    Object.keys(VERDICTS).flatMap((verdict) =>
      checks.filter((check) => check.verdict === verdict).flatMap(choicesFor),
    ),
  );
  if (!fix) output.show();
  else if ('command' in fix) {
    const job = cluster.jobs.reading.last?.value.find(
      ({ id, state }) => id === jobId && state === 'RUNNING',
    );
    await vscode.commands.executeCommand(fix.command, { cluster: cluster.config.name, job });
  } else {
    await applyChange(memory, fix);
    notify(
      'Information',
      `Fixed by setting ${describeChange(fix)}. It counts from the next connection on.`,
    );
  }
}

function editorServer(alias: string): EditorServer {
  const { serverFolder, downloadHost } = remoteSsh();
  const parent = remoteSetting({ setting: 'serverInstallPath', host: alias });
  const folder = typeof parent === 'string' ? posix.join(parent, serverFolder) : serverFolder;
  return { folder: folder.replace(/^~\//, ''), downloadHost };
}

function checkExtension(): Check {
  const name = 'Remote-SSH';
  try {
    checkRemoteSsh();
    return { name, verdict: 'passed', detail: remoteSsh().id };
  } catch (error) {
    return { name, verdict: 'failed', detail: toHpcError(error).message };
  }
}

function choicesFor({ name, verdict, detail, fixes = [] }: Check): Choice<Fix | undefined>[] {
  const { heading: group, icon } = VERDICTS[verdict];
  const isOpen = (fix: Fix): boolean =>
    'command' in fix || (keyOf(fix.setting) !== undefined && remoteSetting(fix) !== fix.value);
  return [
    {
      label: name,
      icon,
      group,
      [verdict === 'passed' ? 'description' : 'detail']: detail,
      value: undefined,
    },
    ...(verdict === 'passed' ? [] : fixes.filter(isOpen)).map((fix) => ({
      label: `Fix: ${fix.label}`,
      icon: 'tools',
      group,
      description: 'setting' in fix ? `sets ${describeChange(fix)}` : undefined,
      value: fix,
    })),
  ];
}
