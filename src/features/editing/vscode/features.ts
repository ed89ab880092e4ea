import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import type { Template } from '../../../languages/sbatch/templates';
import type { Estimate } from '../../../slurm/sbatch';
import type { SetupContext } from '../../setup/operations';
import { runAddCluster } from '../../setup/vscode/addCluster';
import { dialogs } from '../../shared/vscode/dialogs';
import { openDocumentAt } from '../../shared/vscode/documents';
import { runCommand } from '../../shared/vscode/messages';
import { pickCluster } from '../../shared/vscode/pickers';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';
import { KnownFacts } from '../knownFacts';
import { estimateStart, newEdf, newJobScript } from '../operations';
import { describeCheck, pickJobTemplate, pickStarter, pickTarget } from '../questions';
import { Target } from '../target';
import { registerCodeActions } from './codeActions';
import { Diagnostics } from './diagnostics';
import { languageIn } from './documents';
import { registerProviders } from './providers';

/** The languages in the editor, and their commands. */
export class Features implements vscode.Disposable {
  private readonly facts: KnownFacts;
  private readonly target: Target;
  private readonly diagnostics: Diagnostics;
  private readonly parts: vscode.Disposable;

  constructor(
    private readonly context: SetupContext,
    memory: vscode.Memento,
  ) {
    this.facts = new KnownFacts(context.storageFolder, context.log);
    this.target = new Target(
      context.clusters,
      this.facts,
      memory,
      () => vscode.workspace.isTrusted,
    );
    this.diagnostics = new Diagnostics(this.target);
    this.parts = vscode.Disposable.from(
      this.target,
      this.diagnostics,
      registerProviders(this.target, context.sites),
      registerCodeActions(this.diagnostics),
    );
  }

  async chooseTargetCluster(): Promise<void> {
    const { all } = this.context.clusters;
    const cluster = await (all[0] ? pickTarget(dialogs, all) : runAddCluster(this.context));
    await this.target.choose(cluster);
  }

  async newJobScript(): Promise<void> {
    const cluster = this.context.clusters.all[0] && (await pickCluster(this.context));
    await this.openTemplate(await pickJobTemplate(dialogs, cluster), cluster);
  }

  async openTemplate(template: Template, cluster: Cluster | undefined): Promise<void> {
    if (cluster) await this.target.choose(cluster);
    const filling = newJobScript(
      { sites: this.context.sites, facts: this.facts },
      template,
      cluster,
    );
    const snippet = cluster ? dialogs.withStatusProgress('Reading the cluster', filling) : filling;
    await openSnippet('shellscript', await snippet);
  }

  async newEdf(uri?: unknown): Promise<void> {
    const filling = newEdf(await pickStarter(dialogs, 'edf'), this.target.cluster);
    await openSnippet('edf', await dialogs.withStatusProgress('Reading the cluster', filling), uri);
  }

  async newDefinitionFile(uri?: unknown): Promise<void> {
    await openSnippet('apptainer', (await pickStarter(dialogs, 'apptainer')).text, uri);
  }

  async checkOnCluster(uri?: unknown): Promise<void> {
    const document =
      uri instanceof vscode.Uri
        ? await vscode.workspace.openTextDocument(uri)
        : vscode.window.activeTextEditor?.document;
    const language = document && languageIn(document)?.id;
    if (!document || (language !== 'sbatch' && language !== 'edf')) {
      throw new HpcError('bad-input', 'There is nothing here to check on a cluster.', {
        nextStep: 'Open a script with #SBATCH lines, or an EDF.',
      });
    }
    checkTrusted();
    const cluster = this.target.cluster ?? (await pickCluster(this.context));
    await this.target.choose(cluster);
    const subject = `${posix.basename(document.uri.path)} on ${cluster.config.name}`;

    const check = async (): Promise<Estimate | undefined> => {
      await this.facts.refresh(cluster);
      await this.diagnostics.review(document, 0);
      if (language !== 'sbatch') return undefined;
      const text = document.getText();
      this.diagnostics.noteRefusal(document, undefined);
      return estimateStart(cluster, text).catch((error: unknown) => {
        if (error instanceof HpcError && error.kind === 'submit-rejected')
          this.diagnostics.noteRefusal(document, { cluster, text, said: error.stderr ?? '' });
        throw error;
      });
    };
    const estimate = await dialogs.withStatusProgress(`Checking ${subject}`, check());
    const findings = this.diagnostics.findingsIn(document);
    const { message, hasProblems } = describeCheck(subject, estimate, findings);
    const buttons = { 'Show Problems': runCommand('workbench.actions.view.problems') };
    if (hasProblems) dialogs.notify('Warning', message, buttons);
    else dialogs.notify('Information', message);
  }

  dispose(): void {
    this.parts.dispose();
  }
}

/** In the document at `uri` if that is open and blank, and else in a new one. */
async function openSnippet(language: string, snippet: string, uri?: unknown): Promise<void> {
  const given = uri instanceof vscode.Uri ? openDocumentAt(uri) : undefined;
  const isBlank = given?.getText().trim() === '';
  const document = isBlank ? given : await vscode.workspace.openTextDocument({ language });
  const editor = await vscode.window.showTextDocument(document);
  await editor.edit((builder) => builder.setEndOfLine(vscode.EndOfLine.LF));
  await editor.insertSnippet(new vscode.SnippetString(snippet));
}
