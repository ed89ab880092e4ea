import * as vscode from 'vscode';
import { oneLine } from '../../../../base/text';
import type { Cluster } from '../../../../cluster/cluster';
import { dialogs } from '../../../shared/vscode/dialogs';
import { showingErrors } from '../../../shared/vscode/messages';
import { pageAround } from '../../../shared/vscode/webview';
import { applyFix } from '../../diagnosis/applyFix';
import { JobWatch } from '../../diagnosis/jobWatch';
import { nameOf } from '../../workflows';
import { fixHost } from '../fixHost';
import type { JobServices } from '../services';
import { PageContent, type Action } from './content';

interface OpenPage {
  readonly panel: vscode.WebviewPanel;
  readonly watch: JobWatch;
}

/** The webviews that show a job each. */
export class JobPages implements vscode.Disposable {
  private readonly pages = new Map<string, OpenPage>();
  private readonly media: vscode.Uri;

  constructor(extensionUri: vscode.Uri) {
    this.media = vscode.Uri.joinPath(extensionUri, 'media');
  }

  async open(services: JobServices, cluster: Cluster, id: string): Promise<void> {
    const key = `${id} ${cluster.config.name}`;
    const watch = this.pages.has(key)
      ? undefined
      : await JobWatch.start(services.workbench, cluster, id);
    const open = this.pages.get(key);
    if (open) {
      watch?.dispose();
      open.watch.retry();
      open.panel.reveal();
    } else if (watch) {
      const panel = this.createPanel(services, watch);
      this.pages.set(key, { panel, watch });
      panel.onDidDispose(() => this.pages.delete(key));
    }
  }

  dispose(): void {
    for (const { panel } of [...this.pages.values()]) panel.dispose();
  }

  private createPanel(services: JobServices, watch: JobWatch): vscode.WebviewPanel {
    const title = oneLine(`${watch.id} ${nameOf(watch.report.job)}`).slice(0, 40);
    const panel = vscode.window.createWebviewPanel('hpc.job', title, vscode.ViewColumn.Active, {
      enableScripts: true,
      enableForms: false,
      localResourceRoots: [this.media],
    });
    let content = contentOf(watch);
    const draw = (): void => {
      if (!panel.visible) return;
      content = contentOf(watch);
      void panel.webview.postMessage(content.sections);
    };
    const subscriptions = vscode.Disposable.from(
      watch,
      watch.onDidChange(draw),
      watch.cluster.jobs.onDidChange(() => watch.cluster.jobs.reading.error && draw()),
      panel.webview.onDidReceiveMessage((message: unknown) => {
        const action = typeof message === 'string' ? content.actions.get(message) : undefined;
        // The page also speaks each time that it has loaded.
        if (action) void showingErrors(services, perform(services, action, watch));
        else draw();
      }),
    );
    panel.onDidDispose(() => void subscriptions.dispose());
    panel.webview.html = pageAround('', panel.webview, this.media, 'jobPage', ['elements']);
    return panel;
  }
}

async function perform(
  services: JobServices,
  action: Action,
  { cluster, report }: JobWatch,
): Promise<void> {
  if ('fix' in action) {
    const request = { cluster, job: report.job, fix: action.fix };
    return applyFix(services.workbench, request, fixHost(services, cluster), dialogs);
  }
  const row = { cluster: cluster.config.name, job: { ...report.job, id: action.jobId } };
  await vscode.commands.executeCommand(action.command, row);
}

function contentOf({ id, cluster, report, samples, problem, tasks }: JobWatch): PageContent {
  const stale = cluster.jobs.reading.error;
  const facts = {
    ...report,
    cluster: cluster.config.name,
    site: cluster.site,
    samples,
    problem: stale ? `This may be out of date. ${stale.summary}` : problem?.message,
    now: Date.now(),
  };
  return tasks ? PageContent.ofArray(id, tasks, facts) : PageContent.ofJob(facts);
}
