import { toHpcError } from '../../base/errors';
import { showError } from '../messages';
import { attachCommands } from './attach';
import { attachedCommands } from './attached';
import { clusterCommands } from './clusters';
import type { Command, Services } from './command';
import { imageCommands } from './images';
import { fileCommands } from './files';
import { jobCommands } from './jobs';
import { languageCommands } from './languages';
import { nodeCommands } from './nodes';
import { storageCommands } from './storage';
import { submitCommands } from './submit';

export const COMMANDS = new Map<string, Command>(
  Object.entries({
    ...clusterCommands,
    ...jobCommands,
    ...submitCommands,
    ...nodeCommands,
    ...attachCommands,
    ...attachedCommands,
    ...fileCommands,
    ...storageCommands,
    ...imageCommands,
    ...languageCommands,
  }),
);

export async function dispatch(services: Services, id: string, args: never[]): Promise<unknown> {
  const command = COMMANDS.get(id);
  if (!command) throw new Error(`package.json declares ${id}, which has no handler.`);
  const argument: unknown = args[0];
  if (command.call && argument !== undefined) {
    return command.call(services, argument).catch((error: unknown) => {
      throw toHpcError(error);
    });
  }
  try {
    return await command.interact(services, ...args);
  } catch (error) {
    showError(error, services);
    return undefined;
  }
}
