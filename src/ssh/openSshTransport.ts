import { HpcError, messageOf } from '../base/errors';
import { explainLoginFailure } from './loginFailures';
import { openProcess } from './processChannel';
import { configArgs, findSsh, type SshSettings } from './sshProgram';
import type { Transport } from './transport';

const OPTIONS = [
  'BatchMode=yes',
  'ConnectTimeout=20',
  'ServerAliveInterval=10',
  'ServerAliveCountMax=3',
  // What a host's entry sets up for the user's terminal has no place in our channel.
  'RemoteCommand=none',
  'ClearAllForwardings=yes',
  'PermitLocalCommand=no',
  // We join the user's master but never become it: closing ours would drop their terminals.
  'ControlMaster=no',
  // A quiet ssh would fail without saying why.
  'LogLevel=ERROR',
].flatMap((option) => ['-o', option]);

/** Runs the user's own ssh, so that whatever their config says applies. */
export function openSshTransport(host: string, settings: SshSettings): Transport {
  return {
    async open(commandLine) {
      const ssh = await findSsh(settings);
      const args = [...configArgs(settings), '-T', '-x', ...OPTIONS, '--', host, commandLine];
      try {
        return await openProcess(ssh, args);
      } catch (cause) {
        throw new HpcError('no-ssh', `Can't start ${ssh}.`, {
          stderr: messageOf(cause),
          nextStep: 'Set hpc.ssh.path to the OpenSSH client.',
          cause,
        });
      }
    },
    explain: (stderr) => explainLoginFailure(host, stderr),
  };
}
