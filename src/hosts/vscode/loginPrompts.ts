import { once } from 'node:events';
import * as vscode from 'vscode';
import { oneAtATime, unlessAborted } from '../../base/async';
import { confirmPrompt, parseMenu, type LoginMenu } from '../../features/setup/loginQuestions';
import { dialogs } from '../../features/shared/vscode/dialogs';
import { plainText } from '../../features/shared/vscode/plainText';
import type { Prompt, Prompter } from '../../remote/login';

/** Shows every cluster's login prompts one at a time, since a second would dismiss the first. */
export function createPrompters(): (cluster: string) => Prompter {
  const takeTurn = oneAtATime();
  return (cluster) => (prompt, signal) =>
    takeTurn(async () =>
      signal.aborted ? undefined : unlessAborted(show(cluster, prompt, signal), signal),
    );
}

async function show(
  cluster: string,
  prompt: Prompt,
  signal: AbortSignal,
): Promise<string | undefined> {
  switch (prompt.kind) {
    case 'secret': {
      const menu = parseMenu(prompt.instructions, prompt.text);
      return askSecret(plainText(`Log in to ${cluster}`), menu, tokenFor(signal));
    }
    case 'host-key':
    case 'confirm':
      return confirmPrompt(dialogs, cluster, prompt);
    case 'notice': {
      const location = vscode.ProgressLocation.Notification;
      const options = { location, title: plainText(`${cluster}: ${prompt.text}`) };
      await vscode.window.withProgress(options, () => once(signal, 'abort'));
      return undefined;
    }
  }
}

async function askSecret(
  title: string,
  { lines, question }: LoginMenu,
  token: vscode.CancellationToken,
): Promise<string | undefined> {
  // An input box can't show lines, so a menu is a list first.
  const isMenu = lines.some(({ answer }) => answer !== undefined);
  if (isMenu) {
    const items = [
      ...lines.map(({ text, answer }) => ({ label: plainText(text), answer })),
      { label: '', kind: vscode.QuickPickItemKind.Separator, answer: undefined },
      { label: '$(key) Type a Passcode…', answer: undefined },
    ];
    const choice = await pickLine(items, { title, placeHolder: plainText(question) }, token);
    if (!choice || choice.answer !== undefined) return choice?.answer;
  }
  const said = isMenu ? [] : lines.map(({ text }) => text);
  return vscode.window.showInputBox(
    {
      title,
      prompt: plainText([...said, question].join(' ')),
      password: true,
      ignoreFocusOut: true,
      // A stray Enter must not cost an attempt.
      validateInput: (value) =>
        value === '' && /password|code/i.test(question) ? 'Type it, or press Escape.' : undefined,
    },
    token,
  );
}

interface Line extends vscode.QuickPickItem {
  readonly answer: string | undefined;
}

/** Starts on the first choice. What is typed, as by a YubiKey, is the answer itself. */
function pickLine(
  items: readonly Line[],
  { title, placeHolder }: vscode.QuickPickOptions,
  token: vscode.CancellationToken,
): Promise<Pick<Line, 'answer'> | undefined> {
  const picker = vscode.window.createQuickPick<Line>();
  picker.title = title;
  picker.placeholder = placeHolder;
  picker.ignoreFocusOut = true;
  picker.items = items.map((item) => ({ ...item, alwaysShow: true }));
  picker.activeItems = picker.items.filter(({ answer }) => answer !== undefined).slice(0, 1);
  token.onCancellationRequested(() => picker.hide());
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      const typed = picker.value.trim();
      resolve(typed ? { answer: typed } : picker.selectedItems[0]);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}

function tokenFor(signal: AbortSignal): vscode.CancellationToken {
  const source = new vscode.CancellationTokenSource();
  signal.addEventListener('abort', () => source.cancel());
  return source.token;
}
