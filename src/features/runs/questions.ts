// What a user is asked about a project's folder, and about a job's code, results and rerun.
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { counted, firstFew, oneLine } from '../../base/text';
import { formatBytes, totalSize } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { quoteForShell } from '../../remote/quote';
import { submittedId } from '../../slurm/job';
import { formatTime } from '../jobs/describe';
import type { Target } from '../jobs/targets';
import type { Context } from '../shared/context';
import { answered, type Dialogs } from '../shared/dialogs';
import { underHome } from '../shared/remoteFolder';
import { joinDetails } from '../shared/row';
import { askDespiteGap, unattended } from '../submit/questions';
import { requestText } from '../submit/requestText';
import type { JobCode } from './code';
import type { RunContext } from './context';
import { codeOfTarget, findSharing, sendChanges } from './operations';
import type { LocalFolder, Project } from './project/projects';
import type { Resubmission, ResubmitQuestions, WhichCode } from './resubmit';
import type { Result, Results } from './results';
import { groupResults } from './resultsPlan';
import { askWhatIsInput, sendQuestions, type ProjectViews, type Purpose } from './sendQuestions';

/** More would push a dialog's buttons off the screen. */
const MAX_NAMED = 8;
const MAX_SHOWN_PLANS = 6;
const MAX_SHOWN_LENGTH = 500;

const SAME_CODE = 'Same Code';
const TODAYS_CODE = "Today's Code";

/** Sends a project with no job. Before other work, it spares the user what it can. */
export async function sendWithUser(
  context: RunContext,
  dialogs: Dialogs,
  views: ProjectViews,
  { cluster, project, purpose }: { cluster: Cluster; project: Project; purpose: Purpose },
): Promise<string> {
  const { name } = cluster.config;
  const questions = sendQuestions(dialogs, views, cluster, purpose);
  const leavesTheirs = purpose !== 'send';
  const { folder, sentCount, notes } = await dialogs.withProgress(
    `Sending ${project.name} to ${name}`,
    (progress) => sendChanges(context, cluster, project, { ...progress, questions, leavesTheirs }),
  );
  if (purpose === 'send') {
    const summary = `Sent ${counted(sentCount, 'file')} to ${folder} on ${name}.`;
    dialogs.notify('Information', [summary, ...notes].join(' '));
  } else if (notes[0]) {
    dialogs.notify('Warning', [`Not all was sent to ${name}.`, ...notes].join(' '));
  }
  return folder;
}

export async function setProjectFolder(
  { projects }: Pick<RunContext, 'projects'>,
  { askText, notify }: Dialogs,
  cluster: Cluster,
  local: LocalFolder,
): Promise<void> {
  const account = await cluster.connect();
  const resolve = (path: string): string => posix.resolve('/', underHome(account, path));
  const typed = await askText(
    {
      title: 'Set Project Folder',
      prompt: `The folder on ${cluster.config.name} that this one is sent to. Leave it empty for the default.`,
      value: await projects.folderOf(cluster, account, local),
    },
    (text) => {
      if (/\p{Cc}|\$|^[^/~]|^~[^/]/u.test(text))
        return 'Type a path that starts with / or ~/, with no variables.';
      const isTooWide = text && ['/', account.home].includes(resolve(text));
      return isTooWide ? 'Give the project a folder of its own.' : undefined;
    },
  );
  await projects.map(cluster, local, typed ? resolve(typed) : undefined);
  const target = await projects.folderOf(cluster, account, local);
  notify('Information', `${local.name} goes to ${target} from now on. Nothing was moved.`);
}

/** All but what depends on how the host submits a file and shows an error. */
export function resubmitQuestions(
  dialogs: Dialogs,
  viewsOf: (cluster: Cluster, folderUri: string) => ProjectViews,
): Omit<ResubmitQuestions, 'aboutFile' | 'showFailure'> {
  const { withProgress, withStatusProgress, notify } = dialogs;
  return {
    withProgress,
    withStatusProgress,
    whichCode: (plans) => askWhichCode(dialogs, plans),
    // The script and its options are settled, so only its files can raise a question.
    aboutSameCode: ({ cluster, origin }) => ({
      ...unattended(cluster),
      goOnDespiteGap: askDespiteGap(dialogs, cluster),
      ...(origin && sendQuestions(dialogs, viewsOf(cluster, origin.folderUri), cluster)),
    }),
    announce(jobs) {
      const messages = jobs.map(({ id, jobId, notes, warnings }) =>
        [`Resubmitted ${id} as job ${jobId}.`, ...notes, warnings].join(' ').trim(),
      );
      notify('Information', messages.join(' '));
    },
  };
}

/** Only a job with a recorded version can be promised the same code. */
async function askWhichCode(
  { confirm }: Dialogs,
  plans: readonly Resubmission[],
): Promise<WhichCode> {
  const subject = plans.length === 1 ? `job ${plans[0]?.id ?? ''}` : counted(plans.length, 'job');
  const question =
    plans[0]?.tasks === 'all' ? `Resubmit ${subject}?` : `Rerun the failed tasks of ${subject}?`;
  const isRecorded = plans.every(({ origin }) => origin?.run);
  const note = isRecorded
    ? `"${SAME_CODE}" runs the project as it was at the first submit, uncommitted edits included. Either way, it starts from what the first run left, and may write over that.`
    : 'A job whose code was not recorded runs the files that are on the cluster now.';
  const today = plans.every(({ origin }) => origin) ? [TODAYS_CODE] : [];
  const detail = `${describePlans(plans)}\n\n${note}`;
  const choice = confirm(question, detail, isRecorded ? SAME_CODE : 'Submit', ...today);
  return (await answered(choice)) === TODAYS_CODE ? 'current' : 'same';
}

function describePlans(plans: readonly Resubmission[]): string {
  const lines = plans.slice(0, MAX_SHOWN_PLANS).map((plan) => {
    const { line, directives, differences, cautions } = plan;
    const { summary, others } = requestText(line.options, directives);
    const command = quoteForShell(line.command);
    const request = [
      plans[1] ? `${plan.id}: ${command}` : command,
      summary,
      others && `${summary ? 'Other options' : 'Options'}: ${others}`,
    ];
    const shown = request.filter(Boolean).map((text) => cut(oneLine(text)));
    return [...shown, ...differences.map(({ text }) => text), ...cautions].join('\n');
  });
  const rest = plans.slice(MAX_SHOWN_PLANS).map(({ id }) => id);
  return [...lines, ...(rest.length > 0 ? [`and ${rest.join(', ')}`] : [])].join('\n\n');
}

function cut(line: string): string {
  return line.length > MAX_SHOWN_LENGTH ? `${line.slice(0, MAX_SHOWN_LENGTH)}…` : line;
}

/** Among all jobs that have a record, on any cluster. Those of the same project come first. */
export async function pickOtherJob(
  context: Pick<RunContext, 'jobRecords' | 'projects'> & Pick<Context, 'clusters'>,
  { choose }: Dialogs,
  code: JobCode & { readonly id: string },
): Promise<JobCode & { readonly id: string }> {
  const { jobRecords, projects, clusters } = context;
  const choices = (await jobRecords.all()).reverse().flatMap((record) => {
    const { jobId, name, host, submittedAt, origin } = record;
    const run = origin?.run;
    if (!origin || !run || (jobId === submittedId(code.id) && run.placedAt === code.run.placedAt))
      return [];
    return {
      label: `${jobId} ${name}`,
      description: joinDetails(
        clusters.all.find(({ config }) => config.host === host)?.config.name ?? host,
        formatTime(submittedAt),
        run.version === code.run.version && 'same code',
      ),
      group: origin.folderUri === code.origin.folderUri ? 'This project' : 'Other projects',
      value: { id: jobId, origin, run },
    };
  });
  if (choices.length === 0) {
    throw new HpcError('bad-input', 'No other job has its code recorded.', {
      nextStep: 'Use "Compare Code with the Workspace".',
    });
  }
  choices.sort((a, b) => b.group.localeCompare(a.group));
  const question = `Which of ${counted(choices.length, 'job')}?`;
  const other = await choose('Compare with Another Job', question, choices);
  return { ...other, items: await projects.versions.load(other.run.version) };
}

/** Lets the user change their answers for a job's project. */
export async function chooseSharedInputs(
  context: RunContext,
  dialogs: Dialogs,
  target: Pick<Target, 'cluster' | 'id' | 'rows'>,
  resubmit: () => unknown,
): Promise<void> {
  const { id, run } = await codeOfTarget(context, target);
  const sharing = await findSharing(context, target.cluster, run);
  const { paths, shared, lacking } = sharing;
  if (paths.length === 0) {
    dialogs.notify('Information', `Job ${id} lacks nothing that other jobs wrote.`);
    return;
  }
  const chosen = await askWhatIsInput(dialogs, paths, shared);
  await sharing.answer(chosen);
  const added = chosen.filter((path) => lacking.includes(path));
  if (!added[0]) return;
  const message = `Jobs in their own folders see ${added.join(', ')} from now on.`;
  dialogs.notify('Information', message, { Resubmit: resubmit });
}

export async function confirmIfOverwritten(
  { confirm }: Dialogs,
  id: string,
  { overwritten, files }: Results,
): Promise<void> {
  if (overwritten.length === 0) return;
  const lines = overwritten.map(
    ({ name, jobId }) =>
      `${oneLine(name)}: ${jobId ? `by job ${jobId}` : 'not by a job that we know of'}`,
  );
  await answered(
    confirm(
      `${counted(overwritten.length, 'result')} of job ${id} ${overwritten[1] ? 'have' : 'has'} been written over.`,
      `${firstFew(lines, MAX_NAMED).join('\n')}\n\nTo keep each job's results apart, set Own Folder in Submit with Options.`,
      ...(files[0] ? ['Download the Rest'] : []),
    ),
  );
}

/** `into` is the name of the folder that they go to, if that is known. */
export async function pickResults(
  { chooseSome }: Dialogs,
  id: string,
  { files, concurrent, later, touched }: Results,
  into: string | undefined,
): Promise<Result[]> {
  const jobs = (ids: readonly string[]): string =>
    `${ids[1] ? 'Jobs' : 'Job'} ${firstFew(ids).join(', ')}`;
  const choices = groupResults(files).map(({ label, files: group }) => ({
    label,
    icon: label.endsWith('/') ? 'folder' : 'file',
    description: joinDetails(
      (label.endsWith('/') || group.length > 1) && counted(group.length, 'file'),
      formatBytes(totalSize(group)),
    ),
    group: group[0].isCode ? 'Your own files, which it changed' : undefined,
    isTicked: !group[0].isCode,
    value: group,
  }));
  const placeholder = touched[0]
    ? `Touched or edited since the job wrote it: ${firstFew(touched.map(oneLine)).join(', ')}`
    : concurrent[0]
      ? `${jobs(concurrent)} ran there at the same time, and may have written some.`
      : later[0]
        ? `${jobs(later)} ran there later, and may have changed some.`
        : `What to bring${into === undefined ? '' : ` into ${into}`}`;
  return (await chooseSome(`Download Results of Job ${id}`, placeholder, choices)).flat();
}

/** What is in the way may be newer code or another job's results, so by default it stays. */
export function askAboutFilesInTheWay(
  { confirm }: Dialogs,
  names: readonly string[],
  folder: string,
  apart: string,
): Promise<'Keep Both' | 'Skip These' | 'Replace'> {
  const question = `${folder} has ${counted(names.length, 'other file')} by the same ${names[1] ? 'names' : 'name'}.`;
  const detail = `${firstFew(names.map(oneLine), MAX_NAMED).join('\n')}\n\nKeep Both puts this job's results in ${apart}.`;
  return answered(confirm(question, detail, 'Keep Both', 'Skip These', 'Replace'));
}
