import { cited, error, replaceWith, warning, type Finding } from '../findings';
import { matchesIn, slice, trim, type Fragment } from '../spans';
import { closest, didYouMean } from '../spelling';
import { bodyOf, wordsOf, type Section } from './definition';
import { isAppSection, SECTIONS } from './keywords';

/** The most that Go's scanner reads at once. */
const MAX_SECTION_BYTES = 64 * 1024;
const NAMES = [...SECTIONS.keys()];

/** Where a section stands among the stages. */
export interface Surroundings {
  /** Apptainer trims the space before the very first line of a file. */
  readonly opensFile: boolean;
  readonly earlierStages: ReadonlySet<string>;
}

export function checkSection(text: string, section: Section, around: Surroundings): Finding[] {
  const fault = checkName(section, around.opensFile);
  if (fault) return [fault];
  const { name, line, mark, args } = section;
  const findings: Finding[] = [];
  if (Buffer.byteLength(bodyOf(text, section).text) > MAX_SECTION_BYTES) {
    const message =
      "Apptainer can't read a section of over 64 KiB. Start another of the same name.";
    findings.push(error('bad-section', mark, message));
  }
  if (isAppSection(name) && !/^ \S/.test(args.text)) {
    const message = `%${name} needs an app's name, after exactly one space.`;
    findings.push((args.text === '' ? error : warning)('bad-section', line, message));
  }
  const words = wordsOf(section);
  if (/^(pre|setup|post)$/.test(name) && words.join() === '-c') {
    const fix = replaceWith(args, ' -c /bin/bash');
    findings.push(error('bad-section', line, '-c needs a shell after it.', fix));
  }
  if (/^(test|runscript|startscript)$/.test(name) && words[0] === '-c') {
    const message = `%${name} takes no -c. Name its shell in a #! line at the top of the section.`;
    findings.push(warning('bad-section', trim(args), message));
  }
  return name === 'files' ? [...findings, ...checkFiles(section, around)] : findings;
}

function checkName({ name, line, mark }: Section, opensFile: boolean): Finding | undefined {
  if (!SECTIONS.has(name)) {
    const [word = ''] = /^[a-z]*/.exec(name) ?? [];
    const fault = `There is no section ${cited(mark)}.`;
    if (SECTIONS.has(word)) {
      const rest = name.slice(word.length).trim();
      const fix = replaceWith(
        mark,
        rest ? `%${word} ${mark.text.slice(-rest.length)}` : `%${word}`,
      );
      return error(
        'unknown-section',
        mark,
        `${fault} Only a plain space may follow its name.`,
        fix,
      );
    }
    const longer = word.length > 2 ? NAMES.find((known) => known.startsWith(word)) : undefined;
    const meant = longer ?? closest(name, NAMES);
    if (meant === undefined) {
      const message = `${fault} Any line that starts with % opens one, even in a here-document.`;
      return error('unknown-section', mark, message);
    }
    const { advice, fix } = didYouMean(mark, `%${meant}`);
    return error('unknown-section', mark, `${fault} ${advice}`, fix);
  }
  if (mark.start > line.start && !opensFile) {
    const fix = replaceWith({ start: line.start, end: mark.start }, '', 'Remove the indent');
    return error('bad-section', mark, "A section's name has to start its line.", fix);
  }
  if (!isAppSection(name) || !/[A-Z]/.test(mark.text)) return undefined;
  return error(
    'bad-section',
    mark,
    'App sections are in lower case.',
    replaceWith(mark, `%${name}`),
  );
}

function checkFiles(section: Section, { earlierStages }: Surroundings): Finding[] {
  const findings = section.lines.flatMap(checkCopy);
  if (section.args.text.includes('{{')) return findings;
  const words = wordsOf(section);
  const [, stage = ''] = words;
  if (words.length === 0 || (words.length === 2 && earlierStages.has(stage))) return findings;
  const args = trim(section.args);
  if (words.length !== 2) {
    const message = 'Apptainer skips this whole section. Write "%files" or "%files from STAGE".';
    return [...findings, warning('bad-section', args, message)];
  }
  const from = args.text.indexOf(stage, words[0]?.length);
  const span = slice(args, from, from + stage.length);
  const meant = closest(stage, earlierStages);
  const { advice = 'Name one with "Stage:" in its header.', fix } = meant
    ? didYouMean(span, meant)
    : {};
  return [
    ...findings,
    warning('unknown-stage', span, `No earlier stage is named ${cited(stage)}. ${advice}`, fix),
  ];
}

function checkCopy(line: Fragment): Finding[] {
  if (line.text.includes('{{')) return [];
  const [source, destination, extra] = matchesIn(line, /(?:"[^"]*"|[^\s"])+/g);
  if (!source || source.text.startsWith('#')) return [];
  if (destination?.text.startsWith('#')) {
    const message = 'Apptainer copies the file to a path named "#". Give the comment its own line.';
    return [warning('ignored-text', destination, message)];
  }
  if (!extra || extra.text.startsWith('#')) return [];
  const message =
    'A line is one source and one destination. Put double quotes around a path with spaces.';
  return [warning('ignored-text', { start: extra.start, end: line.end }, message)];
}
