import * as vscode from 'vscode';
import { answered } from '../messages';
import { plainText } from '../plainText';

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
