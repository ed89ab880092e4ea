// One window of the editor, less the editor. Windows's Node runs it, and a test calls it over loopback.
import * as fs from 'node:fs';
import { connect } from 'node:net';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { createInterface } from 'node:readline';
import { toHpcError } from '../../src/base/errors';
import { runProgram } from '../../src/base/programs';
import { attachToNewJob } from '../../src/features/attach/attach';
import { download } from '../../src/features/files/download';
import { planDownload } from '../../src/features/files/downloadPlan';
import { upload } from '../../src/features/files/upload';
import { hostForLoginWindow } from '../../src/features/setup/loginWindow';
import { ensureIncluded } from '../../src/features/setup/sshInclude';
import { terminalCommand } from '../../src/features/shared/terminal';
import { submit } from '../../src/features/submit/submit';
import { Workbench } from '../../src/features/workbench';
import { removeInclude } from '../../src/remote/config/include';
import { ourSshFolder } from '../../src/remote/config/ourFiles';
import type { Prompt } from '../../src/remote/login';
import { findSsh, type SshSettings } from '../../src/remote/sshProgram';
import { onDisk } from '../../src/remote/transfer/disk';
import { planOf } from '../support/attaching';
import { projectFile } from '../support/project';
import { secretsInMemory } from '../support/secrets';
import { askAsVscodium } from '../support/vscodium';
import { standInForSsh } from './sshStandIn';

export interface Setup {
  readonly transport: string;
  readonly ssh?: SshSettings;
  readonly env?: Record<string, string>;
  /** What the user types at each prompt. Any further one is dismissed. */
  readonly answers?: string[];
}

const inProfile = (name: string): string => path.join(homedir(), name);
const prompts: Prompt[] = [];
let workbench: Workbench;
const cluster = () => workbench.clusters.get('hlrn');

const actions = {
  async setUp({ transport, ssh = {}, env, answers = [] }: Setup) {
    Object.assign(process.env, env);
    workbench = new Workbench({
      settings: {
        ssh: () => ssh,
        manageConfig: () => 'always',
        presets: () => [],
        editPresets: async () => undefined,
        editClusters: async () => undefined,
      },
      log: { info: console.log, warn: console.log },
      secrets: secretsInMemory(),
      prompterFor: () => async (prompt) => answers[prompts.push(prompt) - 1],
      storageFolder: inProfile('storage'),
      sshFolder: ourSshFolder(),
      askpassClient: path.join(__dirname, 'askpass.js'),
    });
    workbench.clusters.configure([{ name: 'hlrn', transport }]);
    return { platform: process.platform, home: homedir() };
  },
  standInForSsh: async () => standInForSsh(),
  prompts: async () => prompts,
  connect: async () => (await cluster().connect()).user,
  disconnect: () => cluster().connection.logOut(),
  submit: async (folder: string, script: string) =>
    (await submit(workbench, cluster(), projectFile(inProfile(folder), script))).jobId,
  async upload(name: string, folder: string) {
    const source = onDisk(inProfile(name), fs.statSync(inProfile(name)).size);
    await upload(cluster(), folder, [{ ...source, path: name }]);
  },
  /** Returns what was left out. */
  async download(remotePath: string, folder: string) {
    const plan = await planDownload(cluster(), [remotePath]);
    return [...plan.skipped, ...(await download(cluster(), plan, inProfile(folder)))];
  },
  openFile: async (name: string) => fs.openSync(inProfile(name), 'r'),
  closeFile: async (descriptor: number) => fs.closeSync(descriptor),
  include: () => ensureIncluded(workbench),
  removeInclude: () => removeInclude(workbench.settings.ssh(), workbench.sshConfig.file),
  async attach() {
    await ensureIncluded(workbench);
    const { alias, jobId, route } = await attachToNewJob(workbench, cluster(), planOf());
    return { alias, jobId, route };
  },
  loginWindow: () => hostForLoginWindow(workbench, {} as never, cluster(), {}),
  ssh: async (args: string[], env = {}) =>
    runProgram(await findSsh({}), args, { env: { ...process.env, ...env }, timeoutMs: 90_000 }),
  asVscodium(alias: string, command: string, env = {}) {
    Object.assign(process.env, env);
    return askAsVscodium(alias, command, workbench.sshConfig.file);
  },
  async terminal(commandLine: string) {
    const { program, args } = await terminalCommand(workbench, cluster());
    return runProgram(program, ['-v', ...args, commandLine], { timeoutMs: 90_000 });
  },
  /** Ends the processes that hold logins, and returns how many there were. */
  async killHolders() {
    const ids = (fs.existsSync(ourSshFolder()) ? fs.readdirSync(ourSshFolder()) : [])
      .map((name) => path.join(ourSshFolder(), name, 'address.json'))
      .filter((file) => fs.existsSync(file))
      .map((file) => JSON.parse(fs.readFileSync(file, 'utf8')).processId as number);
    return ids.filter((id) => {
      try {
        return process.kill(id);
      } catch {
        return false;
      }
    }).length;
  },
  close: async () => workbench.dispose(),
};

export type Actions = typeof actions;

const test = connect(Number(process.argv[2]), '127.0.0.1').on('close', () => process.exit());
createInterface({ input: test }).on('line', async (line) => {
  const { id, name, args } = JSON.parse(line);
  const reply = await actions[name](...args).then(
    (result: unknown) => ({ result }),
    (cause: unknown) => ({ error: { ...toHpcError(cause), message: toHpcError(cause).message } }),
  );
  test.write(`${JSON.stringify({ id, ...reply })}\n`);
});
