// All that can be done with a job. The commands, the rows' tags, the palette's list of jobs and the
// page's buttons come from this table, and manifest.test.ts holds package.json to it.
// Code that needs the editor is loaded on use, so that the table can be read without one.
import { groupBy } from '../../../base/lists';
import { familiesOf, isInArray } from '../../../slurm/arrays';
import { hasFailed, isLive, isOver, isPending, isRunning, type Job } from '../../../slurm/job';
import { isHold, reasonsIn } from '../../../slurm/reasons';
import { isAttachJob } from '../../attach/ourJobs';
import { isNamedRun } from '../../runs/project/paths';
import type { Dialogs } from '../../shared/dialogs';
import { canChange } from '../control';
import { hasLog, type Stream } from '../logs/jobLog';
import { cancel, hold, openEach, release, requeue, setTimeLimit, signal } from '../questions';
import {
  pickStream,
  pickTask,
  type Condition,
  type Subject,
  type TargetRequest,
  type Targets,
} from '../targets';
import { workflowOf } from '../workflows';
import type { JobServices } from './services';

type Run = (services: JobServices, jobs: Targets, dialogs: Dialogs) => Promise<void>;

export interface JobAction {
  readonly command: `hpc.${string}`;
  readonly title: string;
  /** For a command that also takes data, which a menu's row would be mistaken for: its public twin. */
  readonly palette?: Pick<JobAction, 'command' | 'title' | 'run'>;
  /** Left out of the palette, where Act on a Job offers it as a choice. */
  readonly isJoined?: true;
  /** All jobs by default. A `when` below narrows it for that place. */
  readonly appliesTo?: Condition;
  /** The clicked row by default. The palette asks for one job, unless it takes several. */
  readonly takes?: 'selection' | 'several';
  /** The title of the palette's list of jobs, if it is not the command's. */
  readonly picker?: string;
  readonly menu?: {
    readonly group: string;
    readonly when?: Condition;
    readonly orAnySelection?: true;
  };
  /** A button on the row. Of those with the same position, the first that applies gets it. */
  readonly button?: { readonly icon: string; readonly position: number };
  readonly page?: {
    readonly part: 'header' | 'code' | 'inputs';
    readonly label?: string;
    readonly when?: Condition;
  };
  /** Absent for another feature's command, which gets the row and asks its own questions. */
  readonly run?: Run;
}

const some =
  (fits: (job: Job) => boolean): Condition =>
  ({ rows }) =>
    rows.some(fits);
const single =
  (fits: (job: Job) => boolean): Condition =>
  ({ rows, isArray }) =>
    !isArray && rows.some(fits);
const isAttached: Condition = ({ hasAlias = false }) => hasAlias;
const hasScript = some(({ logPattern }) => logPattern !== null);
const isUsersBatch = some((job) => job.logPattern !== null && !isAttachJob(job));
export const isOfWorkflow = some((job) => workflowOf(job)?.tool !== undefined);
/** The script of a workflow's job is the tool's own wrapper, and we have no code of it. */
const hasOwnCode: Condition = (subject) => isUsersBatch(subject) && !isOfWorkflow(subject);

function openLog(stream?: Stream): Run {
  return ({ logs }, jobs, dialogs) =>
    openEach(jobs, dialogs, async (job) =>
      logs.open(
        job.cluster,
        await pickTask(job, dialogs),
        stream ?? (await pickStream(job, dialogs)),
      ),
    );
}

export const JOB_ACTIONS: readonly JobAction[] = [
  {
    command: 'hpc.menu.attach',
    title: 'Attach to Compute Node',
    appliesTo: single((job) => isRunning(job) || (!isOver(job) && isAttachJob(job))),
    menu: { group: '1_open@1' },
    button: { icon: 'remote', position: 1 },
  },
  {
    command: 'hpc.menu.openLog',
    title: 'Open Log',
    palette: { command: 'hpc.openLog', title: 'Open Job Log', run: openLog() },
    appliesTo: some((job) => hasLog(job, 'stdout')),
    takes: 'selection',
    menu: { group: '1_open@2' },
    button: { icon: 'output', position: 2 },
    page: { part: 'header', when: ({ isArray }) => !isArray },
    run: openLog('stdout'),
  },
  {
    command: 'hpc.openErrorLog',
    title: 'Open Error Log',
    isJoined: true,
    appliesTo: some((job) => hasLog(job, 'stderr')),
    takes: 'selection',
    picker: 'Open Job Log',
    menu: { group: '1_open@3', when: some((job) => Boolean(job.errorPattern ?? job.isLogAssumed)) },
    page: { part: 'header', when: single(({ errorPattern }) => errorPattern !== undefined) },
    run: openLog('stderr'),
  },
  {
    command: 'hpc.openJobPage',
    title: 'Open Job Page',
    takes: 'selection',
    menu: { group: '1_open@4' },
    button: { icon: 'graph-line', position: 1 },
    run: ({ openJobPage }, jobs, dialogs) =>
      openEach(jobs, dialogs, ({ cluster, id }) => openJobPage(cluster, id)),
  },
  {
    command: 'hpc.menu.openResults',
    title: 'Open Results',
    appliesTo: some(isNamedRun),
    menu: { group: '1_open@0' },
    page: { part: 'header' },
  },
  {
    command: 'hpc.rerunFailed',
    title: 'Rerun Failed Tasks',
    isJoined: true,
    appliesTo: ({ rows, isArray }) => isArray && rows.some(hasFailed),
    takes: 'several',
    menu: { group: '4_again@2' },
    page: { part: 'header' },
    run: async (services, jobs) =>
      (await import('../../runs/vscode/resubmit')).runAgain(services, jobs, 'failed'),
  },
  {
    command: 'hpc.showJobScript',
    title: 'Show Job Script',
    isJoined: true,
    appliesTo: hasScript,
    takes: 'selection',
    menu: { group: '3_show@1', when: isUsersBatch },
    page: { part: 'header', label: 'Show Script' },
    run: ({ jobDocuments }, jobs, dialogs) =>
      openEach(jobs, dialogs, (job) => jobDocuments.open(job, 'script')),
  },
  {
    command: 'hpc.downloadResults',
    title: 'Download Results…',
    menu: { group: '1_open@5', when: isUsersBatch },
    page: {
      part: 'header',
      label: 'Download Results',
      when: some((job) => job.logPattern !== null && !isPending(job)),
    },
    run: async (services, [job]) =>
      (await import('../../runs/vscode/results')).downloadResults(services, job),
  },
  {
    command: 'hpc.showJobDetails',
    title: 'Show Job Details',
    isJoined: true,
    takes: 'selection',
    menu: { group: '3_show@2' },
    page: { part: 'header', label: 'Show Details' },
    run: ({ jobDocuments }, jobs, dialogs) =>
      openEach(jobs, dialogs, (job) => jobDocuments.open(job, 'details')),
  },
  {
    command: 'hpc.copyJobId',
    title: 'Copy Job ID',
    isJoined: true,
    takes: 'several',
    menu: { group: '3_show@3' },
    run: async (_, jobs) =>
      (await import('vscode')).env.clipboard.writeText(jobs.map(({ id }) => id).join(' ')),
  },
  {
    command: 'hpc.compareCode',
    title: 'Compare Code with the Workspace',
    isJoined: true,
    menu: { group: '3_with_code@1', when: hasOwnCode },
    page: { part: 'code' },
    run: async ({ workbench }, [job]) =>
      (await import('../../runs/vscode/compare')).compareWithWorkspace(workbench, job),
  },
  {
    command: 'hpc.compareJobs',
    title: 'Compare with Another Job…',
    isJoined: true,
    takes: 'selection',
    menu: { group: '3_with_code@2', when: hasOwnCode },
    page: { part: 'code', label: 'Compare with Another Job' },
    run: async ({ workbench }, [job, other]) =>
      (await import('../../runs/vscode/compare')).compareWithJob(workbench, job, other),
  },
  {
    command: 'hpc.restoreCode',
    title: 'Restore Code to a Folder…',
    isJoined: true,
    menu: { group: '3_with_code@3', when: hasOwnCode },
    page: { part: 'code', label: 'Restore Code' },
    run: async (services, [job]) =>
      (await import('../../runs/vscode/restore')).restoreCode(services, job),
  },
  {
    command: 'hpc.chooseSharedInputs',
    title: 'Choose Shared Inputs…',
    isJoined: true,
    page: { part: 'inputs', label: 'Share…' },
    run: async ({ workbench }, [job]) =>
      (await import('../../runs/vscode/results')).shareResults(workbench, job),
  },
  {
    command: 'hpc.menu.resubmit',
    title: 'Resubmit Job',
    palette: { command: 'hpc.resubmit', title: 'Resubmit Job' },
    appliesTo: hasScript,
    takes: 'several',
    picker: 'Resubmit Jobs',
    menu: { group: '4_again@1', when: isUsersBatch },
    page: { part: 'header', label: 'Resubmit', when: ({ rows }) => !rows.some(isLive) },
    run: async (services, jobs) =>
      (await import('../../runs/vscode/resubmit')).runAgain(services, jobs, 'all'),
  },
  {
    command: 'hpc.debugJob',
    title: 'Debug Job on Cluster',
    appliesTo: some((job) => hasFailed(job) && job.logPattern !== null && !isAttachJob(job)),
    menu: { group: '4_again@5', when: hasOwnCode },
    page: { part: 'header', label: 'Debug on Cluster' },
    run: async ({ workbench }, [job]) =>
      (await import('../../debug/vscode/commands')).debugJob(workbench, job),
  },
  {
    command: 'hpc.saveAsRun',
    title: 'Save as a Run…',
    isJoined: true,
    appliesTo: isUsersBatch,
    menu: { group: '4_again@4', when: hasOwnCode },
    page: { part: 'code', label: 'Save as a Run' },
    run: async ({ workbench }, [job]) =>
      (await import('../../experiments/vscode/saveRun')).saveJobAsRun(workbench, job),
  },
  {
    command: 'hpc.requeue',
    title: 'Requeue Job',
    isJoined: true,
    appliesTo: some(canChange('requeue')),
    takes: 'several',
    picker: 'Requeue Jobs',
    menu: { group: '4_again@3', when: hasScript, orAnySelection: true },
    run: ({ workbench }, jobs, dialogs) => requeue(workbench, jobs, dialogs),
  },
  {
    command: 'hpc.hold',
    title: 'Hold Job',
    appliesTo: some(canChange('hold')),
    takes: 'several',
    picker: 'Hold Jobs',
    menu: {
      group: '5_change@1',
      when: some((job) => isPending(job) && !reasonsIn(job.reason).every(isHold)),
      orAnySelection: true,
    },
    run: ({ workbench }, jobs, dialogs) => hold(workbench, jobs, dialogs),
  },
  {
    command: 'hpc.release',
    title: 'Release Job',
    appliesTo: some(canChange('release')),
    takes: 'several',
    picker: 'Release Jobs',
    menu: {
      group: '5_change@2',
      when: some((job) => isLive(job) && reasonsIn(job.reason).some(isHold)),
      orAnySelection: true,
    },
    run: ({ workbench }, jobs, dialogs) => release(workbench, jobs, dialogs),
  },
  {
    command: 'hpc.signal',
    title: 'Signal Job…',
    isJoined: true,
    appliesTo: some(canChange('signal')),
    takes: 'several',
    picker: 'Signal Jobs',
    menu: { group: '5_change@3', orAnySelection: true },
    run: ({ workbench }, jobs, dialogs) => signal(workbench, jobs, dialogs),
  },
  {
    command: 'hpc.setTimeLimit',
    title: 'Change Time Limit…',
    isJoined: true,
    appliesTo: some(canChange('time')),
    takes: 'several',
    menu: { group: '5_change@4', when: some((job) => !isOver(job)), orAnySelection: true },
    run: ({ workbench }, jobs, dialogs) => setTimeLimit(workbench, jobs, dialogs),
  },
  {
    command: 'hpc.menu.cancel',
    title: 'Cancel Job',
    palette: { command: 'hpc.cancel', title: 'Cancel Jobs' },
    appliesTo: some((job) => !isOver(job)),
    takes: 'several',
    menu: { group: '9_cancel@3', orAnySelection: true },
    button: { icon: 'stop-circle', position: 3 },
    page: { part: 'header' },
    run: ({ workbench }, jobs, dialogs) => cancel(workbench, jobs, dialogs),
  },
  {
    command: 'hpc.menu.clearJob',
    title: 'Clear from List',
    appliesTo: ({ rows, isArray }) =>
      rows.every((job) => !isLive(job) && (isArray || !isInArray(job.id))),
    takes: 'several',
    menu: { group: '9_cancel@4', orAnySelection: true },
    async run({ clearedJobs }, jobs) {
      for (const [host, own] of groupBy(jobs, ({ cluster }) => cluster.config.host)) {
        const whole = own.filter(({ id }) => !isInArray(id)).flatMap(({ rows }) => rows);
        await clearedJobs.clear(host, familiesOf(whole).values());
      }
    },
  },
  {
    command: 'hpc.openShellInJob',
    title: 'Open Shell in Job',
    appliesTo: single(isRunning),
    menu: { group: '1_open@8' },
  },
  {
    command: 'hpc.excludeNode',
    title: 'Exclude This Node',
    appliesTo: single(({ nodes }) => nodes.length > 0),
    menu: { group: '5_node@1' },
  },
  {
    command: 'hpc.openJupyter',
    title: 'Open Jupyter on a Node',
    appliesTo: single(isRunning),
    menu: { group: '2_apps@1' },
  },
  {
    command: 'hpc.openTensorBoard',
    title: 'Open TensorBoard',
    appliesTo: some((job) => !isPending(job)),
    menu: { group: '2_apps@2' },
  },
  {
    command: 'hpc.startApp',
    title: 'Start App…',
    appliesTo: single(isRunning),
    menu: { group: '2_apps@3' },
  },
  {
    command: 'hpc.forwardPort',
    title: 'Forward Port…',
    appliesTo: single(isRunning),
    menu: { group: '2_attach@1' },
  },
  {
    command: 'hpc.diagnoseAttach',
    title: 'Diagnose Attach',
    appliesTo: isAttached,
    menu: { group: '2_attach@2' },
  },
  {
    command: 'hpc.menu.toggleAgent',
    title: 'Toggle Agent Forwarding',
    appliesTo: isAttached,
    menu: { group: '2_attach@3' },
  },
  {
    command: 'hpc.detach',
    title: 'Detach from Job',
    appliesTo: isAttached,
    menu: { group: '2_attach@4' },
  },
];

/** The actions that a job's menu or page offers. */
export function actionsIn(place: 'menu' | 'page', subject: Subject): JobAction[] {
  return JOB_ACTIONS.filter(
    ({ appliesTo, [place]: shown }) =>
      shown && (appliesTo?.(subject) ?? true) && (shown.when?.(subject) ?? true),
  );
}

/** The word on a row that its menu entry in package.json looks for. */
export function tagOf({ command }: JobAction): string {
  return command.slice(command.lastIndexOf('.') + 1);
}

/** What the palette asks when it has no row. */
export function requestOf({ title, palette, picker, takes, appliesTo }: JobAction): TargetRequest {
  return {
    title: picker ?? (palette?.title ?? title).replace('…', ''),
    appliesTo,
    takesSeveral: takes === 'several',
  };
}
