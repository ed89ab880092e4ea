import { posix } from 'node:path';
import * as vscode from 'vscode';
import { HpcError } from '../../../base/errors';
import { counted } from '../../../base/text';
import { formatDuration } from '../../../base/units';
import type { Cluster } from '../../../cluster/cluster';
import { cleanScript } from '../../../languages/sbatch/clean';
import { fillTemplate, TEMPLATES, type Template } from '../../../languages/sbatch/templates';
import { testOnly } from '../../../slurm/sbatch';
import edfSnippets from '../../../../snippets/edf.json';
import { runAddCluster } from '../../setup/vscode/addCluster';
import { choose } from '../../shared/vscode/ask';
import { notify } from '../../shared/vscode/messages';
import { clusterChoice } from '../../shared/pickers';
import { pickCluster } from '../../shared/vscode/pickers';
import { withStatusProgress } from '../../shared/vscode/progress';
import { checkTrusted } from '../../submit/vscode/workspaceFiles';
import type { Workbench } from '../../workbench';
import type { Diagnostics } from './diagnostics';
import { languageIn } from './documents';
import type { Target } from './target';

interface LanguageServices {
  readonly workbench: Workbench;
  readonly target: Target;
  readonly diagnostics: Diagnostics;
}

export async function chooseTargetCluster({ workbench, target }: LanguageServices): Promise<void> {
  const { all } = workbench.clusters;
  if (all.length === 0) return target.choose((await runAddCluster(workbench)).config.name);
  const cluster = await choose<Cluster | null>('Check Files Against a Cluster', 'Which cluster?', [
    ...all.map(clusterChoice),
    { label: 'No cluster', description: 'Check only what holds everywhere', value: null },
  ]);
  return target.choose(cluster?.config.name ?? null);
}

export async function newJobScript(services: LanguageServices): Promise<void> {
  const { workbench } = services;
  const cluster = workbench.clusters.all.length > 0 ? await pickCluster(workbench) : undefined;
  const choices = TEMPLATES.map((template) => ({
    label: template.name,
    detail: template.description,
    value: template,
  }));
  const title = cluster ? `New Job Script for ${cluster.config.name}` : 'New Job Script';
  const template = await choose(title, 'Which kind of job?', choices);
  await openTemplate(services, template, cluster);
}

export async function openTemplate(
  { workbench, target }: LanguageServices,
  template: Template,
  cluster: Cluster | undefined,
): Promise<void> {
  if (cluster) await target.choose(cluster.config.name);
  // A template is not worth a login: offline, it has what was last known.
  const facts =
    cluster && (await withStatusProgress('Reading the cluster', target.facts.get(cluster)));
  await openSnippet(
    'shellscript',
    fillTemplate(template, cluster?.site ?? workbench.sites.get(), facts),
  );
}

export async function newEdf(): Promise<void> {
  const choices = Object.entries(edfSnippets).map(([label, { description, body }]) => ({
    label,
    detail: description,
    value: body,
  }));
  const body = await choose('New EDF', 'Which template?', choices);
  await openSnippet('edf', `${body.join('\n')}\n`);
}

async function openSnippet(language: string, snippet: string): Promise<void> {
  const document = await vscode.workspace.openTextDocument({ language });
  const editor = await vscode.window.showTextDocument(document);
  await editor.edit((builder) => builder.setEndOfLine(vscode.EndOfLine.LF));
  await editor.insertSnippet(new vscode.SnippetString(snippet));
}

export async function checkOnCluster(services: LanguageServices, uri?: unknown): Promise<void> {
  const { workbench, target, diagnostics } = services;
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
  const cluster = target.cluster ?? (await pickCluster(workbench));
  await target.choose(cluster.config.name);
  const subject = `${posix.basename(document.uri.path)} on ${cluster.config.name}`;

  const check = async (): Promise<string> => {
    await target.facts.refresh(cluster);
    await diagnostics.review(document, 0);
    return language === 'sbatch' ? estimate(cluster, document) : 'its paths were looked up.';
  };
  const verdict = await withStatusProgress(`Checking ${subject}`, check());
  // sbatch --test-only passes some jobs that would never start, such as one over the time limit.
  const problems = diagnostics
    .findingsIn(document)
    .filter(({ severity }) => /error|warning/.test(severity));
  const found = problems.length > 0 ? counted(problems.length, 'problem') : 'No problems';
  const summary = `${subject}: ${verdict} ${found} found.`;
  if (problems.length === 0) notify('Information', summary);
  else notify('Warning', summary, { 'Show Problems': showProblems });
}

function showProblems(): unknown {
  return vscode.commands.executeCommand('workbench.actions.view.problems');
}

async function estimate(cluster: Cluster, document: vscode.TextDocument): Promise<string> {
  const { startsAt, details } = await cluster.run(
    testOnly(cleanScript(Buffer.from(document.getText()))),
  );
  if (startsAt === null) return `sbatch accepts it. ${details}`;
  const seconds = (startsAt - Date.now()) / 1000;
  return `sbatch would start it ${seconds < 60 ? 'now' : `in about ${formatDuration(seconds)}`}, ${details}.`;
}
