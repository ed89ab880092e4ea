import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { counted, fingerprint } from '../../base/text';
import { formatMemory } from '../../base/units';
import type { Cluster } from '../../cluster/cluster';
import { directiveWords, optionValue } from '../../languages/sbatch/directives';
import { formatIndexes, isInArray, rowsNamed, taskIndexes } from '../../slurm/arrays';
import { leaderId } from '../../slurm/components';
import { GONE, hasFailed, type Job } from '../../slurm/job';
import { showJob } from '../../slurm/jobTexts';
import { createFolders } from '../../storage/files/change';
import { findWithLogs } from '../logs/locate';
import { pathWithin } from '../project/paths';
import { jobFolders, logFolders } from '../submit/jobFolders';
import { storeScript } from '../submit/storeScript';
import type { SubmitOptions } from '../submit/submit';
import type { Prepared, Submitted } from '../submit/submitter';
import type { Workbench } from '../workbench';
import { commandLineOf, keptScript, readRemoteScript, recordOf, unlessRefused } from './origins';
import { optionsLike, withoutOptions, type CommandLine } from './submitLine';

/** These were about the moment of the first submission. */
const SPENT_OPTIONS = ['begin', 'deadline', 'dependency', 'hold', 'quiet', 'wait'];

/** A submission that the user can look at before it is sent. */
export interface Plan extends Prepared {
  readonly cluster: Cluster;
  /** Of the job that is to run again. */
  readonly id: string;
  readonly content: string;
  /** Set where the file is gone, so that Slurm's copy has to be written first. */
  readonly isRestored: boolean;
  /** How the new job may differ from the old. */
  readonly cautions: readonly string[];
}

/** `id` names a job, a whole array or one task. */
export async function planResubmit(
  workbench: Workbench,
  cluster: Cluster,
  id: string,
  tasks: 'all' | 'failed',
): Promise<Plan> {
  await cluster.connect();
  const job = await findWithLogs(workbench, cluster, leaderId(id));
  if (tasks === 'failed' && !isInArray(job.id)) {
    throw new HpcError('bad-input', `Job ${id} is not an array.`, { nextStep: 'Resubmit it.' });
  }
  const record = await recordOf(workbench, cluster, job);
  const exact = await commandLineOf(workbench, cluster, job);
  const details = exact ? undefined : await cluster.run(showJob(job.id));
  const line = exact ?? lineLike(job, details ?? '');
  const file = await readRemoteScript(cluster, line.script);
  const content = file ?? (await keptScript(cluster, job));
  if (content === undefined) {
    throw new HpcError('bad-input', `The script of job ${id} is gone, and Slurm has no copy.`, {
      nextStep: 'Submit the script itself.',
    });
  }

  const isRestored = file === undefined;
  const isWhole = tasks === 'all' && !isInArray(id) && exact !== undefined;
  const indexes = isInArray(job.id) && !isWhole && (await indexesOf(workbench, cluster, id, tasks));
  const array = optionValue([...directiveWords(content), ...line.sbatchArgs], 'array');
  const sized = /SLURM_ARRAY_TASK_(COUNT|MIN|MAX|STEP)/.exec(content)?.[0];
  const changes = {
    ...(indexes && { array: indexes + (/%\d+$/.exec(array ?? '')?.[0] ?? '') }),
    ...(!record?.submission && { chdir: job.workDir }),
    ...((isRestored || !exact) && { 'job-name': job.name }),
  };
  return {
    cluster,
    id,
    content,
    isRestored,
    cautions: [
      isRestored && "This uses Slurm's copy of the script.",
      !exact && details === undefined && optionsAreLost(job),
      (tasks === 'failed' || isInArray(id)) &&
        sized &&
        `The script uses ${sized}, which will now describe only these tasks. If it divides the work by that, the results will be wrong.`,
    ].filter((caution) => typeof caution === 'string'),
    script: line.script ?? 'script',
    cwd: record?.submission?.cwd ?? job.workDir,
    sbatchArgs: [
      ...withoutOptions(line.sbatchArgs, [...SPENT_OPTIONS, ...Object.keys(changes)]),
      ...Object.entries(changes).map(([name, value]) => `--${name}=${value}`),
    ],
    args: line.args,
    origin: record?.origin,
  };
}

export function resubmit(workbench: Workbench, plan: Plan): Promise<Submitted> {
  const { cluster, content, cwd, sbatchArgs, args } = plan;
  return workbench.submitter.submit(cluster, {
    key: fingerprint('again', content, cwd, sbatchArgs, args),
    async prepare({ user }) {
      const script = plan.isRestored
        ? await storeScript(cluster, posix.basename(plan.script), Buffer.from(content))
        : plan.script;
      const origin = await originNow(workbench, plan);
      const folders = logFolders(content, plan, user);
      // They may exist on the nodes alone.
      if (folders.length > 0) await workbench.quietly(cluster.run(createFolders(folders)));
      return { script, cwd, sbatchArgs, args, origin, jobFolders: jobFolders(content, plan, user) };
    },
  });
}

/** For submitting the user's own file as it is now. `except` names options that it now sets. */
export function optionsOf(
  { sbatchArgs, args, cwd, origin }: Plan,
  except: readonly string[] = [],
): Pick<SubmitOptions, 'sbatchArgs' | 'args' | 'cwd'> {
  // The job may have run in a frozen copy, which the new one must not.
  const way = origin && pathWithin(origin.folder, cwd);
  return {
    sbatchArgs: withoutOptions(sbatchArgs, except),
    args,
    cwd: way === '' ? '.' : (way ?? cwd),
  };
}

function lineLike(job: Job, details: string): CommandLine {
  const [script = '', ...args] = job.command.split(' ');
  const sbatchArgs = optionsLike(job, details);
  return { sbatchArgs, script: posix.isAbsolute(script) ? script : undefined, args };
}

function optionsAreLost({ cpus, gpus, megabytes = 0 }: Job): string {
  const had = `${counted(cpus, 'CPU')}, ${counted(gpus, 'GPU')} and ${formatMemory(megabytes)}`;
  return `Slurm has forgotten its options. It had ${had}, and now gets what its script asks for.`;
}

/** A project's folder has moved on with each later submission, and a frozen copy has not. */
async function originNow(
  { jobRecords }: Workbench,
  { cluster, origin }: Plan,
): Promise<Plan['origin']> {
  const records = await jobRecords.of(cluster);
  const latest = records.findLast((record) => record.origin?.folder === origin?.folder)?.origin;
  return origin && { ...origin, commit: latest?.commit, isDirty: latest?.isDirty };
}

async function indexesOf(
  { history }: Workbench,
  cluster: Cluster,
  id: string,
  tasks: 'all' | 'failed',
): Promise<string> {
  // Tasks may have ended before we first looked.
  if (!isInArray(id)) await unlessRefused(history.of(cluster).read({ id }));
  const rows = rowsNamed(history.of(cluster).jobs, id);
  const wanted = tasks === 'failed' ? rows.filter(hasFailed) : rows;
  if (wanted.length > 0) return formatIndexes(wanted.flatMap((row) => taskIndexes(row.id)));
  const isUnknown = rows.some(({ state }) => state === GONE);
  throw new HpcError('bad-input', `No task of job ${id} is known to have failed.`, {
    nextStep: `${isUnknown ? 'Some ended unseen. ' : ''}To run tasks again, select them and choose Resubmit.`,
  });
}
