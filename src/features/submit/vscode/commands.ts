import { posix } from 'node:path';
import * as v from 'valibot';
import * as vscode from 'vscode';
import { nonEmptyText } from '../../../base/validation';
import { taking, words, type Command, type Commands } from '../../shared/vscode/command';
import { dialogs } from '../../shared/vscode/dialogs';
import { notify } from '../../shared/vscode/messages';
import { withStatusProgress } from '../../shared/vscode/progress';
import { submit, type SubmitResult } from '../submit';
import type { Settled } from '../submitter';
import { manageTokens } from '../tokenQuestions';
import { locatedOn } from './places';
import { sendProjectNow, setProjectFolder } from './sendProject';
import { submitFile } from './submitFile';
import { checkTrusted, openWorkspaceFile, toUri } from './workspaceFiles';

export function announceSettled({ cluster, script, outcome }: Settled): void {
  const subject = `The unconfirmed submission of ${posix.basename(script)} to ${cluster.config.name}`;
  if (outcome.kind === 'submitted') {
    const { jobId, warnings } = outcome;
    notify(
      warnings ? 'Warning' : 'Information',
      `${subject} went through as job ${jobId}. ${warnings}`.trim(),
    );
  } else if (outcome.kind === 'unknown') {
    notify(
      'Warning',
      `${subject} is not in the queue, but it may have run. Look for it with sacct.`,
    );
  } else {
    const advice = outcome.kind === 'rejected' ? outcome.error.message : 'Submit it again.';
    notify('Warning', `${subject} made no job. ${advice}`);
  }
}

/** What a command that was called with data shows, and returns. */
export async function announceUnattended(
  title: string,
  submitting: Promise<SubmitResult>,
): Promise<{ jobId: string; folder: string }> {
  const { jobId, folder, notes } = await withStatusProgress(title, submitting);
  if (notes[0]) notify('Information', [`Submitted job ${jobId}.`, ...notes].join(' '));
  return { jobId, folder };
}

const uri = v.custom<vscode.Uri>((value) => value instanceof vscode.Uri);

function submitting(asksForOptions: boolean): Command['interact'] {
  return (services, file?: vscode.Uri) => submitFile(services, file, asksForOptions);
}

export const submitCommands: Commands = {
  'hpc.submit': {
    interact: submitting(false),
    call: taking(
      {
        file: v.union([nonEmptyText, uri], 'must be a path or a URI'),
        sbatchArgs: v.optional(words),
        args: v.optional(words),
        cwd: v.optional(nonEmptyText),
        tokens: v.optional(words),
      },
      async ({ workbench }, { cluster, file, ...options }) => {
        checkTrusted();
        const target = workbench.clusters.get(cluster);
        const script = await locatedOn(workbench, target, await openWorkspaceFile(toUri(file)));
        return announceUnattended(
          `Submitting ${script.path} to ${cluster}`,
          submit(workbench, target, script, options),
        );
      },
    ),
  },
  'hpc.menu.submit': { interact: submitting(false) },
  'hpc.submitWithOptions': { interact: submitting(true) },
  'hpc.sendProject': { interact: sendProjectNow },
  'hpc.setProjectFolder': { interact: setProjectFolder },
  'hpc.manageTokens': { interact: ({ workbench }) => manageTokens(workbench, dialogs) },
};
