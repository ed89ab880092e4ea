import assert from 'node:assert/strict';
import { cancelled } from '../../src/base/errors';
import {
  withSafeDefault,
  type Buttons,
  type Choice,
  type Dialogs,
} from '../../src/features/shared/dialogs';
import { WentBack, type Step } from '../../src/features/shared/steps';

/** Enter alone: the first choice, the ticked ones, or the text that is there already. */
export const ENTER = Symbol('Enter');
export const ESCAPE = Symbol('Escape');
export const BACK = Symbol('Back');

/** What is typed over a list that takes it as an answer. */
export class Typed {
  constructor(readonly text: string) {}
}

type Pattern = string | RegExp;
type Answer = Pattern | Pattern[] | Typed | symbol;

export interface Shown {
  /** All the words of the question, a part to a line. */
  text: string;
  /** Each as "label description detail". */
  choices: string[];
}

const matches = (text: string, pattern: Pattern) =>
  typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text);
const lines = (...parts: (string | undefined)[]) => parts.filter(Boolean).join('\n');
const wordsOf = ({ label, description, detail }: Choice<unknown>) =>
  [label, description, detail].filter(Boolean).join(' ');

/** Answers the questions that it was told to expect, in order. Any other fails the test. */
export class ScriptedUser implements Dialogs {
  readonly asked: Shown[] = [];
  readonly told: { severity: string; message: string; buttons: Buttons }[] = [];
  /** The titles and reports of progress. */
  readonly progress: string[] = [];
  /** Its `abort()` is the Cancel button of the latest progress. */
  cancel = new AbortController();
  private readonly script: [Pattern, Answer][] = [];

  /** An answer is part of a choice's words, a list of those, text to type, or one of the keys. */
  answers(question: Pattern, answer: Answer): this {
    this.script.push([question, answer]);
    return this;
  }

  /** Fails if an expected question never came. */
  done(): void {
    assert.deepEqual(this.script.splice(0), [], 'questions that were not asked');
  }

  /** The latest notification that matches. */
  wasTold(pattern: Pattern) {
    const found = this.told.findLast(({ message }) => matches(message, pattern));
    assert.ok(found, `not told ${String(pattern)}, but ${JSON.stringify(this.told)}`);
    return found;
  }

  /** A typed text that is refused shows the question again, with the fault as its last line. */
  choose: Dialogs['choose'] = async (title, placeholder, choices, step, readTyped) => {
    let text = lines(title, placeholder);
    while (readTyped && this.script[0]?.[1] instanceof Typed) {
      const read = readTyped((this.next({ text, choices: [] }) as Typed).text);
      if (typeof read !== 'string') return read.value;
      text = lines(title, placeholder, read);
    }
    return this.pick(text, choices, choices.slice(0, 1), step)[0]!;
  };

  chooseSome: Dialogs['chooseSome'] = async (title, placeholder, choices) => {
    const ticked = choices.filter(({ isTicked }) => isTicked);
    return this.pick(lines(title, placeholder), choices, ticked[0] ? ticked : choices.slice(0, 1));
  };

  chooseAny: Dialogs['chooseAny'] = async (title, placeholder, choices, step) => {
    const ticked = choices.filter(({ isTicked }) => isTicked);
    return this.pick(lines(title, placeholder), choices, ticked, step);
  };

  /** A text that is refused shows the question again, with the fault as its last line. */
  askText: Dialogs['askText'] = async (question, findFault, step) => {
    const { title, prompt, placeHolder } = question;
    let value = step?.said?.[0] ?? question.value ?? '';
    let fault: string | undefined;
    const typed = () => (question.keepsSpaces ? value : value.trim());
    do {
      const answer = this.next({
        text: lines(title, prompt, placeHolder, value, fault),
        choices: [],
      });
      this.leaveOn(answer, step);
      if (answer !== ENTER) value = String(answer);
    } while ((fault = findFault(typed())));
    if (step) step.said = [value];
    return typed();
  };

  confirm: Dialogs['confirm'] = async (question, detail, ...buttons) => {
    const answer = this.next({ text: lines(question, detail), choices: buttons });
    if (answer === ESCAPE) return undefined;
    if (answer === ENTER) return buttons.find((label) => label === withSafeDefault(buttons)[0]);
    const button = buttons.find((label) => label === answer);
    assert.ok(button, `no button ${String(answer)} among ${buttons.join(', ')}`);
    return button;
  };

  notify: Dialogs['notify'] = (severity, message, buttons = {}) =>
    void this.told.push({ severity, message, buttons });

  withProgress: Dialogs['withProgress'] = (title, work) =>
    work({ ...this.begin(title), report: (message) => this.progress.push(message) });
  withStatusProgress: Dialogs['withStatusProgress'] = (title, work) => {
    this.progress.push(title);
    return work;
  };
  withLateProgress: Dialogs['withLateProgress'] = (title, work) => work(this.begin(title));
  withTransferProgress: Dialogs['withTransferProgress'] = (title, work) => work(this.begin(title));

  private begin(title: string) {
    this.progress.push(title);
    return { signal: (this.cancel = new AbortController()).signal };
  }

  private pick<T>(text: string, choices: readonly Choice<T>[], byEnter: Choice<T>[], step?: Step) {
    const answer = this.next({ text, choices: choices.map(wordsOf) });
    this.leaveOn(answer, step);
    const find = (pattern: Pattern) => {
      const choice =
        choices.find(({ label }) => label === pattern) ??
        choices.find((other) => matches(wordsOf(other), pattern));
      assert.ok(choice, `no ${String(pattern)} among:\n${choices.map(wordsOf).join('\n')}`);
      return choice;
    };
    assert.ok(!(answer instanceof Typed), 'this list takes no typed answer');
    const chosen = typeof answer === 'symbol' ? byEnter : [answer].flat().map(find);
    if (step) step.said = chosen.map(wordsOf);
    return chosen.map(({ value }) => value);
  }

  private next(shown: Shown): Answer {
    this.asked.push(shown);
    const [question, answer] = this.script.shift() ?? [];
    const isExpected = question !== undefined && matches(shown.text, question);
    assert.ok(isExpected, `expected ${String(question)}, but was asked ${JSON.stringify(shown)}`);
    return answer!;
  }

  private leaveOn(answer: Answer, step?: Step): void {
    if (answer === ESCAPE) throw cancelled();
    if (answer !== BACK) return;
    assert.ok(step?.canGoBack, 'this question has no Back button');
    throw new WentBack();
  }
}
