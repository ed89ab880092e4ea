// What VSCodium's extension can't do for itself: answer a prompt, and get its server to a node with no internet.
import { posix } from 'node:path';
import * as v from 'valibot';
import { hasKind, HpcError, toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { forEffect, script, type RemoteCommand } from '../../remote/command';
import type { Account } from '../../slurm/account';
import { aliasSettings, runThroughAlias, wouldAskAgain } from './aliasLogin';
import type { AttachContext } from './context';
import type { AttachHost } from './host';
import { installPath, remoteSetting } from './remoteSettings';
import unpackScript from './unpackServer.sh';

const DOWNLOAD_TIMEOUT_MS = 20 * 60_000;

const productSchema = v.object({
  version: v.string(),
  commit: v.string(),
  quality: v.string(),
  release: v.optional(v.string(), ''),
  serverApplicationName: v.string(),
  serverDataFolderName: v.string(),
  serverDownloadUrlTemplate: v.optional(v.string()),
});

/** The editor's names for what `uname -m` prints, where they differ. */
const ARCHITECTURES: Readonly<Record<string, string>> = { x86_64: 'x64', aarch64: 'arm64' };

/** The server that the extension will look for. */
interface WantedServer {
  readonly folder: string;
  readonly program: string;
  /** With `${os}` and `${arch}` still to be filled in. */
  readonly url: string;
}

export async function checkVscodiumLogin(host: AttachHost, cluster: Cluster): Promise<void> {
  if (!host.remoteSsh.variant().isVscodium) return;
  await cluster.connect();
  if (!(await wouldAskAgain(cluster))) return;
  const summary = `VSCodium can't ask for your password or code, and the login to ${cluster.config.name} is not shared.`;
  throw new HpcError('unsupported', summary, {
    nextStep:
      'Turn on the shared login in the settings, or set up a key that logs in with no prompt.',
    setting: 'hpc.ssh.shareLogin',
  });
}

/** Has the login node download the server. If it can't, the extension tries on the job's node. */
export async function provideVscodiumServer(
  context: AttachContext,
  host: AttachHost,
  cluster: Cluster,
  alias: string,
): Promise<void> {
  if (!host.remoteSsh.variant().isVscodium) return;
  await checkVscodiumLogin(host, cluster);
  const server = await wantedServer(host, await cluster.connect(), alias);
  if (!server || (await cluster.run(isUnpacked(server)))) return;
  try {
    await host.dialogs.withProgress("Downloading the editor's server", async ({ signal }) => {
      const url = fill(server.url, await platformOf(context, alias, signal));
      await cluster.run(unpack({ ...server, url }), signal);
    });
  } catch (error) {
    if (hasKind(error, 'cancelled')) throw error;
    host.dialogs.notify('Warning', toHpcError(error).message);
  }
}

/** Undefined where the extension picks another version than the editor's own. */
async function wantedServer(
  host: AttachHost,
  { home }: Account,
  alias: string,
): Promise<WantedServer | undefined> {
  const setting = (name: string): string | undefined => {
    const value = remoteSetting(host, { setting: name });
    return typeof value === 'string' && value !== '' ? value : undefined;
  };
  const { success, output: product } = v.safeParse(productSchema, await host.remoteSsh.product());
  if (!success || (setting('serverVersion') ?? 'match') !== 'match') return undefined;
  const { version, commit, quality, release, serverDataFolderName } = product;
  const template = setting('serverDownloadUrlTemplate') ?? product.serverDownloadUrlTemplate;
  if (template === undefined) return undefined;
  const place = installPath(host, alias)?.replace(/^~(?=\/|$)/, () => home);
  // Only the job's shell knows any other variable.
  if (place?.includes('$')) return undefined;
  return {
    folder: posix.resolve(home, place ?? serverDataFolderName, 'bin', commit),
    program: setting('serverBinaryName') ?? product.serverApplicationName,
    url: fill(template, { version: version.replace('-insider', ''), commit, quality, release }),
  };
}

function fill(template: string, values: Readonly<Record<string, string>>): string {
  return template.replace(/\$\{(\w+)\}/g, (field, name: string) => values[name] ?? field);
}

/** As a session sees it, since the node and its container may differ from the login node. */
async function platformOf(
  context: AttachContext,
  alias: string,
  signal?: AbortSignal,
): Promise<{ os: string; arch: string }> {
  const input = 'echo "machine=$(uname -m)"; cat /etc/os-release';
  const settings = await aliasSettings(context);
  const { stdout, stderr } = await runThroughAlias(alias, 'sh', settings, { input, signal });
  const machine = /^machine=(\w+)$/m.exec(stdout)?.[1];
  if (machine === undefined) {
    throw new HpcError('unreachable', `Can't tell which editor's server ${alias} needs.`, {
      stderr,
      nextStep: "If the window doesn't open, run Diagnose Attach.",
    });
  }
  const os = /^ID="?alpine"?$/m.test(stdout) ? 'alpine' : 'linux';
  return { os, arch: ARCHITECTURES[machine] ?? machine };
}

function isUnpacked({ folder, program }: WantedServer): RemoteCommand<boolean> {
  return {
    argv: ['test', '-f', posix.join(folder, 'bin', program)],
    parse: ({ exitCode }) => exitCode === 0,
  };
}

function unpack({ folder, program, url }: WantedServer): RemoteCommand<void> {
  const request = script('unpack-server', unpackScript, [folder, program, url]);
  return forEffect(
    { ...request, timeoutMs: DOWNLOAD_TIMEOUT_MS },
    {
      summary: "The login node can't download the editor's server, so the job's node will try.",
      nextStep: `If that fails too, unpack ${url} in ${folder} yourself.`,
    },
  );
}
