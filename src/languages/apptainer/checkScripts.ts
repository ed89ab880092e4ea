import { checkInvisible, checkTypography } from '../characters';
import { info, replaceWith, warning, type Finding, type Fix } from '../findings';
import { invocationOf, programName, scanShell, type ShellCommand } from '../shell';
import { at, between, fragment, type Fragment } from '../spans';
import { bodyOf, headerValue, wordsOf, type Section, type Stage } from './definition';
import { instructionIn } from './dockerfile';
import { SECTIONS } from './keywords';

const PACKAGE_MANAGER = /^(apt|apt-get|aptitude|yum|dnf|microdnf|zypper)$/;
const ASKS_FIRST = /^(install|in|groupinstall|upgrade|dist-upgrade|full-upgrade|build-dep)$/;
const SAYS_YES =
  /^(-[a-zA-Z]*y[a-zA-Z]*|-qq+|--(yes|assume-?yes|non-interactive|no-confirm)|-n)$|^"?\$|\{\{/;
const CONFIGURED_YES = /assume-?yes|force-yes|alias apt/i;
const QUIET_DEBCONF = /DEBIAN_FRONTEND|debconf-set-selections|\/etc\/(localtime|timezone)/;
const SH_IS_DASH = /ubuntu|debian/i;

export function checkScripts(text: string, stage: Stage): Finding[] {
  const scripts = stage.sections.flatMap((section) => {
    const kind = SECTIONS.get(section.name)?.body;
    if (kind !== 'build' && kind !== 'run') return [];
    const body = bodyOf(text, section);
    const interpreter =
      kind === 'run'
        ? /^\s*#!(.*)/.exec(body.text)?.[1]
        : wordsOf(section).join(' ').split('-c ')[1];
    const isShell = interpreter === undefined || /sh\b/.test(interpreter);
    return isShell ? { section, body, isBuild: kind === 'build' } : [];
  });
  const building = scripts
    .filter(({ isBuild }) => isBuild)
    .map(({ body }) => body.text)
    .join('\n');
  const asks = { toGoOn: !CONFIGURED_YES.test(building), forZone: !QUIET_DEBCONF.test(building) };
  const base = headerValue(stage, 'From') ?? headerValue(stage, 'MirrorURL');
  const isDash = SH_IS_DASH.test(base?.text ?? '') && !building.includes('/bin/sh');

  return scripts.flatMap(({ section, body, isBuild }) => {
    const runsInSh = section.name === 'post' && wordsOf(section).length === 0;
    const findings = runsInSh ? checkShebang(section) : [];
    scanShell(body, (command) => {
      findings.push(...checkInstruction(text, command));
      for (const finding of checkPasted(command)) findings.push(finding);
      if (isBuild) findings.push(...checkInstall(command, asks));
      if (runsInSh && isDash) findings.push(...checkBashism(section, command));
    });
    return findings;
  });
}

function checkInstruction(text: string, { words }: ShellCommand): readonly Finding[] {
  const [first, second] = words;
  if (!first || !second || !/^[A-Z]+$/.test(first.text)) return [];
  const code = fragment(text.slice(first.start, words.at(-1)?.end), first.start);
  const instruction = instructionIn(code);
  return instruction
    ? [warning('dockerfile-syntax', first, instruction.message, instruction.fix)]
    : [];
}

/** Inside quotes, and in what echo prints, any character may be meant. */
function checkPasted({ words }: ShellCommand): Finding[] {
  if (/^(echo|printf)$/.test(words[0]?.text ?? '')) return [];
  return words
    .filter(({ text }) => !/["']/.test(text))
    .flatMap((word) => [
      ...checkInvisible(word),
      ...checkTypography(fragment(` ${word.text}`, word.start - 1)),
    ]);
}

function checkInstall(
  command: ShellCommand,
  asks: { toGoOn: boolean; forZone: boolean },
): readonly Finding[] {
  const invocation = invocationOf(command);
  const [program] = invocation;
  const name = programName(program);
  if (!program || !PACKAGE_MANAGER.test(name)) return [];
  const args = invocation.slice(1);
  const isVerb = ({ text }: Fragment): boolean =>
    ASKS_FIRST.test(text) || (text === 'update' && !name.startsWith('apt'));
  const verb = args.find(isVerb);
  if (!verb) return [];

  const findings: Finding[] = [];
  const isAnswered =
    command.isPiped || args.some(({ text }) => SAYS_YES.test(text) || text.startsWith('<'));
  if (asks.toGoOn && !isAnswered) {
    const message = `${name} may ask before it goes on, and nobody can answer in a build. Add -y.`;
    findings.push(
      warning(
        'interactive-install',
        between(program, verb),
        message,
        replaceWith(at(verb.end), ' -y', 'Add -y'),
      ),
    );
  }
  const tzdata = args.find(({ text }) => text === 'tzdata');
  if (tzdata && asks.forZone && name.startsWith('apt')) {
    const message =
      'tzdata asks for a time zone, even with -y. Set DEBIAN_FRONTEND=noninteractive in %post.';
    const fix = replaceWith(
      at(program.start),
      'DEBIAN_FRONTEND=noninteractive ',
      'Set DEBIAN_FRONTEND',
    );
    findings.push(warning('interactive-install', tzdata, message, fix));
  }
  return findings;
}

function checkBashism(post: Section, command: ShellCommand): Finding[] {
  const [word] = invocationOf(command);
  if (!word || !/^(source|\[\[|pushd|shopt)$/.test(word.text)) return [];
  const message = `%post runs in sh, which has no "${word.text}" on this base. Use bash.`;
  return [warning('bashism', word, message, runInBash(post))];
}

function checkShebang(post: Section): Finding[] {
  const [first] = post.lines;
  if (!first || !/^\s*#!.*bash/.test(first.text)) return [];
  const message = 'A #! line does nothing in %post. Name the shell after -c.';
  return [info('ignored-text', first, message, runInBash(post))];
}

function runInBash({ mark }: Section): Fix {
  return replaceWith(at(mark.end), ' -c /bin/bash', 'Run %post in bash');
}
