import * as v from 'valibot';
import * as vscode from 'vscode';
import type { Disposable } from '../../../../base/emitter';
import { oneLine } from '../../../../base/text';
import type { Cluster } from '../../../../cluster/cluster';
import { dialogs } from '../../../shared/vscode/dialogs';
import { html } from '../../../shared/vscode/html';
import { showingErrors } from '../../../shared/vscode/messages';
import { pageAround } from '../../../shared/vscode/webview';
import { applyFix } from '../../diagnosis/applyFix';
import { JobWatch } from '../../diagnosis/jobWatch';
import { nameOf } from '../../workflows';
import { JOB_PAGE } from '../entry';
import { fixHost } from '../fixHost';
import type { JobServices } from '../services';
import { PageContent, type Action } from './content';
import { WaitingPage } from './waiting';

/** What a page keeps for a reload. */
const addressSchema = v.object({ cluster: v.string(), id: v.string() });
type Address = v.InferOutput<typeof addressSchema>;

interface OpenPage {
  readonly panel: vscode.WebviewPanel;
  readonly retry: () => void;
  /** Ends its work, and leaves its tab. */
  readonly work: Disposable;
}

/** The webviews that show a job each. */
export class JobPages implements vscode.Disposable {
  private readonly pages = new Map<string, OpenPage>();
  private readonly media: vscode.Uri;

  constructor(extensionUri: vscode.Uri) {
    this.media = vscode.Uri.joinPath(extensionUri, 'media');
  }

  async open(services: JobServices, cluster: Cluster, id: string): Promise<void> {
    const address = { cluster: cluster.config.name, id };
    const watch = this.pages.has(keyOf(address))
      ? undefined
      : await JobWatch.start(services.workbench, cluster, id);
    const open = this.pages.get(keyOf(address));
    if (open) {
      watch?.dispose();
      open.retry();
      open.panel.reveal();
    } else if (watch) {
      const panel = this.createPanel(watch);
      this.prepare(panel, address);
      this.show(services, panel, address, watch);
    }
  }

  /** For a page that the editor brings back. It says why it is empty until it can be filled with no prompt. */
  restore(services: JobServices, panel: vscode.WebviewPanel, state: unknown): void {
    const isKnown = v.is(addressSchema, state);
    // The editor asks only when the tab is first shown, and the job may have another by then.
    const twin = isKnown ? this.pages.get(keyOf(state)) : undefined;
    if (!isKnown || twin) {
      twin?.panel.reveal();
      panel.dispose();
      return;
    }
    const waiting = new WaitingPage(services, panel.webview, state, (watch) =>
      this.show(services, panel, state, watch),
    );
    this.pages.set(keyOf(state), { panel, retry: waiting.retry, work: waiting });
    this.prepare(panel, state);
  }

  /** The tabs stay, or a reload would have none to bring back. */
  dispose(): void {
    for (const { work } of this.pages.values()) work.dispose();
  }

  private createPanel(watch: JobWatch): vscode.WebviewPanel {
    const title = oneLine(`${watch.id} ${nameOf(watch.report.job)}`).slice(0, 40);
    return vscode.window.createWebviewPanel(JOB_PAGE, title, vscode.ViewColumn.Active);
  }

  private prepare(panel: vscode.WebviewPanel, address: Address): void {
    const { webview } = panel;
    panel.onDidDispose(() => {
      this.pages.get(keyOf(address))?.work.dispose();
      this.pages.delete(keyOf(address));
    });
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.media] };
    const { markup } = html`<template data-address="${JSON.stringify(address)}"></template>`;
    webview.html = pageAround(markup, webview, this.media, 'jobPage', ['elements']);
  }

  private show(
    services: JobServices,
    panel: vscode.WebviewPanel,
    address: Address,
    watch: JobWatch,
  ): void {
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
    this.pages.set(keyOf(address), { panel, retry: () => watch.retry(), work: subscriptions });
    draw();
  }
}

function keyOf({ cluster, id }: Address): string {
  return `${id} ${cluster}`;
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
