import { sleep } from '../../base/async';
import { cancelled, hasKind, toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { Session } from '../../cluster/connection';
import type { RemoteCommand } from '../../remote/command';
import { HeldShell } from '../../remote/heldShell/heldShell';
import { Login } from '../../remote/login';
import type { TransferOptions } from '../../remote/transfer/items';
import { Transfer, weightOf, type Sized } from '../../remote/transfer/transfer';

/** Less is over before a channel would be open. */
const WORTH_A_CHANNEL_BYTES = 4 * 1024 * 1024;
const RETRY_DELAYS_S = [0, 1, 2, 5, 10, 20, 30, 60];

/**
 * A transfer's way to the cluster: a channel of its own where the login can be shared, and the
 * held shell until that is open or where there can be none. It never logs in a second time.
 */
class Lane {
  private session: Session | undefined;
  private login: Login | undefined;
  private own: HeldShell | undefined;

  constructor(
    private readonly cluster: Cluster,
    private wantsChannel: boolean,
  ) {}

  async run<T>(command: RemoteCommand<T>, signal?: AbortSignal): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      let shell: HeldShell | undefined;
      try {
        shell = this.shellOf(await this.cluster.connection.resume(signal));
        return command.parse(await shell.request(command, signal));
      } catch (error) {
        // A shell that we close, as when its login has gone, cancels its requests.
        const wasClosed = shell && hasKind(error, 'cancelled') && !signal?.aborted;
        const isOffline = hasKind(error, 'connection-lost', 'unreachable', 'unknown-host');
        const delay = RETRY_DELAYS_S[attempt];
        if (!(wasClosed || isOffline) || delay === undefined) throw error;
        await sleep(delay * 1000, signal);
      }
    }
  }

  close(): void {
    this.wantsChannel = false;
    this.closeChannel();
  }

  private shellOf(session: Session): HeldShell {
    if (session !== this.session) {
      this.session = session;
      this.closeChannel();
      if (this.wantsChannel && session.transport.canJoin) void this.holdChannel(session);
    }
    return this.own ?? session.shell;
  }

  private async holdChannel({ transport, shell }: Session): Promise<void> {
    const login = (this.login = new Login('join'));
    // A site may allow one session only.
    const own = await HeldShell.open(transport, login).catch(() => undefined);
    if (own && this.login === login) {
      this.own = own;
      await Promise.race([own.closed, shell.closed]);
    }
    if (this.own === own) this.own = undefined;
    own?.close();
  }

  private closeChannel(): void {
    this.login?.giveUp(cancelled());
    this.own?.close();
    this.login = this.own = undefined;
  }
}

export async function withTransfer<T>(
  cluster: Cluster,
  files: readonly Sized[],
  options: TransferOptions,
  work: (transfer: Transfer) => Promise<T>,
): Promise<T> {
  const lane = new Lane(cluster, weightOf(files) >= WORTH_A_CHANNEL_BYTES);
  try {
    return await work(new Transfer(lane.run.bind(lane), files, options));
  } catch (error) {
    throw toHpcError(error);
  } finally {
    lane.close();
  }
}
