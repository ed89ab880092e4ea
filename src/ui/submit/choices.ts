import type * as vscode from 'vscode';
import type { Preset } from '../../attach/presets';
import { splitWords } from '../../languages/sbatch/directives';
import type { SubmitOptions } from '../../workflows/submit/submit';
import { remembered } from '../remembered';

const KEY = 'submit.choices';
const KEPT_SCRIPTS = 200;

/** What Submit with Options asks for. Lines are kept as they were typed. */
export interface Choices {
  /** Values by the long names of their sbatch options. */
  readonly overrides: Readonly<Record<string, string>>;
  readonly moreOptions: string;
  readonly args: string;
  readonly tokens: readonly string[];
  readonly isFrozen: boolean;
  /** For a file with no directives. Null stands for none, and undefined for not asked yet. */
  readonly preset?: string | null;
}

export const NO_CHOICES: Choices = {
  overrides: {},
  moreOptions: '',
  args: '',
  tokens: [],
  isFrozen: false,
};

/** The last choices for one script on one cluster. */
export class RememberedChoices {
  private readonly subject: string;

  constructor(
    private readonly memory: vscode.Memento,
    cluster: string,
    uri: string,
  ) {
    this.subject = `${cluster} ${uri}`;
  }

  get(): Choices {
    return { ...NO_CHOICES, ...new Map(this.all).get(this.subject) };
  }

  async set(choices: Choices): Promise<void> {
    const others = this.all.filter(([subject]) => subject !== this.subject);
    const latest: [string, Choices] = [this.subject, choices];
    await remembered(this.memory, KEY).set([...others, latest].slice(-KEPT_SCRIPTS));
  }

  private get all(): [string, Choices][] {
    return remembered(this.memory, KEY).get() ?? [];
  }
}

/** For a cluster that is renamed. A name may hold spaces, and a URI holds none. */
export async function moveChoices(memory: vscode.Memento, from: string, to: string): Promise<void> {
  const stored = remembered(memory, KEY);
  const moved = (subject: string): string => {
    const uri = subject.slice(subject.lastIndexOf(' '));
    return subject === from + uri ? to + uri : subject;
  };
  await stored.set((stored.get() ?? []).map(([subject, choices]) => [moved(subject), choices]));
}

/** The later of two options wins, so the user's choices beat the preset's. */
export function optionsFrom(
  choices: Choices,
  preset: Preset | undefined,
): SubmitOptions & { readonly sbatchArgs: string[] } {
  return {
    sbatchArgs: [
      ...(preset?.sbatchArgs ?? []),
      ...splitWords(choices.moreOptions),
      ...Object.entries(choices.overrides).map(([name, value]) => `--${name}=${value}`),
    ],
    args: splitWords(choices.args),
    tokens: [...new Set([...(preset?.tokens ?? []), ...choices.tokens])],
    isFrozen: choices.isFrozen,
  };
}
