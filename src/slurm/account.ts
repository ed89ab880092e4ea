import { HpcError } from '../base/errors';
import { script, stdoutOf, type RemoteCommand } from '../ssh/command';
import accountScript from './account.sh';

export interface Account {
  readonly user: string;
  readonly home: string;
}

/** Who we are on a host, provided that it has Slurm. */
export function readAccount(host: string): RemoteCommand<Account> {
  return {
    ...script('account', accountScript, []),
    parse(output) {
      const [user = '', home = '', ...missing] = stdoutOf(output, {
        summary: `Can't run commands on ${host}.`,
        nextStep: 'Check that it has bash and the GNU core utilities.',
      })
        .split('\0')
        .slice(0, -1);
      if (missing.length === 0) return { user, home };
      throw new HpcError('no-slurm', `${host} has no Slurm: ${missing.join(', ')} not found.`, {
        nextStep: "Use the cluster's login node, or load Slurm in your shell's profile there.",
      });
    },
  };
}
