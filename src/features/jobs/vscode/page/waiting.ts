import * as vscode from 'vscode';
import type { Disposable } from '../../../../base/emitter';
import { toHpcError } from '../../../../base/errors';
import { JobWatch } from '../../diagnosis/jobWatch';
import { afterNextLogin, isConnected } from '../restored';
import type { JobServices } from '../services';
import { button, buttons, element, note } from './elements';

/** A job's page after a reload, until its job has been read. */
export class WaitingPage implements Disposable {
  private problem: string | undefined;
  private login: Disposable | undefined;
  private isReading = false;
  private isOver = false;
  private readonly listener: Disposable;

  constructor(
    private readonly services: JobServices,
    private readonly webview: vscode.Webview,
    private readonly address: { readonly cluster: string; readonly id: string },
    private readonly onRead: (watch: JobWatch) => void,
  ) {
    this.listener = webview.onDidReceiveMessage((message: unknown) => {
      if (message === 'connect')
        void vscode.commands.executeCommand('hpc.connect', { cluster: address.cluster });
      else if (message === 'retry') this.retry();
      else this.draw();
    });
    this.retry();
  }

  readonly retry = (): void => {
    if (!this.isReading) void this.read();
  };

  dispose(): void {
    this.isOver = true;
    this.listener.dispose();
    this.login?.dispose();
  }

  private async read(): Promise<void> {
    const { workbench } = this.services;
    const { clusters } = workbench;
    const { cluster: name, id } = this.address;
    this.isReading = true;
    this.login?.dispose();
    this.problem = this.login = undefined;
    try {
      const cluster = clusters.get(name);
      // What is remembered of a job would pass for its present state.
      await cluster.connection.resume();
      await cluster.jobs.refresh();
      const watch = await JobWatch.start(workbench, cluster, id);
      if (this.isOver) {
        watch.dispose();
        return;
      }
      this.dispose();
      this.onRead(watch);
    } catch (error) {
      if (this.isOver) return;
      this.problem = toHpcError(error).message;
      if (clusters.find(name) && !isConnected(clusters, name))
        this.login = afterNextLogin(clusters, name, this.retry);
      this.draw();
    } finally {
      this.isReading = false;
    }
  }

  private draw(): void {
    const { cluster, id } = this.address;
    const next = this.login
      ? button(`Connect to ${cluster}`, 'connect', true)
      : button('Try Again', 'retry', true);
    const rest = this.problem ? [note(this.problem), buttons(next)] : note('Reading the job…');
    void this.webview.postMessage([element('header', {}, element('h1', {}, `Job ${id}`), rest)]);
  }
}
