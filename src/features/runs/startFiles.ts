// What a job runs before its first command, and the lists that this reads.
import { posix } from 'node:path';
import { forEffect, script, type RemoteCommand } from '../../remote/command';
import { joinScripts } from '../../remote/joinScripts';
import { quoteForShell } from '../../remote/quote';
import { toRecords } from '../../remote/rawText';
import { plainId } from '../../slurm/clusterIds';
import { submittedId } from '../../slurm/job';
import type { NamedRun } from '../jobs/records';
import copies from './copies.sh';
import { chainsOf, type Dependency } from './dependencies';
import { asList } from './fill';
import first from './first.sh';
import apptainer from './job/apptainer.sh';
import deletes from './job/deletes.sh';
import guard from './job/guard.sh';
import inherit from './job/inherit.sh';
import jobTimes from './job/jobTimes.sh';
import mounts from './job/mounts.sh';
import { namedRunFiles } from './job/namedRun/files';
import newInputs from './job/newInputs.sh';
import point from './job/point.sh';
import prepare from './job/prepare.sh';
import real from './job/real.sh';
import redirect from './job/redirect.py';
import rivals from './job/rivals.sh';
import spare from './job/spare.sh';
import startScript from './job/start.sh';
import srun from './job/srun.sh';
import tools from './job/tools.sh';
import watch from './job/watch.sh';
import writer from './job/writer.sh';
import { jobScriptPath, OURS, OWN_FOLDERS, pointsFolder } from './project/paths';
import { SLOW_TIMEOUT_MS } from './project/remote';
import type { ProjectFolder } from './projectFolder';
import { stopAsPurged } from './stopCommand';

const PREPARE_SCRIPT = joinScripts(prepare, {
  'copies.sh': copies,
  'deletes.sh': deletes,
  'first.sh': first,
  'guard.sh': guard,
  'inherit.sh': inherit,
  'jobTimes.sh': jobTimes,
  'mounts.sh': mounts,
  'newInputs.sh': newInputs,
  'point.sh': point,
  'rivals.sh': rivals,
  'spare.sh': spare,
  'watch.sh': watch,
  'writer.sh': writer,
});

const STAND_INS = Object.entries({ apptainer, srun, tools }).map(
  ([name, text]) => [`${name}.sh`, joinScripts(text, { 'real.sh': real })] as const,
);

export interface Start {
  readonly folder: string;
  /** The submitted file. A shell has none. */
  readonly script?: { readonly path: string };
  /** How the job's scripts write the project's folder. */
  readonly spellings: readonly string[];
  /** Each with the paths at which its folder has other code than this one. */
  readonly dependencies: readonly (Dependency & { readonly otherCode?: readonly string[] })[];
  readonly isTaskByTask: boolean;
  readonly takesNewest?: boolean;
  /** The inputs that are folders. A search for results need not enter them. */
  readonly linkedFolders?: readonly string[];
  /** Where the earlier stages of its chain leave their results. It stops if one is gone. */
  readonly neededFolders?: readonly string[];
  /** What hpc.toml calls shared. */
  readonly shared: readonly string[];
  readonly namedRun?: NamedRun;
}

/**
 * A spare folder is pruned once its job has ended, and a job that this one submits may start later.
 * So own.sh lists those that it has pruned, which tells them from those that a purge has taken.
 */
export function startCommand(folder: string, { isSpare }: { isSpare: boolean }): string {
  const file = quoteForShell([posix.join(folder, OURS, 'start.sh')]);
  const stop = stopAsPurged('files that this job needs');
  if (!isSpare) return `[ -e ${file} ] || ${stop}; . ${file} || exit`;
  const { dir, base } = posix.parse(folder);
  const isPruned = `${quoteForShell(['grep', '-qsFx', base, `${dir}/.pruned-`])}"$(id -u)"`;
  return `[ -e ${file} ] || ${isPruned} || ${stop}; [ ! -e ${file} ] || . ${file} || exit`;
}

/** A job's script as the user wrote it. */
export function withoutStartCommand(script: string): string {
  return script.replace(/hpc_script=\$0; .*?\/start\.sh'? \|\| exit; /, '');
}

/** Tells the jobs that wait in own folders that from now on another may write in the project's. */
export function noteSubmit(projectFolder: string): RemoteCommand<void> {
  const source = '[[ ! -d $1 ]] || date +%s >>"$1/.submits"';
  return forEffect(script('note-submit', source, [posix.join(projectFolder, OWN_FOLDERS)]), {
    summary: `Can't write in ${projectFolder} on the cluster.`,
    nextStep: 'Check that it is yours, and that your quota has room.',
  });
}

/** For an own folder in which no batch script starts. */
export function takeResults(
  { path, realPath }: ProjectFolder,
  folder: string,
): RemoteCommand<void> {
  const own = posix.join(realPath, posix.relative(path, folder));
  const source = 'hpc_only_results=yes bash --norc -p "$1" "$2" "$3"';
  const command = script('take-results', source, [
    posix.join(own, OURS, 'prepare.sh'),
    realPath,
    own,
  ]);
  return forEffect(
    { ...command, timeoutMs: SLOW_TIMEOUT_MS },
    {
      summary: `Can't copy the results of earlier jobs into ${folder}.`,
      nextStep: 'Check that your quota has room, or keep large results in a shared folder.',
    },
  );
}

/** By their name in our part of the job's folder. */
export async function startFiles(
  project: ProjectFolder,
  {
    folder,
    script: file,
    spellings,
    dependencies,
    isTaskByTask,
    takesNewest,
    linkedFolders = [],
    neededFolders = [],
    shared,
    namedRun,
  }: Start,
): Promise<Map<string, Buffer | string>> {
  const { path, realPath, jobsIn } = project;
  const own = posix.join(realPath, posix.relative(path, folder));
  const earlierJobs = await jobsIn.users(await project.jobs());
  const points = namedRun?.sweep ? pointsFolder(namedRun.name) : '';
  const places = Object.entries({ project: realPath, own, points }).map(
    ([name, place]) => `hpc_${name}=${quoteForShell([place])}`,
  );
  const files = new Map<string, Buffer | string>([
    ...(namedRun ? namedRunFiles(namedRun) : []),
    ['start.sh', `${places.join(' ')}\n${startScript}`],
    ['always-linked', asList(shared)],
    ['prepare.sh', PREPARE_SCRIPT],
    ...STAND_INS,
    ['redirect.py', redirect],
    ['spellings', toRecords([path, realPath, ...spellings])],
    ['script', asList(file ? [jobScriptPath(folder, file.path)] : [])],
    ['earlier-jobs', earlierJobs.map(({ id }) => `${plainId(submittedId(id))}\n`).join('')],
    ['linked-folders', asList(linkedFolders)],
    ['shared', asList((await project.activity.read()).shared)],
    [
      'dependencies',
      toRecords(
        dependencies.map(
          (one) => `${one.jobId} ${inSeconds(one.since)} ${inSeconds(one.until)} ${one.folder}/`,
        ),
      ),
    ],
  ]);
  if (neededFolders[0]) files.set('needed', toRecords(neededFolders));
  dependencies.forEach(({ otherCode }, index) => {
    if (otherCode) files.set(`code-of-${index}`, asList(otherCode));
  });
  if (dependencies[1] && !takesNewest) {
    const lines = [...chainsOf(dependencies, jobsIn)].map(
      ([id, ends]) => `${id} ${ends.join(' ')}\n`,
    );
    files.set('chains', lines.join(''));
  }
  return isTaskByTask ? files.set('for-each-task', '') : files;
}

function inSeconds(time = Date.UTC(2200, 0)): string {
  return (time / 1000).toFixed(3);
}
