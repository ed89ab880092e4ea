import { hasKind } from '../base/errors';
import { builtinTransport } from '../remote/builtin/transport';
import { routeTo } from '../remote/config/effective';
import { localTransport } from '../remote/localTransport';
import type { AskpassFiles } from '../remote/openssh/askpass';
import { openSshTransport } from '../remote/openssh/transport';
import { inspectSsh } from '../remote/openssh/version';
import type { SshSettings } from '../remote/sshProgram';
import type { Transport } from '../remote/transport';
import type { ClusterConfig } from './settings';

/** With none named, the user's ssh, or the built-in client where they have no usable one. */
export async function chooseTransport(
  { host, transport }: ClusterConfig,
  settings: SshSettings,
  files: AskpassFiles,
): Promise<Transport> {
  if (transport === 'local') return localTransport;
  if (transport !== 'builtin') {
    const ssh = await inspectSsh(settings).catch((error: unknown) => {
      if (transport === 'openssh' || !hasKind(error, 'no-ssh')) throw error;
    });
    if (ssh && (ssh.isUsable || transport === 'openssh')) {
      return openSshTransport(host, ssh, settings, files);
    }
  }
  return builtinTransport(host, () => routeTo(settings, host));
}
