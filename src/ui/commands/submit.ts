import { posix } from 'node:path';
import * as v from 'valibot';
import * as vscode from 'vscode';
import { nonEmptyText } from '../../base/validation';
import { submit } from '../../workflows/submit';
import type { Settled } from '../../workflows/submitter';
import { answered, notify } from '../messages';
import { withStatusProgress } from '../progress';
import { checkTrusted, openWorkspaceFile, toUri } from '../workspaceFiles';
import { taking, words, type Commands, type Services } from './command';
import { pickCluster } from './pickers';

/** A second click on a slow cluster means impatience, not a second job. */
const underWay = new Set<string>();

async function pickScript(): Promise<vscode.Uri> {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.lineAt(0).text.startsWith('#!')) return document.uri;
  const dialog = vscode.window.showOpenDialog({ title: 'Submit to Cluster', openLabel: 'Submit' });
  return answered(dialog.then((uris) => uris?.[0]));
}

async function submitScript({ workbench }: Services, uri?: vscode.Uri): Promise<unknown> {
  checkTrusted();
  const file = await openWorkspaceFile(uri ?? (await pickScript()));
  const cluster = await pickCluster(workbench);
  const { name } = cluster.config;
  const click = JSON.stringify([name, file.folder.uri, file.path]);
  if (underWay.has(click)) {
    notify('Information', `${file.path} is still on its way to ${name}.`);
    return undefined;
  }
  underWay.add(click);
  const { jobId, warnings } = await withStatusProgress(
    `Submitting ${file.path} to ${name}`,
    submit(workbench, cluster, file, {}).finally(() => underWay.delete(click)),
  );
  notify(
    warnings ? 'Warning' : 'Information',
    `Submitted ${file.path} to ${name} as job ${jobId}. ${warnings}`.trim(),
    { 'Open Log': () => openLog(name, jobId) },
  );
  return { jobId };
}

function openLog(cluster: string, id: string): unknown {
  return vscode.commands.executeCommand('hpc.menu.openLog', { cluster, job: { id } });
}

export function announceSettled({ cluster, script, outcome }: Settled): void {
  const subject = `The unconfirmed submission of ${posix.basename(script)} to ${cluster.config.name}`;
  if (outcome.kind === 'submitted') {
    notify('Information', `${subject} went through as job ${outcome.jobId}.`);
  } else if (outcome.kind === 'unknown') {
    notify(
      'Warning',
      `${subject} is not in the queue, but it may have run. Look for it with sacct.`,
    );
  } else notify('Warning', `${subject} made no job. Submit it again.`);
}

const uri = v.custom<vscode.Uri>((value) => value instanceof vscode.Uri);

export const submitCommands: Commands = {
  'hpc.submit': {
    interact: submitScript,
    call: taking(
      {
        file: v.union([nonEmptyText, uri], 'must be a path or a URI'),
        sbatchArgs: v.optional(words),
        args: v.optional(words),
        cwd: v.optional(nonEmptyText),
      },
      async ({ workbench }, { cluster, file, ...options }) => {
        checkTrusted();
        const target = workbench.clusters.get(cluster);
        const script = await openWorkspaceFile(toUri(file));
        const { jobId } = await submit(workbench, target, script, options);
        return { jobId };
      },
    ),
  },
  'hpc.menu.submit': { interact: submitScript },
};
