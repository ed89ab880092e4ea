import type { Finding } from '../findings';
import type { Context, Language, Source } from '../language';
import { scanShell, type ShellCommand } from '../shell';
import type { Fragment } from '../spans';
import { checkCommands, isWorthChecking } from './checkCommands';
import { checkFile, checkLateDirectives, checkLookalikes, lateDirectives } from './checkFile';
import { checkOptions } from './checkOptions';
import { checkRequest } from './checkRequest';
import { checkSite } from './checkSite';
import { complete } from './complete';
import { hints, hover, outline } from './explain';
import { parseScript, type Script } from './script';

const PROSE = /\.(md|markdown|rst|html?|ipynb|tex)$/i;
const SHELL_FILE = /\.(sh|bash|job|sl|batch|sub)$/i;
const OTHER_INTERPRETER = /^#!.*\b(python|perl|ruby|Rscript|julia|node)/;

/** In another language we can't tell code from strings, so its commands go unchecked. */
function shellOf({ text, body }: Script): { commands: ShellCommand[]; comments: Fragment[] } {
  const commands: ShellCommand[] = [];
  if (OTHER_INTERPRETER.test(text)) return { commands, comments: [] };
  const comments = scanShell(body, (command) => {
    if (isWorthChecking(command)) commands.push(command);
  });
  return { commands, comments };
}

/** A script that only writes directives, into a here-document or a string, is not itself a job. */
function recognises(path: string, text: string): boolean {
  if (/\.(sbatch|slurm)$/i.test(path)) return true;
  if (PROSE.test(path) || !/#SBATCH/i.test(text)) return false;
  const script = parseScript(text.replace(/\r(?!\n)/g, '\n'));
  if (script.directives.length > 0) return true;
  if (!text.startsWith('#!') && !SHELL_FILE.test(path)) return false;
  return (
    checkLookalikes(script).length > 0 ||
    lateDirectives(shellOf(script).comments, script.text).length > 0
  );
}

function check(source: Source, { site, cluster }: Context): Finding[] {
  const script = parseScript(source.text);
  const { commands, comments } = shellOf(script);
  const requests = script.components.flatMap((part) => checkRequest(part, { site, cluster }));
  const isSiteOption = ({ code, span }: Finding): boolean =>
    code === 'unknown-option' &&
    (cluster?.facts.options.includes(source.text.slice(span.start, span.end)) ?? false);
  return [
    ...checkFile(source),
    ...checkLookalikes(script),
    ...checkLateDirectives(script, comments),
    ...checkOptions(script, requests).filter((finding) => !isSiteOption(finding)),
    ...checkCommands(script, commands),
    ...(site ? checkSite(script, site, cluster?.facts) : []),
  ];
}

export const sbatch: Language = {
  id: 'sbatch',
  recognises,
  check,
  complete,
  hover,
  hints,
  outline,
};
