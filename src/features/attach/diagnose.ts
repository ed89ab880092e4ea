import { posix } from 'node:path';
import { hasKind, HpcError, toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { RemoteCommand, Request } from '../../remote/command';
import { settingsOf } from '../../remote/config/effective';
import type { JobEntry } from '../../remote/config/entry';
import { findSsh } from '../../remote/sshProgram';
import { findJob, isOver, type Job } from '../../slurm/job';
import type { StepPlace } from '../../slurm/step';
import { findBuildFolders } from '../images/folders';
import { describeWait } from '../jobs/describe';
import { includeRequest } from '../setup/sshInclude';
import type { Progress } from '../shared/dialogs';
import { inOurHomeFolder, underHome } from '../shared/remoteFolder';
import { findShortage } from '../storage/quotas';
import { entriesOf } from './aliases';
import { aliasSettings, checkAlias, runThroughAlias, wouldAskAgain } from './aliasLogin';
import type { AttachContext } from './context';
import {
  judgeRequirements,
  requirementsScriptFor,
  type Check,
  type EditorServer,
} from './requirements';
import { checkPort, ROUTES } from './routes';
import { helperStep } from './server';

/** What VS Code's server takes when unpacked, roughly. */
const SERVER_SIZE = { bytes: 500 * 2 ** 20, files: 5000 };
const ATTACH = { label: 'Attach Again', action: 'attach' } as const;

export interface DiagnosisRequest {
  readonly jobId: string | undefined;
  /** The alias that windows use, and how their server is installed. */
  readonly serverFor: (entry: JobEntry) => { alias: string; server: EditorServer };
}

/** Undefined if the hop failed. */
type Hop = <T>(
  name: string,
  fixes: Check['fixes'],
  attempt: () => Promise<readonly [T, string]>,
) => Promise<T | undefined>;

function hopsInto(checks: Check[], { report }: Progress): Hop {
  return async (name, fixes, attempt) => {
    report?.(name);
    try {
      const [result, detail] = await attempt();
      checks.push({ name, verdict: 'passed', detail });
      return result;
    } catch (error) {
      if (hasKind(error, 'cancelled')) throw error;
      checks.push({ name, verdict: 'failed', detail: toHpcError(error).message, fixes });
      return undefined;
    }
  };
}

/** Follows the way from the laptop into a job up to the first hop that fails, then checks what the editor's server needs. */
export async function diagnose(
  context: AttachContext,
  cluster: Cluster,
  request: DiagnosisRequest,
  progress: Progress = {},
): Promise<Check[]> {
  const checks: Check[] = [];
  const hop = hopsInto(checks, progress);
  const ssh = await hop(
    'The ssh program',
    [{ label: 'Open Settings', action: 'openSettings' }],
    async () => {
      const program = await findSsh(context.settings.ssh());
      return [program, program];
    },
  );
  if (!ssh) return checks;
  await hop(
    'Your SSH config',
    [{ label: 'Add the Include Line', action: 'addInclude' }],
    async () => [true, await checkIncluded(context)],
  );
  const account = await hop(
    'The login node',
    [{ label: 'Connect', action: 'connect' }],
    async () => {
      const found = await cluster.connect(progress.signal);
      return [found, `Logged in as ${found.user}.`];
    },
  );
  return account
    ? [...checks, ...(await diagnoseJob(context, cluster, request, progress))]
    : checks;
}

/** The part of that from the job on. */
export async function diagnoseJob(
  context: AttachContext,
  cluster: Cluster,
  { jobId, serverFor }: DiagnosisRequest,
  progress: Progress,
): Promise<Check[]> {
  const { signal, report } = progress;
  const checks: Check[] = [];
  const hop = hopsInto(checks, progress);
  const account = await cluster.connect(signal);
  const running = await hop('The job', [ATTACH], () => findRunning(context, cluster, jobId));
  if (!running) return checks;
  const { job, entry } = running;
  const { alias, server } = serverFor(entry);
  const place = { rawId: job.rawId, node: entry.node };

  const isListening = await hop("The job's SSH server", [ATTACH], async () => {
    await cluster.run(checkListening(place, entry.port), signal);
    return [true, `It listens on port ${entry.port}.`];
  });
  const relay = { label: 'Use the Relay Through srun', action: 'useRelay' } as const;
  const { label, needsForwarding } = ROUTES[entry.route];
  const otherRoutes = needsForwarding ? [ATTACH, relay] : [ATTACH];
  const isReached =
    isListening &&
    (await hop('From the login node to the job', otherRoutes, async () => {
      if (needsForwarding) await cluster.run(checkPort(entry.address, entry.port), signal);
      return [true, `By ${label}.`];
    }));

  const name = `From this computer, as ${alias}`;
  let isOpen = false;
  if (isReached && (await wouldAskAgain(cluster, entry.route))) {
    const detail = `Trying it would ask you to log in again. Run: ssh ${alias}`;
    checks.push({ name, verdict: 'skipped', detail, fixes: otherRoutes });
  } else if (isReached) {
    isOpen = !!(await hop(name, otherRoutes, async () => {
      if (await context.sshConfig.isIncluded()) await checkNotShadowed(context, alias, entry);
      await checkAlias(alias, await aliasSettings(context), signal);
      return [true, 'ssh gets in.'];
    }));
  }

  report?.("What the editor's server needs");
  const input = requirementsScriptFor(server);
  const printed = (request: Request): Promise<string> =>
    cluster.run({ ...request, parse: ({ stdout }) => stdout.toString() }, signal);
  const [facts, loginArch, shortage] = await Promise.all([
    // Through the alias, it sees the container that the server would run in.
    isOpen
      ? runThroughAlias(alias, 'sh', await aliasSettings(context), { signal, input }).then(
          ({ stdout }) => stdout,
        )
      : printed(helperStep(place, { argv: ['sh', '-c', input], label: 'requirements' })),
    printed({ argv: ['uname', '-m'] }),
    findShortage(
      cluster,
      underHome(account, server.folder.replace(/^(?!\/)/, '~/')),
      SERVER_SIZE,
      signal,
    ),
  ]);
  if (!facts.includes('arch=')) return checks;
  const scratch = posix.dirname((await findBuildFolders(cluster)).builds);
  const elsewhere =
    scratch === inOurHomeFolder(account) ? undefined : posix.join(scratch, 'servers');
  return [
    ...checks,
    ...judgeRequirements(facts, { alias, elsewhere, loginArch: loginArch.trim(), shortage }),
  ];
}

async function checkIncluded(context: AttachContext): Promise<string> {
  const { configFile, line } = includeRequest(context);
  if (await context.sshConfig.isIncluded())
    return `${configFile} includes the aliases of HPC Workbench.`;
  throw new HpcError('ssh-config', `${configFile} doesn't include the aliases of HPC Workbench.`, {
    nextStep: `Make this its first line: ${line}`,
  });
}

async function findRunning(
  context: AttachContext,
  cluster: Cluster,
  jobId: string | undefined,
): Promise<[{ job: Job; entry: JobEntry }, string]> {
  const refusal = (summary: string): HpcError =>
    new HpcError('job-ended', summary, { nextStep: 'The other checks need an attached job.' });
  const job = findJob(await cluster.jobs.refresh(), jobId ?? '');
  if (!job || isOver(job)) throw refusal(jobId ? `Job ${jobId} has ended.` : 'No job is attached.');
  if (job.state !== 'RUNNING') throw refusal(`Job ${job.id} is not running: ${describeWait(job)}.`);
  const [entry] = await entriesOf(context, cluster, job.id);
  if (!entry) throw refusal(`Job ${job.id} has no alias.`);
  return [{ job, entry }, `Job ${job.id} runs on ${entry.node}.`];
}

function checkListening(place: StepPlace, port: number): RemoteCommand<void> {
  return {
    ...helperStep(place, checkPort('127.0.0.1', port)),
    parse({ exitCode, stderr }) {
      if (exitCode === 0) return;
      throw new HpcError('unreachable', `Nothing answers on port ${port} of ${place.node}.`, {
        stderr,
        nextStep: 'Attach to the job again, or to a new one.',
      });
    },
  };
}

/** ssh takes the first value that it meets, so a block above the Include line beats ours. */
async function checkNotShadowed(
  { settings }: AttachContext,
  alias: string,
  entry: JobEntry,
): Promise<void> {
  const config = await settingsOf(settings.ssh(), alias);
  const isOurs =
    config.get('hostname') === entry.address.toLowerCase() &&
    config.get('port') === String(entry.port) &&
    config.get('proxycommand')?.includes('RemoteCommand=none') &&
    !config.has('remotecommand');
  if (isOurs) return;
  throw new HpcError('ssh-config', `A block of your own overrides our entry for ${alias}.`, {
    nextStep: 'Move the Include line to the top of your SSH config.',
  });
}
