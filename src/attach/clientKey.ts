import * as fs from 'node:fs/promises';
import { HpcError } from '../base/errors';
import { ifExists, withLock } from '../base/files';
import { runProgram } from '../base/programs';
import { findSshKeygen, type SshSettings } from '../ssh/sshProgram';

/** The public half of the key that opens our jobs, made on first use. It opens nothing else. */
export async function ensureClientKey(file: string, settings: SshSettings): Promise<string> {
  const keygen = await findSshKeygen(settings);
  const run = async (...args: string[]): Promise<string> => {
    const { succeeded, stdout, stderr } = await runProgram(keygen, [...args, '-f', file]);
    if (succeeded) return stdout;
    throw new HpcError('local-file', `Can't use the key ${file}.`, {
      stderr,
      nextStep: 'Delete that file, and a new key is made.',
    });
  };
  return withLock(file, async () => {
    if (!(await ifExists(fs.stat(file)))) await run('-q', '-t', 'ed25519', '-N', '', '-C', '');
    return (await run('-y', '-P', '')).trim();
  });
}
