// The script that sbatch gets: the user's own file where that will do, or else one that we write.
import { posix } from 'node:path';
import type { Environment } from '../../attach/environment';
import { fingerprint } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { directiveWords, hasOption, optionValue } from '../../languages/sbatch/directives';
import type { Submission } from '../../slurm/sbatch';
import { writeFile } from '../../ssh/remoteFiles';
import { seeingFolders } from '../images/edf';
import { hashOf, isShellScript } from '../project/content';
import { fileAt } from '../project/version';
import { keepingPython, pointingAt } from '../runs/fullPaths';
import type { Placement } from '../runs/place';
import { startCommand } from '../runs/startFiles';
import type { Workbench } from '../workbench';
import { launcher, sourcing, withFirst } from './launcher';
import { storeScript } from './storeScript';
import { footholdFor, hiddenFromNodes } from './unsharedNodes';

export interface Draft extends Pick<Submission, 'cwd' | 'sbatchArgs' | 'args'> {
  readonly placed: Placement;
  /** The submitted file's path in the project, and its cleaned content. */
  readonly path: string;
  readonly content: Buffer;
  readonly environment?: Environment;
  readonly tokens: readonly string[];
  /** A line of sh to run before the script's first command. */
  readonly command?: string;
}

export async function batchScriptFor(
  workbench: Workbench,
  cluster: Cluster,
  draft: Draft,
): Promise<Submission & { readonly notes: readonly string[] }> {
  const { placed, path, cwd, environment, tokens } = draft;
  const { folder, snapshot, run } = placed;
  const account = await cluster.connect();
  const { sharesFiles } = cluster.site.nodes;
  const ownFolder = sharesFiles ? placed.ownFolder : undefined;
  const detour = { spellings: placed.spellings, items: snapshot.items };
  const pointed = (text: string): string =>
    pointingAt(posix.relative(run.projectFolder, folder), text, detour);
  const text = draft.content.toString();
  const isShell = !environment && isShellScript(draft.content);
  const isAdapted = folder === ownFolder;
  const adapted = isAdapted && isShell ? keepingPython(pointed(text)) : text;
  const content = adapted === text ? draft.content : Buffer.from(adapted);
  const args = isAdapted ? draft.args.map(pointed) : draft.args;

  const foothold = sharesFiles ? undefined : footholdFor(account, text, draft);
  if (foothold && tokens.length > 0) throw hiddenFromNodes('your tokens');
  const uses = [environment?.container?.image, text, ...args];
  const tokenFile = await workbench.tokens.deliver(cluster, tokens, uses);
  const setup = [
    isShell && foothold?.command,
    ownFolder && startCommand(ownFolder),
    tokenFile && sourcing(tokenFile),
    draft.command,
  ].filter((line) => typeof line === 'string');

  const name = posix.basename(path);
  const sbatchArgs = [...draft.sbatchArgs, ...(foothold?.sbatchArgs ?? [])];
  const words = [...directiveWords(text), ...sbatchArgs];
  const submission = { cwd, sbatchArgs, args, notes: foothold?.notes ?? [] };
  const inProject = posix.join(folder, path);
  const isThere = fileAt(snapshot.items, path)?.hash === hashOf(content);
  if (!environment && setup.length === 0) {
    return {
      ...submission,
      script: isThere ? inProject : await storeScript(cluster, name, content),
    };
  }

  async function launching(): Promise<Buffer> {
    if (foothold) throw hiddenFromNodes(path);
    // Python takes any line ends, and imports from its file's folder. A shell does neither.
    const isRunThere = isThere || path.endsWith('.py');
    const file = isRunThere ? inProject : await storeScript(cluster, name, content);
    const seen = [cwd, run.projectFolder, posix.dirname(file)];
    const seeing = environment && (await seeingFolders(cluster, environment, seen));
    // A job that moves to its spare folder has to run the file that is there.
    const workDir = posix.resolve(cwd, optionValue(words, 'chdir') ?? '.');
    const target = run.spareFolder && isRunThere ? `./${posix.relative(workDir, file)}` : file;
    return launcher(cluster.site, { path: target, text, environment: seeing, setup });
  }
  const script = isShell ? withFirst(content, setup.join('; ')) : await launching();
  if (ownFolder === undefined)
    return { ...submission, script: await storeScript(cluster, name, script) };

  // Beside the user's file, since scripts ask Slurm for their path to find their neighbours.
  const hidden = `.hpc-workbench-job-${fingerprint(script.toString('latin1'))}-${name.slice(-100)}`;
  const file = posix.join(ownFolder, posix.dirname(path), hidden);
  await cluster.run(writeFile(file, script));
  const named = hasOption(words, 'job-name') ? [] : [`--job-name=${name}`];
  return { ...submission, script: file, sbatchArgs: [...named, ...sbatchArgs] };
}
