import * as vscode from 'vscode';
import { toHpcError } from '../../base/errors';
import { showError } from '../messages';
import { attachCommands } from './attach';
import { clusterCommands } from './clusters';
import type { Command, Services } from './command';
import { jobCommands } from './jobs';
import { storageCommands } from './storage';
import { submitCommands } from './submit';

export function registerCommands(services: Services): vscode.Disposable {
  const commands: Record<string, Command> = {
    ...clusterCommands,
    ...jobCommands,
    ...submitCommands,
    ...attachCommands,
    ...storageCommands,
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([id, command]) =>
      vscode.commands.registerCommand(id, (...args: never[]) => run(services, command, args)),
    ),
  );
}

async function run(services: Services, command: Command, args: never[]): Promise<unknown> {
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
