import { posix } from 'node:path';
import * as vscode from 'vscode';
import { cancelled } from '../../base/errors';
import { counted, firstFew, oneLine } from '../../base/text';
import { formatBytes, totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { submittedId } from '../../slurm/job';
import { stateInWords } from '../../slurm/reasons';
import { describeBulk, smallestFirst, type Questions } from '../../workflows/project/questions';
import { remoteUri } from '../files/uris';
import { answered, confirm } from '../messages';
import { confirmRoom } from '../storage/room';

/** More would push the dialog's buttons off the screen. */
const MAX_LINES = 8;
const SMALL_UPLOAD_BYTES = 20 * 1024 * 1024;

function lines(items: readonly string[]): string {
  return firstFew(items, MAX_LINES).map(oneLine).join('\n');
}

function describeFreezing(getsPastCopy: boolean): string {
  return getsPastCopy
    ? "The script names the project's folder by its full path. What it reads that way lacks your changes, even with a frozen copy. Use relative paths."
    : 'With a frozen copy of the project, the new job gets your changes and no earlier one does.';
}

/** A modal question whose buttons stand for values. The first is the default. */
async function ask<T>(question: string, paragraphs: string[], buttons: [string, T][]): Promise<T> {
  const labels = buttons.map(([label]) => label);
  const choice = confirm(question, paragraphs.join('\n\n'), ...labels);
  return answered(choice.then((label) => new Map(buttons).get(label ?? '')));
}

/** Asks in dialogs. Only a submit, which has a job to give it to, can offer a frozen copy. */
export function dialogs(cluster: Cluster, folder: vscode.Uri, isSubmit: boolean): Questions {
  const { name } = cluster.config;
  return {
    ignoredButNamed: (files) =>
      ask(
        `Upload ${counted(files.length, 'ignored file')} that the script names?`,
        [
          lines(files.map(({ path, size }) => `${path} (${formatBytes(size)})`)),
          'An ignored file that you upload once is kept up to date from then on.',
        ],
        [
          ['Upload', 'send'],
          ['Not Now', 'leave'],
          ['Never', 'decline'],
        ],
      ),

    async largeUpload(files, target) {
      const answer = await ask(
        `Upload ${formatBytes(totalSize(files))} in ${counted(files.length, 'file')} to ${name}?`,
        [lines(describeBulk(files)), `They go to ${target}.`],
        [
          ['Upload All', files],
          ['Skip Large Files', smallestFirst(files, SMALL_UPLOAD_BYTES)],
          ['Edit Exclude List', null],
        ],
      );
      if (answer) return answer;
      await vscode.commands.executeCommand(
        'workbench.action.openWorkspaceSettings',
        'hpc.submit.exclude',
      );
      throw cancelled();
    },

    async changedOnCluster(conflicts, target) {
      const answer = await ask<'keep' | 'overwrite' | null>(
        `Overwrite ${counted(conflicts.length, 'file')} on ${name}?`,
        [
          lines(
            conflicts.map(
              ({ path, wasSent }) =>
                `${path}: ${wasSent ? 'changed there since it was sent' : 'differs, with no record of being sent'}`,
            ),
          ),
          `The project's folder there is ${target}.`,
        ],
        [
          ['Compare', null],
          ['Overwrite', 'overwrite'],
          ["Keep the Cluster's", 'keep'],
        ],
      );
      if (answer) return answer;
      for (const { path } of conflicts.slice(0, MAX_LINES)) {
        const sides = [
          remoteUri(name, posix.join(target, path)),
          vscode.Uri.joinPath(folder, path),
        ];
        const title = `${posix.basename(path)} (${name} ↔ here)`;
        await vscode.commands.executeCommand('vscode.diff', ...sides, title, { preview: false });
      }
      throw cancelled();
    },

    deletedHere: (paths) =>
      ask(
        `Delete ${counted(paths.length, 'file')} on ${name} too?`,
        [lines(paths), 'Deleted or renamed here, and unchanged there since the upload.'],
        [
          ['Keep There', 'keep'],
          ['Delete', 'delete'],
        ],
      ),

    usedByJobs: (paths, jobs, getsPastCopy) =>
      ask<'freeze' | 'leave' | 'change'>(
        `This would change the code of ${counted(jobs.length, 'job')} on ${name}.`,
        [
          lines(
            jobs.map(
              (job) =>
                `Job ${submittedId(job.id)}: ${job.name.slice(0, 80)} (${stateInWords(job.state)})`,
            ),
          ),
          `Would change:\n${lines(paths)}`,
          isSubmit
            ? describeFreezing(getsPastCopy)
            : 'A job reads its files when it runs, and not when it is submitted.',
        ],
        [
          isSubmit ? ['Use a Frozen Copy', 'freeze'] : ['Send the Rest', 'leave'],
          ['Change Anyway', 'change'],
        ],
      ),

    checkRoom: (path, need) => confirmRoom(cluster, path, need),
  };
}
