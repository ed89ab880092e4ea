import { toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { jobBehind, type JobEntry } from '../../remote/config/entry';
import type { Job } from '../../slurm/job';
import type { Choice } from '../shared/dialogs';
import type { AttachContext } from './context';
import type { AttachHost, RemoteSsh } from './host';
import { diagnose } from './operations';
import { applyChange, describeChange, remoteSetting, serverFolderOf } from './remoteSettings';
import type { ActionFix, Check, EditorServer, FixAction, SettingFix } from './requirements';

type Fix = SettingFix | ActionFix;

export interface DiagnosisViews {
  /** The whole report is in the log. */
  showLog(): void;
  run(action: FixAction, job: Job | undefined): Promise<void>;
}

/** In the order in which they are listed. A screen reader gets the heading and not the icon. */
const VERDICTS: Record<Check['verdict'], { heading: string; icon: string }> = {
  failed: { heading: 'Failed', icon: 'error' },
  warning: { heading: 'Warnings', icon: 'warning' },
  skipped: { heading: 'Not checked', icon: 'circle-large-outline' },
  passed: { heading: 'Passed', icon: 'pass' },
};

/** Lists every check, the failed ones first, each with its fixes below it. */
export async function showDiagnosis(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  givenId: string | undefined,
  views: DiagnosisViews,
): Promise<void> {
  const { choose, notify, withProgress } = host.dialogs;
  const entries = await context.sshConfig.entries('job');
  // It must work when the login doesn't, so it takes the job from what is known already.
  const jobId = givenId ?? entries.findLast((entry) => entry.host === cluster.config.host)?.jobId;
  const serverFor = ({ alias, presetAlias }: JobEntry): { alias: string; server: EditorServer } => {
    const used =
      presetAlias && jobBehind(presetAlias, entries)?.alias === alias ? presetAlias : alias;
    return { alias: used, server: editorServer(host, used) };
  };
  const checks = [
    checkExtension(host.remoteSsh),
    ...(await withProgress('Diagnosing', (progress) =>
      diagnose(context, cluster, { jobId, serverFor }, progress),
    )),
  ];
  context.log.info(
    checks.map(({ name, verdict, detail }) => `${verdict}: ${name}. ${detail}`).join('\n'),
  );

  const failed = checks.filter(({ verdict }) => verdict === 'failed').map(({ name }) => name);
  const fix = await choose(
    `Diagnose Attach: ${failed[0] ? `failed at "${failed[0]}"` : 'nothing failed'}`,
    'Pick a fix to apply it, or a check to read the whole report.',
    Object.keys(VERDICTS).flatMap((verdict) =>
      checks
        .filter((check) => check.verdict === verdict)
        .flatMap((check) => choicesFor(host, check)),
    ),
  );
  if (!fix) views.showLog();
  else if ('action' in fix) {
    const job = cluster.jobs.reading.last?.value.find(
      ({ id, state }) => id === jobId && state === 'RUNNING',
    );
    await views.run(fix.action, job);
  } else {
    await applyChange(host, fix);
    notify(
      'Information',
      `Remote-SSH is set to ${describeChange(fix)}, from the next connection on.`,
    );
  }
}

function editorServer(host: AttachHost, alias: string): EditorServer {
  const { downloadHost } = host.remoteSsh.variant();
  return { folder: serverFolderOf(host, alias).replace(/^~(\/|$)/, ''), downloadHost };
}

function checkExtension(remoteSsh: RemoteSsh): Check {
  const name = 'Remote-SSH';
  try {
    remoteSsh.checkEnabled();
    return { name, verdict: 'passed', detail: remoteSsh.variant().id };
  } catch (error) {
    return { name, verdict: 'failed', detail: toHpcError(error).message };
  }
}

function choicesFor(
  host: AttachHost,
  { name, verdict, detail, fixes = [] }: Check,
): Choice<Fix | undefined>[] {
  const { heading: group, icon } = VERDICTS[verdict];
  const isOpen = (fix: Fix): boolean =>
    'action' in fix ||
    (host.remoteSsh.keyOf(fix.setting) !== undefined && remoteSetting(host, fix) !== fix.value);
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
      description: 'setting' in fix ? `sets Remote-SSH to ${describeChange(fix)}` : undefined,
      value: fix,
    })),
  ];
}
