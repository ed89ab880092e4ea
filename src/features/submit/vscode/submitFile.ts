import { posix } from 'node:path';
import * as vscode from 'vscode';
import { cancelled, HpcError } from '../../../base/errors';
import { counted, firstFew } from '../../../base/text';
import type { Cluster } from '../../../cluster/cluster';
import { LANGUAGES, lint } from '../../../languages';
import { cleanScript } from '../../../languages/sbatch/clean';
import { directiveWords, optionValue } from '../../../languages/sbatch/directives';
import { languageIn } from '../../editing/vscode/documents';
import { isShellScript } from '../../runs/project/content';
import { askForFile, choose } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { answered, confirm, notify, runCommand } from '../../shared/vscode/messages';
import { listAccounts } from '../../shared/pickers';
import { pickCluster } from '../../shared/vscode/pickers';
import { withProgress } from '../../shared/vscode/progress';
import { NO_CHOICES, optionsFrom, RememberedChoices } from '../choices';
import { submit, type SubmitOptions } from '../submit';
import { readScript, uriOf } from '../workspaceFile';
import { presetOf, withPreset, type Draft } from './draft';
import { editChoices } from './optionsMenu';
import { locatedOn, placeOnCluster } from './places';
import { dialogs } from './questions';
import { checkTrusted, openWorkspaceFile } from './workspaceFiles';

/** Sites word it in many ways. */
const ABOUT_ACCOUNTS = /\baccounts?\b/i;

const MAX_SHOWN_ERRORS = 5;

/** Where and how an earlier job ran, for submitting its file once more. */
export interface Again {
  readonly cluster: Cluster;
  readonly options: SubmitOptions;
}

/** A second click on a slow cluster means impatience, not a second job. */
const underWay = new Set<string>();

async function pickScript(): Promise<vscode.Uri> {
  const document = vscode.window.activeTextEditor?.document;
  const isScript =
    document &&
    (document.lineAt(0).text.startsWith('#!') ||
      ['shellscript', 'python'].includes(document.languageId) ||
      languageIn(document)?.id === 'sbatch');
  if (isScript) return document.uri;
  return askForFile({ title: 'Submit to Cluster', openLabel: 'Submit' });
}

async function checkScript({ cluster, file, content }: Draft, uri: vscode.Uri): Promise<void> {
  const text = content.toString();
  const errors = lint(LANGUAGES.sbatch, { text, encoding: 'utf-8' }, { site: cluster.site })
    .filter(({ severity }) => severity === 'error')
    .map(({ span, message }) => ({ line: text.slice(0, span.start).split('\n').length, message }));
  if (!errors[0]) return;
  const detail = errors.map(({ line, message }) => `Line ${line}: ${message}`);
  const question = `${posix.basename(file.path)} has ${counted(errors.length, 'error')}.`;
  const choice = await answered(
    confirm(question, firstFew(detail, MAX_SHOWN_ERRORS).join('\n\n'), 'Show', 'Submit Anyway'),
  );
  if (choice === 'Submit Anyway') return;
  const line = errors[0].line - 1;
  await vscode.window.showTextDocument(uri, { selection: new vscode.Range(line, 0, line, 0) });
  throw cancelled();
}

/** A plain submit takes from the last choices only what no script can say for itself. */
async function submitDraft(
  draft: Draft,
  uri: vscode.Uri,
  asksForOptions: boolean,
  again?: Again,
): Promise<string> {
  const { services, cluster, file, isBatchScript } = draft;
  const { name } = cluster.config;
  if (isBatchScript) await checkScript(draft, uri);
  const memory = new RememberedChoices(services.memory, name, uriOf(file));
  // A job's record has its environment, whatever has become of the preset since.
  const isRecorded = again !== undefined && 'environment' in again.options;
  const last = isRecorded ? memory.get() : await withPreset(draft, memory.get());
  const choices = asksForOptions
    ? await editChoices(draft, last)
    : { ...NO_CHOICES, preset: last.preset, tokens: last.tokens, isFrozen: last.isFrozen };
  await memory.set(asksForOptions ? choices : last);

  const preset = presetOf(draft, choices);
  const isRunAsItIs = isBatchScript || (!preset && isShellScript(draft.content));
  const options = {
    ...optionsFrom(choices, preset),
    environment: isRunAsItIs ? undefined : (preset?.environment ?? {}),
    ...again?.options,
    questions: dialogs(cluster, vscode.Uri.parse(file.folder.uri)),
  };
  const { jobId, warnings, notes } = await askingForAccount(
    draft,
    options.sbatchArgs,
    (sbatchArgs) =>
      withProgress(`Submitting ${file.path} to ${name}`, (progress) =>
        submit(services.workbench, cluster, file, { ...options, sbatchArgs, ...progress }),
      ),
  );
  const summary = `Submitted ${file.path} to ${name} as job ${jobId}.`;
  notify(warnings ? 'Warning' : 'Information', [summary, ...notes, warnings].join(' ').trim(), {
    'Open Log': runCommand('hpc.menu.openLog', { cluster: name, job: { id: jobId } }),
  });
  return jobId;
}

export async function submitFile(
  services: Services,
  given: vscode.Uri | undefined,
  asksForOptions: boolean,
  again?: Again,
): Promise<{ jobId: string } | undefined> {
  const { workbench } = services;
  checkTrusted();
  const script = given ?? (await pickScript());
  // A script from a template has no file yet.
  const uri = script.scheme === 'untitled' ? await answered(vscode.workspace.save(script)) : script;
  const opened = await openWorkspaceFile(uri);
  // An editor that runs on one cluster may still submit its files to another.
  const place = uri.scheme === 'file' ? undefined : await placeOnCluster(workbench, uri);
  const cluster = again?.cluster ?? place?.cluster ?? (await pickCluster(workbench));
  const file = await locatedOn(workbench, cluster, opened);
  const content = cleanScript(await readScript(file));
  const isBatchScript = LANGUAGES.sbatch.recognises(file.path, content.toString());

  const click = JSON.stringify([cluster.config.name, uriOf(file)]);
  if (underWay.has(click)) {
    notify('Information', `${file.path} is still on its way to ${cluster.config.name}.`);
    return undefined;
  }
  underWay.add(click);
  try {
    const draft = { services, cluster, file, content, isBatchScript };
    return { jobId: await submitDraft(draft, uri, asksForOptions, again) };
  } finally {
    underWay.delete(click);
  }
}

/**
 * Submits, and asks for an account if Slurm refuses a job that names none. Asking first would
 * bother those whose default account, or SBATCH_ACCOUNT, is the right one.
 */
async function askingForAccount<T>(
  { cluster, content }: Draft,
  sbatchArgs: readonly string[],
  submit: (sbatchArgs: readonly string[]) => Promise<T>,
): Promise<T> {
  try {
    return await submit(sbatchArgs);
  } catch (error) {
    const words = [...directiveWords(content.toString()), ...sbatchArgs];
    if (!isAboutAccounts(error) || optionValue(words, 'account') !== undefined) throw error;
    const account = await askForAccount(cluster);
    if (account === undefined) throw error;
    return submit([...sbatchArgs, `--account=${account}`]);
  }
}

function isAboutAccounts(error: unknown): boolean {
  return (
    error instanceof HpcError &&
    error.kind === 'submit-rejected' &&
    ABOUT_ACCOUNTS.test(error.stderr ?? '')
  );
}

async function askForAccount(cluster: Cluster): Promise<string | undefined> {
  const accounts = await listAccounts(cluster);
  if (accounts.length === 0) return undefined;
  return choose(
    'Which account pays?',
    'Slurm wants one. An #SBATCH --account line spares this question.',
    accounts.map((account) => ({ label: account, value: account })),
  );
}
