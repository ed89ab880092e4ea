import * as path from 'node:path';
import { unlessAborted } from '../../base/async';
import { withLock } from '../../base/locks';
import { fingerprint } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { optionValue } from '../../languages/sbatch/directives';
import { ensureClientKey } from '../../remote/keys';
import { writeFile } from '../../remote/remoteFiles';
import { leastMinutes } from '../../sites/jobRules';
import type { Account } from '../../slurm/account';
import type { Submission } from '../../slurm/sbatch';
import type { Progress } from '../shared/dialogs';
import { inOurFolder, jobFolderOf, underHome } from '../shared/remoteFolder';
import { withLogFolders } from '../submit/jobFolders';
import { withinRules } from '../submit/options';
import type { Plan } from './allocations';
import type { AttachContext } from './context';
import { environmentOptions, toOptions } from './environment';
import { jobNameFor, jobsOfPreset, markOf, markOfEnvironment } from './ourJobs';
import { tryOnLoginNode } from './precheck';
import { forPyxis } from './pyxis';
import { listenAddress, routesFor } from './routes';
import { SERVER_SCRIPT } from './server';
import { prepareUv } from './uv/uv';

const DEFAULT_MINUTES = 60;
/** Longer than a submission can take. */
const LOCK_PATIENCE_MS = 10 * 60_000;

export interface AllocateOptions extends Progress {
  /** Submits a job even if the preset has one. */
  readonly isAnother?: boolean;
  /** The job after whose end this one starts. */
  readonly after?: string;
  /** Gets what failed on the login node but may work on others, and throws to submit nothing. */
  readonly onDoubt?: (problem: string) => Promise<unknown>;
  /** Gets the job before the wait for it begins. */
  readonly onQueued?: (jobId: string, isNew: boolean) => Promise<unknown>;
}

/** The job for a plan. Under a lock, so that two clicks or two windows make one job. */
export async function allocate(
  context: AttachContext,
  cluster: Cluster,
  plan: Plan,
  { signal, report, isAnother, after, onDoubt }: AllocateOptions = {},
): Promise<{ jobId: string; isNew: boolean }> {
  const { origin } = plan;
  await cluster.connect(signal);
  async function findOrSubmit(): Promise<{ jobId: string; isNew: boolean }> {
    if (origin && !isAnother) {
      const jobs = await unlessAborted(cluster.jobs.refresh(), signal);
      const job = jobsOfPreset(jobs, origin).find(({ id }) => id !== after);
      if (job) return { jobId: job.id, isNew: false };
    }
    const doubt = await tryOnLoginNode(cluster, plan.recipe.environment, signal);
    if (doubt) await onDoubt?.(doubt);
    const order = {
      key: fingerprint('attach', plan, after ?? ''),
      plan,
      prepare: (account: Account) =>
        prepare(context, cluster, account, plan, after, { signal, report }),
    };
    const { jobId } = await context.submitter.submit(cluster, order, signal);
    // It may be the job of an earlier, unconfirmed try, for which no window waits yet.
    await context.quietly(context.allocations.claim(cluster, jobId));
    return { jobId, isNew: true };
  }
  if (!origin) return findOrSubmit();
  const lock = path.join(
    context.sshConfig.folder,
    fingerprint(cluster.config.host, markOf(origin)),
  );
  return withLock(lock, findOrSubmit, { patienceMs: LOCK_PATIENCE_MS, signal });
}

async function prepare(
  context: AttachContext,
  cluster: Cluster,
  account: Account,
  plan: Plan,
  after: string | undefined,
  progress: Progress,
): Promise<Submission> {
  const { idleMinutes } = plan.recipe;
  const sbatchArgs = withinRules(cluster.site, plan.recipe.sbatchArgs);
  // As directives, our defaults give way to the user's options and SBATCH_* variables.
  const minutes = await defaultMinutes(cluster, sbatchArgs);
  const defaults = `--job-name=${jobNameFor(plan)} --time=${minutes} --output=/dev/null --no-requeue`;
  const content = SERVER_SCRIPT.replace('\n', `\n#SBATCH ${defaults}\n`);
  const marks = plan.origin ? `${markOf(plan.origin)}${markOfEnvironment(plan.recipe)}_` : '';
  const name = `${marks}${fingerprint(content)}.sh`;
  const script = inOurFolder(account, 'attach', name);
  const [key, options] = await Promise.all([
    ensureClientKey(context.sshConfig.keyFile),
    serverOptions(context, cluster, plan, progress),
    cluster.run(writeFile(script, Buffer.from(content))),
  ]);
  const listen = listenAddress(routesFor(cluster.site, cluster.config.route));
  const dependency = after && `afterany:${after}`;
  const submission = {
    script,
    cwd: jobFolderOf(account),
    sbatchArgs: [...sbatchArgs, ...toOptions({ dependency })],
    args: [
      ...toOptions({ key, listen, idle: Math.ceil(idleMinutes * 60) }),
      ...(plan.isTrial ? ['--ends-on-request'] : []),
      ...options,
    ],
  };
  return withLogFolders(context, cluster, content, submission, { mayBeArray: false });
}

async function defaultMinutes(cluster: Cluster, sbatchArgs: readonly string[]): Promise<number> {
  if (!cluster.partitions.reading.last) await cluster.partitions.tryRefresh();
  const name = optionValue(sbatchArgs, 'partition');
  const partition = cluster.partitions.reading.last?.value.find((candidate) =>
    name === undefined ? candidate.isDefault : candidate.name === name,
  );
  const wanted = Math.max(DEFAULT_MINUTES, leastMinutes(cluster.site, name));
  return Math.min(wanted, Math.floor((partition?.maxSeconds ?? Infinity) / 60));
}

/** What server.sh needs to give sessions the plan's environment. */
export async function serverOptions(
  context: AttachContext,
  cluster: Cluster,
  { recipe, serverFolders = [] }: Plan,
  progress: Progress,
): Promise<string[]> {
  const { account } = await cluster.connection.resume();
  const offHome = account.jobFolder && inOurFolder(account, 'servers');
  const share = [recipe.folder, ...serverFolders, offHome].flatMap((folder) =>
    folder && recipe.environment.container ? underHome(account, folder) : [],
  );
  const tokens = await context.tokens.deliver(cluster, recipe.tokens, [
    recipe.environment.container?.image,
  ]);
  const environment = forPyxis(account, recipe.environment);
  const built = await prepareUv(cluster, { ...progress, ...recipe });
  // The job starts elsewhere than its window.
  const uv = environment.uv ? { 'uv-project': recipe.folder, 'uv-built': built } : {};
  return [...environmentOptions(cluster.site, environment), ...toOptions({ ...uv, share, tokens })];
}
