import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs/promises';
import * as os from 'node:os';
import * as path from 'node:path';
import { cancelled, HpcError, localError } from '../../base/errors';
import { findProgram } from '../../remote/sshProgram';
import { onDisk } from '../../remote/transfer/disk';
import type { UploadFile } from '../../remote/transfer/items';
import type { BuildContext } from './buildContext';
import { BuildFault, describeBlame, lastWords, type Blamer } from './fault';

const PLATFORMS: Readonly<Record<string, string>> = { x86_64: 'amd64', aarch64: 'arm64' };
const KEPT_LOG_LENGTH = 256 * 1024;

export type LaptopRecipe =
  | { readonly reference: string }
  | {
      readonly dockerfile: string;
      readonly tag: string;
      /** The folder that `dockerfile` starts from, or its files where that is not on this computer's disk. */
      readonly context: string | BuildContext;
      readonly blame: Blamer;
    };

export interface LaptopRun {
  readonly architecture: string;
  readonly signal?: AbortSignal;
  readonly onOutput: (text: string) => void;
}

export async function findEngine(): Promise<string> {
  const engine = (await findProgram('docker')) ?? (await findProgram('podman'));
  if (engine !== undefined) return engine;
  throw new HpcError('unsupported', 'This needs Docker or Podman on this computer.', {
    nextStep: 'Install one of them, or build from an Apptainer definition file.',
  });
}

/** Builds or pulls an image here, for the nodes' processors, and lends `use` its archive. */
export async function withSavedImage<T>(
  recipe: LaptopRecipe,
  run: LaptopRun,
  use: (archive: UploadFile) => Promise<T>,
): Promise<T> {
  const engine = await findEngine();
  const platform = `--platform=linux/${PLATFORMS[run.architecture] ?? run.architecture}`;
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'hpc-workbench-image-'));
  const archive = path.join(folder, 'image.tar');
  try {
    if ('reference' in recipe) await runEngine(engine, ['pull', platform, recipe.reference], run);
    else {
      const { context, dockerfile, tag, blame } = recipe;
      const root = typeof context === 'string' ? context : await copyTo(folder, context);
      const args = [
        'build',
        platform,
        `--tag=${tag}`,
        `--file=${path.join(root, dockerfile)}`,
        root,
      ];
      await runEngine(engine, args, run, blame);
    }
    const image = 'reference' in recipe ? recipe.reference : recipe.tag;
    await runEngine(engine, ['save', '-o', archive, image], run);
    return await use({ ...onDisk(archive, (await fs.stat(archive)).size), path: 'image.tar' });
  } finally {
    await fs.rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function copyTo(parent: string, { files, emptyFolders }: BuildContext): Promise<string> {
  const root = path.join(parent, 'context');
  try {
    for (const folder of [...emptyFolders, ...files.map((file) => path.dirname(file.path))]) {
      await fs.mkdir(path.join(root, folder), { recursive: true });
    }
    for (const file of files) {
      const mode = (file.mode ?? 0) & 0o100 ? 0o755 : 0o644;
      await fs.writeFile(path.join(root, file.path), file.read(0), { mode });
    }
  } catch (cause) {
    throw localError(`copy the build's files to ${root}`, cause);
  }
  return root;
}

async function runEngine(
  engine: string,
  args: readonly string[],
  { signal, onOutput }: LaptopRun,
  blame?: Blamer,
): Promise<void> {
  const command = `${path.parse(engine).name} ${args[0] ?? ''}`;
  onOutput(`> ${[engine, ...args].join(' ')}\n`);
  const child = spawn(engine, args, {
    signal,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      log = (log + text).slice(-KEPT_LOG_LENGTH);
      onOutput(text);
    });
  }
  await once(child, 'close').catch((cause: unknown) => {
    throw signal?.aborted ? cancelled() : localError(`run ${engine}`, cause);
  });
  if (child.exitCode === 0) return;
  const place = blame?.(log);
  const summary = `${command} failed on this computer${place ? ` at ${describeBlame(place)}` : ''}.`;
  throw new BuildFault(
    summary,
    { command, stderr: lastWords(log), nextStep: adviceOn(log) },
    place,
  );
}

function adviceOn(log: string): string {
  if (/daemon running|connect to (the )?(docker|podman)|error during connect/i.test(log)) {
    return 'Start it, then try again.';
  }
  return /exec format error/i.test(log)
    ? "The nodes have another kind of processor: install QEMU's binfmt handlers, then try again."
    : 'Nothing was sent to the cluster. The HPC Build output has all that it printed.';
}
