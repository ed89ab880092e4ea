// VSCodium's ProxyCommand on Windows, where no shell can choose a way in or give ssh an askpass.
// Its arguments are three commands: a probe of the shared login, the way over it, and one that logs in.
import * as path from 'node:path';
import { cancelled, HpcError, toHpcError } from '../../base/errors';
import { runProgram } from '../../base/programs';
import { NEXT_COMMAND } from '../config/words';
import { Login } from '../login';
import { openProcess } from '../processChannel';
import { bridgePrompts, type Bridge } from './askpass';
import { ASYNCHRONOUS_PIPES, parseVersion, type SshProgram } from './version';
import { askOnWindows } from './windowsDialog';

const KEPT_INSTRUCTIONS_LENGTH = 1000;
const CONNECT_FIRST = 'Connect to the cluster from a local window, then reload this one.';

let instructions = '';

function commandsIn(words: readonly string[]): string[][] {
  const commands: string[][] = [];
  for (const word of words) {
    if (word === NEXT_COMMAND) commands.push([]);
    else commands.at(-1)?.push(word);
  }
  return commands;
}

async function openBridge(login: Login, ssh: SshProgram): Promise<Bridge> {
  if (!ssh.isUsable)
    throw new HpcError('unsupported', 'This ssh is too old to ask.', { nextStep: CONNECT_FIRST });
  const takeInstructions = (): string => {
    const taken = instructions;
    instructions = '';
    return taken;
  };
  const files = { folder: __dirname, client: path.join(__dirname, 'askpass.cjs') };
  const bridge = await bridgePrompts(login, ssh, files, takeInstructions, () =>
    login.giveUp(cancelled()),
  );
  const fault = await bridge.findFault();
  if (fault) throw fault;
  return bridge;
}

async function run(login: Login): Promise<number> {
  const [[program = '', ...probe] = [], held = [], own = []] = commandsIn(process.argv.slice(2));
  const [version, probed] = await Promise.all([
    runProgram(program, ['-V']),
    runProgram(program, probe),
  ]);
  const ssh = { path: program, ...parseVersion(version.stderr + version.stdout) };
  const bridge = probed.succeeded ? undefined : await openBridge(login, ssh);
  const channel = await openProcess(program, (bridge ? own : held).slice(1), {
    cwd: bridge?.cwd,
    env: { ...(bridge?.env ?? process.env), ...(ssh.takesOverlapped && ASYNCHRONOUS_PIPES) },
    isOverlapped: ssh.takesOverlapped,
    signal: login.signal,
  });
  // No dialog may stay open for a window that has gone.
  process.stdin.on('end', () => login.giveUp(cancelled())).pipe(channel.stdin);
  channel.stdout.once('data', () => login.finish()).pipe(process.stdout);
  channel.stderr.setEncoding('utf8').on('data', (text: string) => {
    instructions = (instructions + text).slice(-KEPT_INSTRUCTIONS_LENGTH);
    process.stderr.write(text);
  });
  const status = await channel.closed;
  if (!login.signal.aborted) return status ?? 1;
  throw new HpcError('login-needed', 'No answer was given in time.', { nextStep: CONNECT_FIRST });
}

function report(error: unknown): number {
  process.stderr.write(`${toHpcError(error).message}\n`);
  return 1;
}

void run(new Login('interactive', askOnWindows))
  .catch(report)
  .then((status) => process.stdout.write('', () => process.exit(status)));
