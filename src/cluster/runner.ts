import { hasKind, messageOf } from '../base/errors';
import type { Log } from '../base/log';
import { oneLine } from '../base/text';
import { labelOf, type RemoteCommand } from '../remote/command';
import type { Connection } from './connection';

/** Runs commands over a cluster's connection, and logs each with its time. */
export class Runner {
  constructor(
    private readonly name: string,
    private readonly connection: Connection,
    private readonly log: Log,
  ) {}

  async run<T>(command: RemoteCommand<T>, signal?: AbortSignal): Promise<T> {
    try {
      return await this.send(command, signal);
    } catch (error) {
      // A link that died while the laptop slept shows only when it is used.
      if (!hasKind(error, 'connection-lost')) throw error;
      return this.send(command, signal);
    }
  }

  private async send<T>(command: RemoteCommand<T>, signal?: AbortSignal): Promise<T> {
    const { shell } = await this.connection.resume(signal);
    const startedAt = Date.now();
    const describe = (result: string): string =>
      oneLine(`${this.name}: ${labelOf(command)}: ${result} (${Date.now() - startedAt} ms)`);
    const output = await shell.request(command, signal).catch((error: unknown) => {
      this.log.warn(describe(messageOf(error)));
      throw error;
    });
    this.log.info(describe(`exit ${output.exitCode}`));
    return command.parse(output);
  }
}
