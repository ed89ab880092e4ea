// What sending a project asks a user. project/questions.ts has the answers for when nobody is there.
import { posix } from 'node:path';
import { cancelled } from '../../base/errors';
import { counted, firstFew, oneLine } from '../../base/text';
import { formatBytes, totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { submittedId } from '../../slurm/job';
import { stateInWords } from '../../slurm/reasons';
import { nameOf } from '../jobs/workflows';
import { answered, type Dialogs } from '../shared/dialogs';
import { confirmRoom } from '../storage/questions';
import { isProgram } from './project/content';
import {
  describeBulk,
  smallestFirst,
  type Fate,
  type Offer,
  type Questions,
} from './project/questions';
import type { Withheld } from './project/reader';

const ONLY_CODE: [string, Fate] = ['Delete Only the Code', 'delete-code'];

/** More would push the dialog's buttons off the screen. */
const MAX_LINES = 8;
const SMALL_UPLOAD_BYTES = 20 * 1024 * 1024;

function lines(items: readonly string[]): string {
  return firstFew(items, MAX_LINES).map(oneLine).join('\n');
}

function describeOffer({ path, isFolder, bytes, files, isCut }: Offer): string {
  const count = isFolder ? ` in ${counted(files, 'file')}` : '';
  return `${path}${isFolder ? '/' : ''} (${isCut ? 'over ' : ''}${formatBytes(bytes)}${count})`;
}

function describeWithheld({ path, reason, target }: Withheld): string {
  if (reason === 'secret') return `${path}: looks like secrets`;
  return `${path}: a link ${target === undefined ? 'that may leave the project' : `to ${target}`}`;
}

/** `ticked` are those that are inputs so far. */
export function askWhatIsInput(
  { chooseAny }: Dialogs,
  paths: readonly string[],
  ticked: readonly string[] = [],
): Promise<string[]> {
  return chooseAny(
    "Data, or Other Jobs' Results?",
    'Select only the data. A job in its own folder sees what is selected.',
    paths.map((path) => ({ label: path, isTicked: ticked.includes(path), value: path })),
  );
}

/**
 * Why a project is sent: for its own sake, to work in it, or to build from it. What is built from
 * the project's folder has to find it there later, so no other will do.
 */
export type Purpose = 'send' | 'work' | 'build';

/** What a host opens when the user wants a closer look. The send is then called off. */
export interface ProjectViews {
  openExcludeList(): PromiseLike<unknown>;
  /** `path` is from the project's top, and `remotePath` is its twin on the cluster. */
  compare(path: string, remotePath: string): PromiseLike<unknown>;
}

export function sendQuestions(
  dialogs: Dialogs,
  views: ProjectViews,
  cluster: Cluster,
  purpose: Purpose = 'work',
): Questions {
  const { name } = cluster.config;

  /** A modal question whose buttons stand for values. The first is the default. */
  function ask<T>(question: string, paragraphs: string[], buttons: [string, T][]): Promise<T> {
    const labels = buttons.map(([label]) => label);
    const choice = dialogs.confirm(question, paragraphs.join('\n\n'), ...labels);
    return answered(choice.then((label) => new Map(buttons).get(label ?? '')));
  }

  return {
    ignoredButNamed: (offers) =>
      ask(
        `Upload ${counted(offers.length, offers.some(({ isFolder }) => isFolder) ? 'ignored item' : 'ignored file')} that the script names?`,
        [lines(offers.map(describeOffer)), 'What you upload once is kept up to date from then on.'],
        [
          ['Upload', 'send'],
          ['Not Now', 'leave'],
          ['Never', 'decline'],
        ],
      ),

    withheld: (entries) =>
      ask(
        `Send ${counted(entries.length, 'item')} that may be private to ${name}?`,
        [
          lines(entries.map(describeWithheld)),
          'Secrets arrive readable by you alone. What you send once is kept up to date from then on.',
        ],
        [
          ["Don't Send", 'decline'],
          ['Not Now', 'leave'],
          ['Send', 'send'],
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
      await views.openExcludeList();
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
        await views.compare(path, posix.join(target, path));
      }
      throw cancelled();
    },

    deletedHere: (paths) =>
      ask<Fate>(
        `Delete ${counted(paths.length, 'file')} on ${name} too?`,
        [
          lines(paths.map((path) => (isProgram(path) ? `${path} (code)` : path))),
          'Deleted or renamed here, and unchanged there since the upload. Jobs see a file that you keep.',
        ],
        // Enter must leave no old module for jobs to import, and delete no data.
        paths.every(isProgram)
          ? [
              ['Delete', 'delete'],
              ['Keep There', 'keep'],
            ]
          : [
              ...(paths.some(isProgram) ? [ONLY_CODE] : []),
              ['Keep There', 'keep'],
              [paths[1] ? 'Delete All' : 'Delete', 'delete'],
            ],
      ),

    usedByJobs: (paths, jobs) =>
      ask<'own-folder' | 'leave'>(
        `Your changes would reach ${jobs[1] ? `${jobs.length} jobs` : 'a job'} on ${name}.`,
        [
          lines(
            jobs.map(
              (job) =>
                `Job ${submittedId(job.id)}: ${nameOf(job).slice(0, 80)} (${stateInWords(job.state)})`,
            ),
          ),
          `Your changes:\n${lines(paths)}`,
          purpose !== 'build'
            ? "A new folder gets your changes and the project's data, but no job's results."
            : 'To build with them, wait until no job needs the folder.',
        ],
        purpose !== 'build'
          ? [
              ['Use a New Folder', 'own-folder'],
              ['Leave My Changes Out', 'leave'],
            ]
          : [['Leave My Changes Out', 'leave']],
      ),

    shareResults: (paths, likely) => askWhatIsInput(dialogs, paths, likely),

    followJob: (jobs, paths) =>
      ask(
        `Start with the results of ${jobs}?`,
        [
          "These are in own folders, and the project's folder has older ones or none:",
          lines(paths),
          'The job gets copies. Of several files with one name, it gets the newest. Your answer holds for this script.',
        ],
        [
          ['Use These Results', true],
          ["Use the Project's", false],
        ],
      ),

    goOnDespite: (warnings) =>
      ask('The job may not run as you expect.', [...warnings], [['Submit Anyway', true]]).then(
        () => undefined,
      ),

    checkRoom: (path, need) => confirmRoom(dialogs, cluster, path, need),
  };
}
