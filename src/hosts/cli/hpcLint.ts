import * as fs from 'node:fs';
import * as path from 'node:path';
import { parseArgs } from 'node:util';
import { escapePath, globSync } from 'tinyglobby';
import { HpcError, messageOf, systemCode } from '../../base/errors';
import { oneLine } from '../../base/text';
import { languageOf, lint, MAX_FILE_SIZE, SAMPLE_SIZE, TOO_LARGE } from '../../languages';
import type { Code, Severity } from '../../languages/findings';
import type { Context } from '../../languages/language';
import { decode } from '../../languages/source';
import { indexAt, linesOf } from '../../languages/spans';
import { forHostNamed } from '../../sites/hosts';
import { parseProfile } from '../../sites/parse';
import type { SiteProfile } from '../../sites/profile';
import { Sites } from '../../sites/sites';

const USAGE = 'Usage: hpc-lint [--format text|json] [--site NAME] FILE...';

const HELP = `${USAGE}

Checks Slurm batch scripts, hpc.toml, EDFs and Apptainer definition files.

  --format text|json  How to print the findings. The default is text.
  --site NAME         Also check a site's rules: a built-in profile, or a profile's .yaml file.
                      NAME/HOST checks those of one of its hosts.

Exits with 1 if there is an error, 2 on wrong usage or an unreadable file, and otherwise 0.
`;

const READ_FAILURES = new Map<unknown, string>([
  ['ENOENT', 'There is no such file. Check its name.'],
  ['EISDIR', 'It is a folder. Name the files in it.'],
  ['EACCES', 'You may not read it. Check its permissions.'],
  ['EBUSY', 'Another program has locked it. Close it there.'],
]);

/** Lines and columns count from 1. */
export interface Row {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly severity: Severity;
  readonly code: Code;
  readonly message: string;
}

export interface Result {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: 0 | 1 | 2;
}

interface Request {
  readonly files: readonly string[];
  readonly isJson: boolean;
  readonly site: SiteProfile | undefined;
}

/** `known` is what a caller knows of a cluster. */
export function hpcLint(
  args: readonly string[],
  platform = process.platform,
  known: Context = {},
): Result {
  let request: Request | 'help';
  try {
    request = readArguments(args);
  } catch (error) {
    return {
      stdout: '',
      stderr: `hpc-lint: ${oneLine(messageOf(error))}\n${USAGE}\n`,
      exitCode: 2,
    };
  }
  if (request === 'help') return { stdout: HELP, stderr: '', exitCode: 0 };

  const { isJson, site } = request;
  const files = platform === 'win32' ? request.files.flatMap(expandWildcards) : request.files;
  const notes: string[] = [];
  const unreadable: string[] = [];
  const rows = files.flatMap((file) => {
    try {
      const found = lintFile(file, site ?? known.site, known);
      if (!found)
        notes.push(`Skipped ${file}: not a batch script, hpc.toml, an EDF or a definition file.`);
      return found ?? [];
    } catch (error) {
      unreadable.push(
        `Can't check ${file}. ${READ_FAILURES.get(systemCode(error)) ?? messageOf(error)}`,
      );
      return [];
    }
  });
  const hasError = rows.some(({ severity }) => severity === 'error');
  return {
    stdout: isJson ? `${JSON.stringify(rows, undefined, 2)}\n` : rows.map(formatRow).join(''),
    stderr: [...notes, ...unreadable].map((note) => `hpc-lint: ${oneLine(note)}\n`).join(''),
    exitCode: unreadable.length > 0 ? 2 : hasError ? 1 : 0,
  };
}

function readArguments(args: readonly string[]): Request | 'help' {
  const { values, positionals: files } = parseArgs({
    args: [...args],
    allowPositionals: true,
    options: {
      format: { type: 'string', default: 'text' },
      site: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return 'help';
  if (values.format !== 'text' && values.format !== 'json') {
    const summary = `There is no format ${JSON.stringify(values.format)}.`;
    throw new HpcError('bad-input', summary, { nextStep: 'Use text or json.' });
  }
  if (files.length === 0) throw new HpcError('bad-input', 'No file was named.', { nextStep: '' });
  const site = values.site === undefined ? undefined : readSite(values.site);
  return { files, isJson: values.format === 'json', site };
}

function readSite(name: string): SiteProfile {
  const [, file, host] = /^(.*\.ya?ml)(?:\/([\w-]+))?$/i.exec(name) ?? [];
  if (file !== undefined) {
    const site = parseProfile(decode(fs.readFileSync(file)).text, file);
    return host === undefined ? site : forHostNamed(site, host);
  }
  const sites = new Sites();
  if (sites.ids().includes(name.replace(/\/.*/, ''))) return sites.get(name);
  throw new HpcError('bad-input', `There is no site ${JSON.stringify(name)}.`, {
    nextStep: `Name a profile's .yaml file, or one of: ${sites.ids().join(', ')}.`,
  });
}

/** No more than shows that a file is too large. Its size would not tell for a pipe. */
function readBounded(file: string): Buffer {
  const buffer = Buffer.allocUnsafe(MAX_FILE_SIZE + 1);
  const descriptor = fs.openSync(file, 'r');
  try {
    let [length, count] = [0, 1];
    while (count > 0 && length < buffer.length) {
      length += count = fs.readSync(descriptor, buffer, length, buffer.length - length, null);
    }
    return buffer.subarray(0, length);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Undefined for a file in none of our languages. */
export function lintFile(
  file: string,
  site: SiteProfile | undefined,
  known: Context = {},
): Row[] | undefined {
  const bytes = readBounded(file);
  const isTooLarge = bytes.length > MAX_FILE_SIZE;
  const source = decode(isTooLarge ? bytes.subarray(0, SAMPLE_SIZE) : bytes);
  const language = languageOf(path.resolve(file).split(path.sep).join('/'), source.text);
  if (!language) return undefined;
  if (isTooLarge) throw new HpcError('bad-input', TOO_LARGE.message, { nextStep: '' });

  const lines = linesOf(source.text);
  const rows = lint(language, source, { ...known, site }).map(
    ({ span, severity, code, message }) => {
      const index = indexAt(lines, span.start);
      const column = span.start - (lines[index]?.start ?? 0) + 1;
      return { file, line: index + 1, column, severity, code, message };
    },
  );
  // A file that was not checked must not pass for a clean one.
  const refusal = rows.find(({ code }) => code === 'too-complex');
  if (!refusal) return rows;
  throw new HpcError('bad-input', `Line ${refusal.line}: ${refusal.message}`, { nextStep: '' });
}

export function formatRow({ file, line, column, severity, code, message }: Row): string {
  return `${oneLine(file)}:${line}:${column}: ${severity}: ${oneLine(message)} [${code}]\n`;
}

/** Windows' shells leave `*` and `?` to the program. What matches nothing stays, to be reported. */
export function expandWildcards(argument: string): string[] {
  const pattern = argument.replaceAll('\\', '/');
  const wildcard = pattern.search(/[*?]/);
  if (wildcard < 0) return [argument];
  const folder = pattern.slice(0, pattern.lastIndexOf('/', wildcard) + 1);
  const rest = pattern.slice(folder.length).replace(/[^*?/]+/g, (text) => escapePath(text));
  const options = { cwd: path.resolve(folder), caseSensitiveMatch: false };
  const matches = globSync(rest, { ...options, expandDirectories: false });
  return matches.length > 0 ? matches.sort().map((match) => path.join(folder, match)) : [argument];
}
