// The plain questions: one of a list, a line of text, a file. Dismissing one cancels the command.
import * as vscode from 'vscode';
import { answered } from './messages';
import { plainText } from './plainText';

export interface Choice<T> {
  readonly label: string;
  readonly description?: string;
  readonly detail?: string;
  /** The heading that it is listed under. Choices keep their order within a heading. */
  readonly group?: string;
  readonly value: T;
}

/** Asks for one of several values. All that it shows stays text. */
export async function choose<T>(
  title: string,
  placeHolder: string,
  choices: readonly Choice<T>[],
): Promise<T> {
  const groups = [...new Set(choices.map(({ group }) => group))];
  const items = groups.flatMap((name): (vscode.QuickPickItem & { choice?: Choice<T> })[] => [
    { label: name ?? '', kind: vscode.QuickPickItemKind.Separator },
    ...choices
      .filter(({ group }) => group === name)
      .map((choice) => ({
        label: plainText(choice.label),
        description: choice.description && plainText(choice.description),
        detail: choice.detail && plainText(choice.detail),
        choice,
      })),
  ]);
  const options = { title: plainText(title), placeHolder, ignoreFocusOut: true };
  const picked = vscode.window.showQuickPick(items, options);
  return (await answered(picked.then((item) => item?.choice))).value;
}

/** Asks for one or more. Enter with no box ticked takes the highlighted item, and not nothing. */
export function chooseSome<Item extends vscode.QuickPickItem>(
  title: string,
  placeholder: string,
  items: readonly Item[],
): Promise<readonly Item[]> {
  const picker = vscode.window.createQuickPick<Item>();
  Object.assign(picker, {
    title,
    placeholder,
    canSelectMany: true,
    matchOnDescription: true,
    ignoreFocusOut: true,
    items,
  });
  const picked = new Promise<readonly Item[] | undefined>((resolve) => {
    picker.onDidAccept(() => {
      const some = picker.selectedItems.length > 0 ? picker.selectedItems : picker.activeItems;
      if (some.length > 0) resolve(some);
    });
    picker.onDidHide(() => resolve(undefined));
  });
  picker.show();
  return answered(picked.finally(() => picker.dispose()));
}

export async function askText(
  options: vscode.InputBoxOptions,
  findFault: (value: string) => string | undefined,
): Promise<string> {
  const validateInput = (value: string): string | undefined => findFault(value.trim());
  const box = vscode.window.showInputBox({ ...options, ignoreFocusOut: true, validateInput });
  return (await answered(box)).trim();
}

export function askForFile(options: vscode.OpenDialogOptions): Promise<vscode.Uri> {
  return answered(vscode.window.showOpenDialog(options).then((uris) => uris?.[0]));
}
