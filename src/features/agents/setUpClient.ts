// Adds the server to a client's config. The file is the user's, so all else in it stays as it is.
import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify, parse as parseJsonc, type ParseError } from 'jsonc-parser';
import { parse as parseToml, stringify } from 'smol-toml';
import * as v from 'valibot';
import { dependsOnAccessList } from '../../base/accessLists';
import { HpcError, localError } from '../../base/errors';
import { followLinks, ifExists, makeFolder, writeAtomically } from '../../base/files';
import { CLIENTS, type Client, type ClientName } from './clients';
import type { Launch } from './launch';
import { isWithin } from './localProject';

const NAME = 'hpc-workbench';

type Table = Record<string, unknown>;

interface Format {
  /** It throws on a fault. */
  read(text: string): unknown;
  write(text: string, key: string, entry: Table): string;
}

const JSONC: Format = {
  read(text) {
    const errors: ParseError[] = [];
    const options = { allowTrailingComma: true, allowEmptyContent: true };
    const value: unknown = parseJsonc(text, errors, options);
    if (errors[0]) throw new SyntaxError();
    return value ?? {};
  },
  write(text, key, entry) {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
    return applyEdits(text, modify(text, [key, NAME], entry, { formattingOptions }));
  },
};

const TOML: Format = {
  read: (text) => parseToml(text),
  write(text, key, entry) {
    const header = String.raw`[ \t]*\[${key}\.("?)${NAME}\1(\..*)?\]`;
    // Each goes up to its last line that is no comment, as one after that is about the next table.
    const ours = new RegExp(
      String.raw`^${header}.*\r?\n?((\s*#.*\r?\n)*\s*[^\s#[].*\r?\n?)*`,
      'gm',
    );
    const rest = text.replace(ours, '').trimEnd();
    const table = `${stringify({ [key]: { [NAME]: entry } }).trim()}\n`;
    const lines = `${rest && '\n\n'}${table}`;
    return rest + (text.includes('\r\n') ? lines.replaceAll('\n', '\r\n') : lines);
  },
};

/** Gives the file. */
export async function setUpClient(name: ClientName, top: string, launch: Launch): Promise<string> {
  const client: Client = CLIENTS[name];
  const file = path.join(top, client.file);
  try {
    await makeFolder(path.dirname(file));
    const folder = await fs.realpath(path.dirname(file));
    // A repository could bring a link to any file of the user's.
    if (!isWithin(top, await followLinks(path.join(folder, path.basename(file))))) {
      throw new HpcError('bad-input', `${file} leads out of the project.`, {
        nextStep: `Add the server there by hand, as ${JSON.stringify(launch)}.`,
      });
    }
    const before = (await ifExists(fs.readFile(file, 'utf8'))) ?? '';
    const after = withServer(client, before, launch);
    if (after === undefined) {
      throw new HpcError('bad-input', `${file} has a fault, or a form that we can't edit safely.`, {
        nextStep: `It is unchanged. Correct it, or add the server by hand, as ${JSON.stringify(launch)}.`,
      });
    }
    if (after === before) return file;
    // It may hold the keys of other servers.
    const inPlace = before !== '' && (await dependsOnAccessList(file));
    await writeAtomically(file, after, { inPlace });
    return file;
  } catch (cause) {
    throw localError(`write ${file}`, cause);
  }
}

/** Undefined unless the new text means just what the old one did, and has the server. */
export function withServer(
  { file, key, hasType }: Client,
  given: string,
  launch: Launch,
): string | undefined {
  const format = file.endsWith('.toml') ? TOML : JSONC;
  const [, mark = '', text = ''] = /^(\uFEFF?)(.*)/s.exec(given) ?? [];
  try {
    const before = tableOf(format.read(text));
    const servers = tableOf(before[key]);
    // What the user has added to our entry stays too.
    const old = tableOf(servers[NAME]);
    const env = { ...tableOf(old.env), ...launch.env };
    const entry = { ...old, ...(hasType && { type: 'stdio' }), ...launch, env };
    const wanted = { ...before, [key]: { ...servers, [NAME]: entry } };
    const means = (some: string): boolean =>
      isDeepStrictEqual(plain(format.read(some)), plain(wanted));
    if (means(text)) return given;
    const after = format.write(text, key, entry);
    return means(after) ? mark + after : undefined;
  } catch {
    return undefined;
  }
}

function tableOf(value: unknown = {}): Table {
  if (Array.isArray(value)) throw new TypeError();
  return v.parse(v.record(v.string(), v.unknown()), value);
}

/** The parsers' tables have no prototype. */
function plain(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value));
}
