// The plain questions: from a list, a line of text, a file. Dismissing one cancels the command.
import * as vscode from 'vscode';
import { cancelled } from '../../../base/errors';
import { WentBack, type Step } from '../steps';
import type { Choice, ReadTyped, TextQuestion } from '../dialogs';
import { answered } from './messages';
import { plainText } from './plainText';

type Item<T> = vscode.QuickPickItem & { readonly choice?: Choice<T> };

/** Asks for one of several values. All that it shows stays text. */
export async function choose<T>(
  title: string,
  placeholder: string,
  choices: readonly Choice<T>[],
  step?: Step,
  readTyped?: ReadTyped<T>,
): Promise<T> {
  const list = listOf(title, placeholder, choices);
  const { items } = list;
  const typed = (): Item<T> | undefined =>
    readTyped && list.value.trim() ? typedItem(readTyped(list.value.trim())) : undefined;
  const followTyping = (): void => {
    const item = typed();
    list.items = item ? [item] : items;
  };
  if (readTyped) list.onDidChangeValue(followTyping);
  if (step?.said) {
    const earlier = items.filter((item) => step.said?.includes(keyOf(item)));
    if (readTyped && earlier.length === 0) {
      list.value = step.said[0]?.split('\n')[0] ?? '';
      followTyping();
    } else list.activeItems = earlier;
  }
  const { value } = await ask(list, step, () => {
    // Enter may come before the list has followed the typing.
    const item = typed();
    return item ? item.choice && accept([item], step)[0] : accept(list.selectedItems, step)[0];
  });
  return value;
}

function typedItem<T>(read: Choice<T> | string): Item<T> {
  if (typeof read !== 'string') return { ...itemOf(read), alwaysShow: true };
  return { label: plainText(read), iconPath: new vscode.ThemeIcon('warning'), alwaysShow: true };
}

/** Like `choose`, but what is typed is the answer where `isAnswer` says so. */
export async function chooseOrType(
  title: string,
  placeholder: string,
  choices: readonly Choice<string>[],
  isAnswer: (typed: string) => boolean,
): Promise<string> {
  const list = listOf(title, placeholder, choices);
  const { items } = list;
  list.onDidChangeValue((typed) => {
    list.items = isAnswer(typed) ? [{ label: plainText(typed), alwaysShow: true }] : items;
  });
  // Enter may come before the list has followed the typing.
  return ask(list, undefined, () =>
    isAnswer(list.value) ? list.value : accept(list.selectedItems)[0]?.value,
  );
}

/** Asks for one or more. Enter with no box ticked takes the highlighted item, and not nothing. */
export function chooseSome<T>(
  title: string,
  placeholder: string,
  choices: readonly Choice<T>[],
): Promise<T[]> {
  const list = withBoxes(listOf(title, placeholder, choices));
  return ask(list, undefined, () => {
    const some = accept(list.selectedItems.length > 0 ? list.selectedItems : list.activeItems);
    return some.length > 0 ? some.map(({ value }) => value) : undefined;
  });
}

/** Asks for any number, where none is an answer too. */
export function chooseAny<T>(
  title: string,
  placeholder: string,
  choices: readonly Choice<T>[],
  step?: Step,
): Promise<T[]> {
  const list = withBoxes(listOf(title, placeholder, choices), step?.said);
  return ask(list, step, () => accept(list.selectedItems, step).map(({ value }) => value));
}

export function askText(
  options: TextQuestion,
  findFault: (value: string) => string | undefined,
  step?: Step,
): Promise<string> {
  const { placeHolder: placeholder, value = '', password = false, keepsSpaces, ...rest } = options;
  const box = vscode.window.createInputBox();
  Object.assign(box, { value: step?.said?.[0] ?? value, placeholder, password, ...rest });
  box.title &&= plainText(box.title);
  box.prompt &&= plainText(box.prompt);
  const answer = (): string => (keepsSpaces ? box.value : box.value.trim());
  const check = (): string | undefined => (box.validationMessage = findFault(answer()));
  box.onDidChangeValue(check);
  return ask(box, step, () => {
    if (check()) return undefined;
    if (step) step.said = [box.value];
    return answer();
  });
}

export function askForFile(options: vscode.OpenDialogOptions): Promise<vscode.Uri> {
  return answered(vscode.window.showOpenDialog(options).then((uris) => uris?.[0]));
}

function listOf<T>(
  title: string,
  placeholder: string,
  choices: readonly Choice<T>[],
): vscode.QuickPick<Item<T>> {
  const groups = [...new Set(choices.map(({ group }) => group))];
  const items = groups.flatMap((name): Item<T>[] => [
    { label: name ?? '', kind: vscode.QuickPickItemKind.Separator },
    ...choices.filter(({ group }) => group === name).map(itemOf),
  ]);
  const list = vscode.window.createQuickPick<Item<T>>();
  const settings = { title: plainText(title), placeholder, matchOnDescription: true, items };
  return Object.assign(list, settings);
}

function itemOf<T>(choice: Choice<T>): Item<T> {
  return {
    label: plainText(choice.label),
    description: choice.description && plainText(choice.description),
    detail: choice.detail && plainText(choice.detail),
    iconPath: choice.icon === undefined ? undefined : new vscode.ThemeIcon(choice.icon),
    choice,
  };
}

function withBoxes<T>(
  list: vscode.QuickPick<Item<T>>,
  ticked?: readonly string[],
): vscode.QuickPick<Item<T>> {
  list.canSelectMany = true;
  list.selectedItems = list.items.filter(
    (item) => ticked?.includes(keyOf(item)) ?? item.choice?.isTicked,
  );
  return list;
}

/** A list is made anew after a Back, so its items are known by what they say. */
function keyOf({ label, description = '' }: vscode.QuickPickItem): string {
  return `${label}\n${description}`;
}

function accept<T>(items: readonly Item<T>[], step?: Step): Choice<T>[] {
  if (step) step.said = items.map(keyOf);
  return items.flatMap(({ choice }) => choice ?? []);
}

/** Shows the input until Enter is pressed and `read` has an answer. */
function ask<T>(
  input: vscode.InputBox | vscode.QuickPick<vscode.QuickPickItem>,
  step: Step | undefined,
  read: () => T | undefined,
): Promise<T> {
  input.ignoreFocusOut = true;
  if (step?.canGoBack) input.buttons = [vscode.QuickInputButtons.Back];
  return new Promise<T>((resolve, reject) => {
    input.onDidAccept(() => {
      const answer = read();
      if (answer !== undefined) resolve(answer);
    });
    input.onDidTriggerButton(() => reject(new WentBack()));
    input.onDidHide(() => reject(cancelled()));
    input.show();
  }).finally(() => input.dispose());
}
