import { cancelled } from '../../base/errors';
import type { TransferOptions } from '../../remote/transfer/items';
import type { Step } from './steps';

export interface Choice<T> {
  readonly label: string;
  readonly description?: string;
  readonly detail?: string;
  /** A codicon's name. */
  readonly icon?: string;
  /** The heading that it is listed under. Choices keep their order within a heading. */
  readonly group?: string;
  /** Whether its box starts out ticked, where there are boxes. */
  readonly isTicked?: boolean;
  readonly value: T;
}

/** What the text that is typed over a list stands for, or why it can't be taken. */
export type ReadTyped<T> = (text: string) => Choice<T> | string;

export interface TextQuestion {
  readonly title?: string;
  readonly prompt?: string;
  readonly placeHolder?: string;
  readonly value?: string;
  readonly valueSelection?: [number, number];
  readonly password?: boolean;
  /** Other answers are trimmed. */
  readonly keepsSpaces?: boolean;
}

export type Severity = 'Information' | 'Warning' | 'Error';

/** What each button of a notification does, by its label. */
export type Buttons = Readonly<Record<string, () => unknown>>;

export interface Progress {
  readonly signal?: AbortSignal;
  readonly report?: (message: string) => void;
}

/** As an answer of `confirm`, it replaces the button "Cancel", which would mislead beside "Cancel Job". */
export const KEEP = 'Keep';

const GO_BACK = 'Go Back';

/** The buttons of `confirm`. Enter takes the first, which must not be one that overrides a warning. */
export function withSafeDefault(answers: readonly string[]): readonly string[] {
  return answers[0]?.endsWith(' Anyway') ? [GO_BACK, ...answers] : answers;
}

/** How a host talks with its user. All that is shown stays text, and dismissing a question cancels. */
export interface Dialogs {
  readonly choose: <T>(
    title: string,
    placeholder: string,
    choices: readonly Choice<T>[],
    step?: Step,
    /** With this, typing gives an answer of its own and doesn't filter, where a host can do so. */
    readTyped?: ReadTyped<T>,
  ) => Promise<T>;
  /** For one or more. */
  readonly chooseSome: <T>(
    title: string,
    placeholder: string,
    choices: readonly Choice<T>[],
  ) => Promise<T[]>;
  /** For any number, where none is an answer too. */
  readonly chooseAny: <T>(
    title: string,
    placeholder: string,
    choices: readonly Choice<T>[],
    step?: Step,
  ) => Promise<T[]>;
  readonly askText: (
    question: TextQuestion,
    findFault: (value: string) => string | undefined,
    step?: Step,
  ) => Promise<string>;
  /** A modal question. Dismissing this one gives undefined, as the work may go on without. */
  readonly confirm: <Answer extends string>(
    question: string,
    detail: string,
    ...answers: Answer[]
  ) => Promise<Answer | undefined>;
  /** Returns at once: nothing ever waits for a notification to be dismissed. */
  readonly notify: (severity: Severity, message: string, buttons?: Buttons) => void;
  readonly withProgress: <T>(title: string, work: (progress: Progress) => Promise<T>) => Promise<T>;
  /** For a short wait, which can't be cancelled. */
  readonly withStatusProgress: <T>(title: string, work: Promise<T>) => Promise<T>;
  /** Shows progress only if the work turns out to be slow. */
  readonly withLateProgress: <T>(
    title: string,
    work: (progress: { signal: AbortSignal }) => Promise<T>,
  ) => Promise<T>;
  readonly withTransferProgress: <T>(
    title: string,
    work: (options: TransferOptions) => Promise<T>,
  ) => Promise<T>;
}

/** Dismissing a question cancels the whole command. */
export async function answered<T>(question: PromiseLike<T | undefined>): Promise<T> {
  const answer = await question;
  if (answer === undefined) throw cancelled();
  return answer;
}
