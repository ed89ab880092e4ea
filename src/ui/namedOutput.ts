import * as vscode from 'vscode';

const channels = new Map<string, vscode.OutputChannel>();

/** Empties and shows a channel for another program's words. It is made on first use. */
export function freshOutput(name: string): vscode.OutputChannel {
  const channel = channels.get(name) ?? vscode.window.createOutputChannel(name);
  channels.set(name, channel);
  channel.clear();
  channel.show(true);
  return channel;
}
