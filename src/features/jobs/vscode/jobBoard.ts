import * as vscode from 'vscode';
import { coalesce, debounce, sleep } from '../../../base/async';
import { Emitter } from '../../../base/emitter';
import type { Cluster } from '../../../cluster/cluster';
import type { JobEntry } from '../../../remote/config/entry';
import { familyId, isInArray, type Family } from '../../../slurm/arrays';
import { isLive, type Job } from '../../../slurm/job';
import type { AgentContext } from '../../agents/context';
import type { Charge } from '../../agents/ledger';
import type { RunContext } from '../../runs/context';
import { warningAtEnd } from '../../runs/endNotices';
import { isNamedRun } from '../../runs/project/paths';
import type { Buttons } from '../../shared/dialogs';
import { joinDetails, type ViewContent } from '../../shared/row';
import { setContext } from '../../shared/vscode/contextKeys';
import { notify, runCommand } from '../../shared/vscode/messages';
import { plainText } from '../../shared/vscode/plainText';
import { describeCounts } from '../describe';
import type { ViewOptions } from '../arrangement';
import type { ClearedJobs } from '../cleared';
import type { Moves } from '../history/history';
import { isComplete, WorkflowEnds } from '../history/workflowEnds';
import { hasLog } from '../logs/jobLog';
import { jobsView } from './jobsView';
import { withHistory, withOldRowsInert } from './lastKnown';
import { isEndNews, isNews, kindOf, newsOf, newsOfEnd, oneForEachJob } from './news';
import { idleCommands, type Seen } from './palette';

const SETTING = 'hpc.jobs.notify';

/** The window that the user is looking at gets this long to claim the news first. */
const HEAD_START_MS = 1500;

/** What a window shows of the jobs: the view's content, the status bar and notifications. */
export class JobBoard implements vscode.Disposable {
  private readonly status = vscode.window.createStatusBarItem(
    'hpc.jobs',
    vscode.StatusBarAlignment.Left,
  );
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private readonly subscriptions: vscode.Disposable;
  private charges: readonly Charge[] = [];
  private areAgentsStopped = false;

  constructor(
    private readonly context: AgentContext,
    private readonly view: vscode.TreeView<unknown>,
    private readonly options: ViewOptions,
    private readonly cleared: ClearedJobs,
  ) {
    this.status.name = 'HPC Jobs';
    this.status.command = 'hpc.jobs.focus';
    const redrawStatus = debounce(() => this.drawStatus());
    const ends = new WorkflowEnds(context);
    this.subscriptions = vscode.Disposable.from(
      redrawStatus,
      this.status,
      options.onDidChange(() => this.redraw()),
      cleared.onDidChange(() => this.changes.fire()),
      context.agentLedger.watch(() => void context.quietly(this.readAgents())),
      view.onDidChangeVisibility(() => this.catchUp()),
      context.clusters.onDidChange(redrawStatus),
      context.history.onDidMove((moves) => {
        ends.note(moves);
        void context.quietly(announce(context, moves));
      }),
      context.history.onDidChange((cluster) => {
        void context.quietly(announceEnds(ends, cluster));
        this.changes.fire();
        this.catchUp();
      }),
    );
    void context.quietly(this.readAgents());
  }

  async content(aliases: readonly JobEntry[]): Promise<ViewContent> {
    const seen = this.context.clusters.all.map((cluster) => this.withFinished(cluster));
    setContext('hpc.idle', (await idleCommands(seen)).join(' '));
    const snapshots = seen.map(({ snapshot }) => snapshot);
    const content = await jobsView(snapshots, aliases, this.options.arrangement, this.charges);
    return withOldRowsInert(content, snapshots);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private redraw(): void {
    const { filter } = this.options.arrangement;
    this.view.description = plainText(
      joinDetails(filter && `filter: ${filter}`, this.areAgentsStopped && 'agents stopped'),
    );
    this.changes.fire();
  }

  private readonly readAgents = coalesce(async (): Promise<void> => {
    const { agentLedger } = this.context;
    this.charges = await agentLedger.all();
    this.areAgentsStopped = await agentLedger.isStopped();
    setContext('hpc.hasAgentJobs', this.charges.length > 0);
    setContext('hpc.areAgentsStopped', this.areAgentsStopped);
    this.redraw();
  });

  private withFinished(cluster: Cluster): Seen {
    const history = this.context.history.of(cluster);
    const snapshot = withHistory(cluster.shown, history);
    const { last } = snapshot.jobs;
    const uncleared = last && {
      ...last,
      value: this.cleared.shown(cluster.config.host, last.value),
    };
    return {
      snapshot: { ...snapshot, jobs: { ...snapshot.jobs, last: uncleared } },
      all: last?.value ?? history.jobs,
    };
  }

  /** Accounting is asked only for someone who is looking. */
  private catchUp(): void {
    if (!this.view.visible) return;
    const { clusters, history } = this.context;
    for (const cluster of clusters.all) void history.of(cluster).catchUp();
  }

  private drawStatus(): void {
    const queues = this.context.clusters.all.flatMap(({ config, jobs, connection }) => {
      const live = jobs.reading.last?.value.filter(isLive) ?? [];
      const isShown = live.length > 0 && connection.state.status !== 'disconnected';
      return isShown ? { name: config.name, live, isStale: jobs.reading.error !== undefined } : [];
    });
    if (queues.length === 0) {
      this.status.hide();
      return;
    }
    const icon = queues.some(({ isStale }) => isStale) ? 'warning' : 'server-process';
    const all = ([] as Job[]).concat(...queues.map(({ live }) => live));
    this.status.text = `$(${icon}) ${describeCounts(all, ', ')}`;
    const summary = queues
      .map(({ name, live, isStale }) =>
        plainText(joinDetails(`${name}: ${describeCounts(live, ', ')}`, isStale && 'stale')),
      )
      .join('\n');
    this.status.tooltip = summary;
    this.status.accessibilityInformation = { label: `Jobs on ${summary}` };
    this.status.show();
  }
}

async function announce(context: RunContext, moves: Moves): Promise<void> {
  const setting = vscode.workspace.getConfiguration().get(SETTING, 'all');
  const wanted = moves.families.filter((family) => isNews(family, setting));
  if (wanted.length === 0) return;
  if (!vscode.window.state.focused) await sleep(HEAD_START_MS);
  const families = oneForEachJob(await context.jobEvents.claim({ ...moves, families: wanted }));
  const [first] = families;
  if (!first) return;
  const cluster = moves.cluster.config.name;
  const ended = families.filter((family) => kindOf(family) !== 'started');
  let warning: string | undefined;
  // The news is claimed, and must be told even if the cluster no longer answers.
  await context.quietly(
    warningAtEnd(context, moves.cluster, ended).then((found) => (warning = found)),
  );
  notify(
    warning || families.some((family) => kindOf(family) === 'failed') ? 'Warning' : 'Information',
    [newsOf(cluster, families), warning ?? []].flat().join(' '),
    {
      ...(families.length > 1
        ? { 'Show Jobs': runCommand('hpc.jobs.focus') }
        : actionsFor(cluster, first)),
      'Mute…': runCommand('workbench.action.openSettings', SETTING),
    },
  );
}

async function announceEnds(ends: WorkflowEnds, cluster: Cluster): Promise<void> {
  if (!vscode.window.state.focused) await sleep(HEAD_START_MS);
  const setting = vscode.workspace.getConfiguration().get(SETTING, 'all');
  for (const end of await ends.claim(cluster, (one) => isEndNews(one, setting))) {
    notify(isComplete(end) ? 'Information' : 'Warning', newsOfEnd(cluster.config.name, end), {
      'Show Jobs': runCommand('hpc.jobs.focus'),
      'Mute…': runCommand('workbench.action.openSettings', SETTING),
    });
  }
}

function actionsFor(cluster: string, family: Family): Buttons {
  const [job] = family;
  const row = { cluster, job: { ...job, id: familyId(job.id) } };
  const kind = kindOf(family);
  const isArray = isInArray(job.id);
  const page: Buttons =
    job.command && isNamedRun(job) && kind !== 'failed'
      ? { 'Open Results': runCommand('hpc.menu.openResults', row) }
      : { [kind === 'failed' ? 'Show Why' : 'Open Job Page']: runCommand('hpc.openJobPage', row) };
  return {
    ...page,
    ...(!isArray && hasLog(job, 'stdout') && { 'Open Log': runCommand('hpc.menu.openLog', row) }),
    ...(isArray &&
      kind === 'failed' && { 'Rerun Failed Tasks': runCommand('hpc.rerunFailed', row) }),
  };
}
