import { checkInvisible } from '../characters';
import { blame, edit, error, replaceWith, warning, type Finding } from '../findings';
import type { Source } from '../language';
import { checkEncoding } from '../source';
import { at, fragment, lineAt, matchesIn, wholeLine, type Fragment } from '../spans';
import { closest, didYouMean } from '../spelling';
import { checkHeader } from './checkHeader';
import { checkScripts } from './checkScripts';
import { checkSection } from './checkSections';
import {
  argumentLines,
  beforeComment,
  defaultsOf,
  headerValue,
  parseDefinition,
  PLACEHOLDER,
  placeholderName,
  stageSpan,
  type Definition,
  type Stage,
} from './definition';

export function check(source: Source): Finding[] {
  const definition = parseDefinition(source.text);
  const { text, lines, stages } = definition;
  const encoding = checkEncoding(source, 'Apptainer');
  if (stages.length === 0) {
    const message = 'There is nothing to build. Start with "Bootstrap: docker" and "From:".';
    return [...encoding, error('empty-file', at(0), message)];
  }

  const earlierStages = new Set<string>();
  const findings = stages.flatMap((stage) => {
    const { header, sections } = stage;
    const structure = [...header, ...sections].map(({ line }) => beforeComment(line));
    const opener = stage === stages[0] && header.length === 0 ? sections[0] : undefined;
    const faults = [
      ...checkHeader(text, stage),
      ...sections.flatMap((section) =>
        checkSection(text, section, { opensFile: section === opener, earlierStages }),
      ),
    ];
    earlierStages.add(headerValue(stage, 'Stage')?.text ?? '');
    const causes = structure.flatMap(checkInvisible);
    return [
      ...blame(lines, causes, faults),
      ...checkScripts(text, stage),
      ...checkArguments(text, stage),
    ];
  });
  return [...encoding, ...checkBootstrap(definition), ...findings];
}

function checkBootstrap({ text, stages: [first, second] }: Definition): Finding[] {
  if (!first || headerValue(first, 'Bootstrap')) return [];
  // A line that is refused anyway may be the Bootstrap, misspelt.
  if (first.header.some(({ keyword }) => !keyword)) return [];
  const line = lineAt(text, stageSpan(first).start);
  const bootstrap = second?.header[0]?.line;
  if (!bootstrap) {
    const fix = replaceWith(at(line.start), 'Bootstrap: docker\n', 'Add Bootstrap: docker');
    // Sections alone can be built over an existing sandbox, with --update.
    const report = first.header.length > 0 ? error : warning;
    return [report('missing-bootstrap', line, 'A definition starts with a Bootstrap line.', fix)];
  }
  const edits = [edit(at(line.start), `${bootstrap.text}\n`), edit(wholeLine(text, bootstrap), '')];
  const fix =
    first.sections.length === 0 ? { title: 'Move Bootstrap to the top', edits } : undefined;
  const message = 'Bootstrap has to come first: what stands above it is a stage with no base.';
  return [error('missing-bootstrap', line, message, fix)];
}

/** Only warnings, as --build-arg may supply any value. */
function checkArguments(text: string, stage: Stage): Finding[] {
  const malformed = argumentLines(stage)
    .filter((line) => !line.text.includes('='))
    .map((line) => warning('ignored-text', line, 'Apptainer skips this line. Write NAME=value.'));
  const defaults = defaultsOf(stage);
  const reported = new Set<string>();
  const unset = placeholdersIn(text, stage).flatMap((use) => {
    const name = placeholderName(use);
    if (defaults.has(name) || reported.has(name)) return [];
    reported.add(name);
    const meant = closest(name, defaults.keys());
    const { advice = 'Give it one in %arguments, or build with --build-arg.', fix } = meant
      ? didYouMean(use, `{{ ${meant} }}`)
      : {};
    return warning(
      'undefined-variable',
      use,
      `${name} has no default in this stage. ${advice}`,
      fix,
    );
  });
  return [...malformed, ...unset];
}

/** Apptainer fills in none that follows a comment's # on its line. */
function placeholdersIn(text: string, stage: Stage): Fragment[] {
  const { start, end } = stageSpan(stage);
  const either = new RegExp(`#(?!\\{\\{)[^!\\n].*|${PLACEHOLDER.source}`, 'g');
  const matches = matchesIn(fragment(text.slice(start, end), start), either);
  return matches.filter((match) => !match.text.startsWith('#'));
}
