// The script that sbatch gets: the user's own file where that will do, or else one that we write.
import { posix } from 'node:path';
import type { Cluster } from '../../cluster/cluster';
import { directiveWords, hasOption } from '../../languages/sbatch/directives';
import { withoutWait } from '../../languages/sbatch/withoutWait';
import { writeFile } from '../../remote/remoteFiles';
import type { Submission } from '../../slurm/sbatch';
import type { Environment } from '../attach/environment';
import { withMounts } from '../images/edf';
import type { Placement } from '../runs/place';
import { hashOf } from '../runs/project/content';
import { jobScriptPath } from '../runs/project/paths';
import { fileAt } from '../runs/project/version';
import { startCommand } from '../runs/startFiles';
import { containerCommand, isInContainer, optionsToMount } from './inContainer';
import { launcher, readingTokens, withFirst } from './launcher';
import { storeScript } from './storeScript';
import { hiddenFromNodes, type FolderSetup } from './unsharedNodes';
import type { Script } from './workspaceFile';

export interface Start extends Pick<Submission, 'cwd' | 'sbatchArgs'> {
  readonly folderSetup?: FolderSetup;
}

export interface Parts extends Start, Pick<Submission, 'args'> {
  readonly placed: Placement;
  readonly environment?: Environment;
  readonly tokenFile?: string;
  /** A line of sh to run before the script's first command. */
  readonly command?: string;
}

export async function batchScriptFor(
  cluster: Cluster,
  source: Script,
  parts: Parts,
): Promise<Submission> {
  const { content, text } = source;
  const { path } = source.file;
  const { placed, cwd, args, folderSetup, environment, tokenFile } = parts;
  const { folder, snapshot, run } = placed;
  const ownFolder = cluster.site.nodes.sharesFiles ? placed.ownFolder : undefined;
  const isShell = !environment && source.isShell;
  const given = [...parts.sbatchArgs, ...(folderSetup?.sbatchArgs ?? [])];
  const words = [...directiveWords(text), ...given];
  const mounting = ownFolder ? await optionsToMount(cluster, words, run.projectFolder, cwd) : [];
  const sbatchArgs = [...given, ...mounting];
  const setup = [
    isShell && folderSetup?.command,
    ownFolder && isShell && 'hpc_script=$0',
    ownFolder && isInContainer(words) && containerCommand(run.projectFolder),
    ownFolder && startCommand(ownFolder, { isSpare: ownFolder !== folder }),
    tokenFile && readingTokens(tokenFile),
    parts.command,
  ].filter((line) => typeof line === 'string');

  const name = posix.basename(path);
  const submission = { cwd, sbatchArgs, args };
  const inProject = posix.join(folder, path);
  const isThere = fileAt(snapshot.items, path)?.hash === hashOf(content);
  // sbatch has its own words for a file that is no script.
  if (!environment && (setup.length === 0 || !text.startsWith('#!'))) {
    const sent = withoutWait(content);
    const isSame = isThere && sent.equals(content);
    return { ...submission, script: isSame ? inProject : await storeScript(cluster, name, sent) };
  }

  async function launching(): Promise<Buffer> {
    if (folderSetup) throw hiddenFromNodes(path);
    // Python takes any line ends, and imports from its file's folder. A shell does neither.
    const isRunThere = isThere || path.endsWith('.py');
    const file = isRunThere ? inProject : await storeScript(cluster, name, content);
    const seen = [cwd, run.projectFolder, posix.dirname(file)];
    const mounted = environment && (await withMounts(cluster, environment, seen));
    return launcher(cluster.site, { path: file, text, environment: mounted, setup });
  }
  const script = withoutWait(isShell ? withFirst(content, setup.join('; ')) : await launching());
  if (ownFolder === undefined)
    return { ...submission, script: await storeScript(cluster, name, script) };

  const file = posix.join(folder, jobScriptPath(ownFolder, path));
  await cluster.run(writeFile(file, script));
  const named = hasOption(words, 'job-name') ? [] : [`--job-name=${name}`];
  return { ...submission, script: file, sbatchArgs: [...named, ...sbatchArgs] };
}
