// How a directive is written: what was pasted, misspaced, or left for a shell to expand.
import { checkInvisible, checkTypography } from '../characters';
import { cited, replaceWith, warning, type Finding } from '../findings';
import { checkPlaceholders } from '../placeholders';
import { between, fragment, matchesIn, type Span } from '../spans';
import type { Option } from './getopt';
import { OPTION_BY_NAME } from './options';
import type { Directive } from './script';
import type { Word } from './words';

const VARIABLE = /\$(\{[^{}]*\}|\([^()]*\)|\w+)|`[^`]*`/g;

/** What a file name pattern has in place of a variable. */
const PATTERN_FOR_VARIABLE = new Map(
  Object.entries({
    USER: '%u',
    SLURM_JOB_ID: '%j',
    SLURM_JOBID: '%j',
    SLURM_JOB_NAME: '%x',
    SLURM_ARRAY_JOB_ID: '%A',
    SLURM_ARRAY_TASK_ID: '%a',
  }),
);

export function checkSpelling({ code, words }: Directive): Finding[] {
  const findings = [...checkInvisible(code), ...checkTypography(code), ...checkPlaceholders(code)];
  words.forEach((word, index) => {
    const fault = word.raw.startsWith('-') && checkSyntax(word, words[index + 1], words[index + 2]);
    if (fault) findings.push(fault);
  });
  return findings;
}

function checkSyntax(word: Word, next?: Word, afterNext?: Word): Finding | undefined {
  const { raw } = word;
  const joint = raw.startsWith('--') ? '=' : ' ';
  const noSpaces = 'sbatch allows no space beside "=".';
  if (next?.raw === '=' && afterNext) {
    return respell(between(word, afterNext), noSpaces, raw + joint + afterNext.raw);
  }
  if (next && /^=./.test(next.raw)) {
    return respell(between(word, next), noSpaces, raw + joint + next.raw.slice(1));
  }
  if (next && /^--[\w-]+=$/.test(raw) && !next.raw.startsWith('-')) {
    return respell(between(word, next), noSpaces, raw + next.raw);
  }
  if (raw.startsWith('--')) return undefined;
  if (/^-\w=./.test(raw)) {
    const message = 'After a one-letter option, "=" becomes part of the value. Use a space.';
    return respell(word, message, raw.replace('=', ' '));
  }
  if (!OPTION_BY_NAME.has(raw.slice(1).split('=')[0] ?? '')) return undefined;
  const message = `With one hyphen, sbatch reads this as ${raw.slice(0, 2)}. A long option takes two.`;
  return respell(word, message, `-${raw}`);
}

function respell(span: Span, message: string, text: string): Finding {
  return warning('option-syntax', span, message, replaceWith(span, text));
}

export function checkExpansion({ spec, value }: Option): readonly Finding[] {
  if (!value || spec.valueType === 'text' || !/[$`~]/.test(value.raw)) return [];
  const written = fragment(value.raw, value.start);
  const findings = matchesIn(written, VARIABLE).map((variable) => {
    const name = variable.text.replace(/[${}]/g, '');
    const letter = spec.valueType === 'pattern' ? PATTERN_FOR_VARIABLE.get(name) : undefined;
    const advice = letter
      ? `Write ${letter}.`
      : "Write the value out, or give this option on sbatch's command line.";
    const message = `sbatch doesn't expand ${cited(variable)} in a directive. ${advice}`;
    return warning(
      'not-expanded',
      variable,
      message,
      letter ? replaceWith(variable, letter) : undefined,
    );
  });
  if (!/^~[\w-]*(\/|$)/.test(value.text)) return findings;
  const message = 'sbatch takes "~" for the name of a folder. Write the whole path.';
  return [...findings, warning('not-expanded', value, message)];
}
