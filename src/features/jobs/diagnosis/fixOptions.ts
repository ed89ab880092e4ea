// A fix as options for a new job, where the script is not what decides.
import { HpcError } from '../../../base/errors';
import { directiveWords, hasOption, optionValue } from '../../../languages/sbatch/directives';
import { quoted } from '../../../languages/sbatch/edit';
import { rivalsOf } from '../../../languages/sbatch/rivals';
import type { Job } from '../../../slurm/job';
import { editsFor, type Fix } from './fixes';

export interface OptionChanges {
  /** The names of the options to leave out. */
  readonly except: readonly string[];
  readonly added: readonly string[];
}

/** Whether an edit to the script would lose to the command line. */
export function isOverridden({ options = [] }: Fix, sbatchArgs: readonly string[]): boolean {
  return [...options, ...options.flatMap(rivalsOf)].some((name) => hasOption(sbatchArgs, name));
}

export function canBeOptions({ options, command, question }: Fix): boolean {
  return options !== undefined || /^export /.test(command?.(question?.value ?? '') ?? '');
}

/** `words` are all of the job's options, its directives first. */
export function optionsFor(
  fix: Fix,
  job: Job,
  words: readonly string[],
  answer: string,
): OptionChanges {
  if (fix.command) return exporting(fix.command(answer), words);
  const script = `#SBATCH ${words.map(quoted).join(' ')}\n`;
  const edited = editsFor(fix, job, script, answer)
    .toSorted((a, b) => b.start - a.start)
    .reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), script);
  const written = (all: readonly string[], name: string): string | undefined => {
    const value = optionValue(all, name);
    return hasOption(all, name) ? `--${name}${value === undefined ? '' : `=${value}`}` : undefined;
  };
  const after = directiveWords(edited);
  const names = (fix.options ?? []).filter((name) => written(after, name) !== written(words, name));
  if (names.length === 0) {
    throw new HpcError(
      'bad-input',
      `The job's options leave nothing to change for "${fix.title}".`,
      {
        nextStep: 'Set a value yourself.',
        action: 'submitWithOptions',
      },
    );
  }
  return {
    except: [...names, ...names.flatMap(rivalsOf)],
    added: names.flatMap((name) => written(after, name) ?? []),
  };
}

function exporting(command: string, words: readonly string[]): OptionChanges {
  const [, name, value] = /^export (\w+)=([^\s,$~"'`\\;]+)$/.exec(command) ?? [];
  if (name === undefined || value === undefined) {
    throw new HpcError('bad-input', 'No shell runs before this job, so that line is not read.', {
      nextStep: 'Write export NAME=VALUE, with no variable, ~, quote, space or comma in it.',
    });
  }
  // A list without ALL passes nothing else on, as NONE does.
  const others = (optionValue(words, 'export') ?? 'ALL')
    .split(',')
    .filter((item) => !/^(NONE|NIL)$/i.test(item) && !item.startsWith(`${name}=`));
  return { except: ['export'], added: [`--export=${[...others, `${name}=${value}`].join()}`] };
}
