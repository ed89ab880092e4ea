import { HpcError } from '../../base/errors';
import { runProgram } from '../../base/programs';
import { configArgs, findSsh, type SshSettings } from '../sshProgram';

/** The settings that ssh would use for a host, by lower-case keyword. Connects to nothing. */
export async function effectiveConfig(
  settings: SshSettings,
  host: string,
): Promise<Map<string, string>> {
  const ssh = await findSsh(settings);
  const result = await runProgram(ssh, [...configArgs(settings), '-G', '--', host]);
  if (!result.succeeded) {
    throw new HpcError('ssh-config', "ssh can't use the SSH config.", {
      command: `ssh -G ${host}`,
      stderr: result.stderr,
      nextStep: 'Correct what ssh names, then try again.',
    });
  }
  const lines = result.stdout.matchAll(/^(\S+) (.*)$/gm);
  return new Map([...lines].map(([, keyword = '', value = '']) => [keyword, value]));
}
