import * as vscode from 'vscode';
import { dialogs } from '../../shared/vscode/dialogs';
import { showingErrors, type Reporter } from '../../shared/vscode/messages';
import { fullMessageOf } from '../../shared/vscode/nextStep';
import type { TransferDialogs } from '../questions';

export function transferDialogs(reporter: Reporter): TransferDialogs {
  return {
    ...dialogs,
    output: reporter.output,
    openLink: (url) => vscode.env.openExternal(vscode.Uri.parse(url)),
    describeError: fullMessageOf,
    showingErrors: (work) => showingErrors(reporter, work),
  };
}
