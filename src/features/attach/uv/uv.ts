// What has to happen before a job with a uv environment is queued. uv.sh describes the environment.
import { posix } from 'node:path';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import { optionValue } from '../../../languages/sbatch/directives';
import { script, type Output, type Request } from '../../../remote/command';
import { joinScripts } from '../../../remote/joinScripts';
import { nodeGroups } from '../../../slurm/facts';
import { findBuildFolders } from '../../images/folders';
import { buildOptions } from '../../images/jobOptions';
import type { Progress } from '../../shared/dialogs';
import { fromJobFolder, inOurFolder, underHome } from '../../shared/remoteFolder';
import { environmentOptions, UV_PARTS, type Environment } from '../environment';
import environmentScript from '../job/environment.sh';
import prepareScript from './prepare.sh';

/** It may wait for gigabytes, for a compiler or in the queue, and the user can cancel it. */
const BUILD_TIMEOUT_MS = 6 * 3600_000;
const FAULT = /^HPC Workbench: (.*)\nNext step: (.*)$/m;

export interface UvJob extends Progress {
  readonly environment?: Environment;
  /** Where the job starts, on the cluster. It has the job's code by now. */
  readonly folder?: string;
  /** The job's. If the build needs a job too, that goes to the same account. */
  readonly sbatchArgs?: readonly string[];
  /** A build runs the project's code on the login node, or in a job that no budget counts. */
  readonly mayBuild?: boolean;
}

/**
 * Checks the uv.lock of a job's folder, and builds its environment unless that is there. Returns the
 * venv, unless the job is left to finish it. It does nothing for any other kind of environment.
 */
export async function prepareUv(cluster: Cluster, job: UvJob): Promise<string | undefined> {
  const { environment, folder, sbatchArgs = [], mayBuild = true, signal, report } = job;
  if (!environment?.uv) return undefined;
  const { site } = cluster;
  if (!site.nodes.sharesFiles) {
    throw new HpcError('unsupported', `The nodes of ${site.name} can't see a uv environment.`, {
      nextStep: 'Run "uv sync" in the job itself, after it has copied your project.',
    });
  }
  if (folder === undefined) {
    throw new HpcError('bad-input', "A uv environment needs a project's uv.lock.", {
      nextStep: 'Open your project first, or give the preset a "folder".',
      action: 'editPresets',
    });
  }
  const account = await cluster.connect(signal);
  const source = joinScripts(prepareScript, { 'environment.sh': environmentScript, ...UV_PARTS });
  const options = [
    ...environmentOptions(site, environment),
    `--uv-project=${underHome(account, folder)}`,
  ];
  const step = (...action: string[]): Request =>
    script('prepare-uv', source, [...options, ...action]);
  const run = (request: Request): Promise<string | undefined> =>
    cluster.run({ ...request, timeoutMs: BUILD_TIMEOUT_MS, parse: readVenv }, signal);

  if (!mayBuild) {
    const found = await cluster.run({ ...step('find-shared'), parse: readVenv }, signal);
    if (found !== undefined) return found || undefined;
    throw new HpcError(
      'not-allowed',
      'Only the user can have the environment of a uv.lock built.',
      {
        nextStep: 'Ask them to submit one job with this lock. Or use a script that runs "uv sync".',
      },
    );
  }

  // Nodes with no internet leave no choice.
  const needsJob = !site.builds.onLoginNode && site.nodes.internet;
  const found = await run(step(needsJob ? 'find-shared' : 'find'));
  if (found !== undefined) return found || undefined;

  report?.(`Building the environment of uv.lock${needsJob ? ', in a job of its own' : ''}`);
  const { environments, cache = inOurFolder(account, 'cache') } = await findBuildFolders(cluster);
  // A folder of our own, as what is damaged in it is deleted.
  await run(step('note', environments, posix.join(cache, 'uv-locks')));
  const build = step('build');
  if (!needsJob) return run(build);
  const groups = await cluster.run(nodeGroups(), signal);
  const resources = buildOptions(site, groups, optionValue(sbatchArgs, 'account'));
  const srun = ['srun', '--job-name=build-uv', '--input=none', '--quiet', ...resources];
  return run(fromJobFolder(account, { ...build, argv: [...srun, ...build.argv] }));
}

function readVenv({ exitCode, stdout, stderr, command }: Output): string | undefined {
  if (exitCode === 0) return /^ready (.*)$/m.exec(stdout.toString())?.[1];
  const fault = FAULT.exec(stderr);
  throw new HpcError('build-failed', fault?.[1] ?? "The environment of uv.lock can't be built.", {
    command,
    stderr: stderr.slice(0, fault?.index).trim() || undefined,
    nextStep: `No job was submitted. ${fault?.[2] ?? 'Correct what the cluster names, then try again.'}`,
  });
}
