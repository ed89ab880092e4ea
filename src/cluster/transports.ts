import { HpcError } from '../base/errors';
import { localTransport } from '../ssh/localTransport';
import { openSshTransport } from '../ssh/openSshTransport';
import type { SshSettings } from '../ssh/sshProgram';
import type { Transport } from '../ssh/transport';
import type { ClusterConfig } from './settings';

export function transportFor(config: ClusterConfig, ssh: SshSettings): Transport {
  switch (config.transport) {
    case undefined:
    case 'openssh':
      return openSshTransport(config.host, ssh);
    case 'local':
      return localTransport;
    case 'builtin':
      throw new HpcError('unsupported', 'The built-in transport is not available yet.', {
        nextStep: `Remove "transport" from ${config.name} in hpc.clusters.`,
      });
  }
}
