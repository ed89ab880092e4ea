// What a run's code says of its data.
import { posix } from 'node:path';
import { remembering } from '../../../base/memo';
import { HPC_TOML } from '../../../languages/hpcToml/schema';
import { isProgram } from '../../runs/project/content';
import {
  isShellScript,
  pathsNamedByProgram,
  pathsNamedIn,
  withoutComments,
  withoutOutputs,
} from '../../runs/project/named';
import type { Items } from '../../runs/project/version';
import { pathsWrittenBy } from '../../runs/writtenPaths';

const MAX_INPUTS = 5000;
/** A name with more numbers in it is a hash, whose pattern would take long to search for. */
const MAX_PIECES = 4;
const NO_INPUT = /^$|^[/~$]|^(\.git|hpc-runs|hpc-points)(\/|$)/;
/** What such a variable leads to can be fetched again, and changes no result. */
const CACHE = /\b(\w*CACHE\w*|\w+_HOME|\w*TMP\w*)=\S+/g;
const QUOTED = /"[^"\n]*"|'[^'\n]*'/g;
const OUTSIDE = /(?<![\w.:/})-])(~|\$\w+|\$\{\w+\}|\/[\w.-]+)"?\/[^\s"'`:,;|&<>()\\]+/g;
/** The system's places, and those that are too wide to be anyone's data set. */
const NO_DATA =
  /^\/(bin|dev|etc|proc|run|sys|tmp|usr|var)\/|^\$\w*TMP|\/\.cache(\/|$)|^(\/[^/]*){1,2}$|^[^/]*$/;

export interface Names {
  /** The paths that may hold data on the cluster: from the project's folder, or outside it. */
  readonly inputs: readonly string[];
  readonly outside: readonly string[];
  /** Whether the name of a file or folder occurs, with any numbers in it left open. */
  readonly mentions: (name: string) => boolean;
  /** Whether the code evidently writes a path, as in `> data/$part.bin`. */
  readonly writes: (path: string) => boolean;
}

/** `text` is the run's command with its variables, and `sources` the texts of the files that it uses. */
export function namesIn(text: string, sources: ReadonlyMap<string, string>, items: Items): Names {
  const [command = '', ...codes] = [text, ...sources.values()].map((code) =>
    withoutComments(code).replace(CACHE, ' '),
  );
  const files = [...sources.keys()].map((path, index) => ({ path, code: codes[index] ?? '' }));
  // In a program, a word outside quotes is no file's name.
  const words = [
    command,
    ...files.flatMap(({ path, code }) =>
      isProgram(path) && !isShellScript(path) ? (code.match(QUOTED) ?? []) : code,
    ),
  ].join('\n');
  const paths = [
    ...pathsNamedIn(command, HPC_TOML),
    ...files.flatMap(({ path, code }) => pathsNamedByProgram(code, path)),
    // As in `root / "raw"`, or `folder: raw`.
    ...files.flatMap(({ path, code }) =>
      [...code.matchAll(/["']([\w-]+)["']|[:=] *([\w./-]+)$/gm)].flatMap(([, quoted, value]) =>
        (quoted ?? (isProgram(path) ? '' : (value ?? ''))).replace(/^\.\/|^\.+$|\/$/g, ''),
      ),
    ),
  ];
  const isData = (path: string): boolean =>
    items.get(path)?.kind !== 'file' && !NO_INPUT.test(path) && !/^\.\.?(\/|$)/.test(path);
  const outside = (withoutOutputs(words).match(OUTSIDE) ?? []).map((path) =>
    posix.normalize(path.replace(/^\$\{(\w+)\}/, '$$$1').replace('"', '')),
  );
  const search = remembering((pattern: string) => ({
    isFound: new RegExp(`(?<![\\w-])${pattern}(?![\\w-])`).test(words),
  }));
  const outputs = [{ path: HPC_TOML, code: command }, ...files]
    .flatMap(({ path, code }) => pathsWrittenBy(path, code, '.', []))
    .map(({ path }) => path.split(/\*+/))
    .filter((pieces) => pieces.length <= MAX_PIECES && !/\/\*$/.test(pieces.join('*')))
    .map((pieces) => new RegExp(`^${pieces.map(asPattern).join('[^/]*')}$`));
  return {
    writes: (path) => outputs.some((output) => output.test(path)),
    inputs: placesOf(paths).filter(isData).slice(0, MAX_INPUTS),
    outside: placesOf(outside)
      .filter((path) => !NO_DATA.test(path))
      .slice(0, MAX_INPUTS),
    mentions(name) {
      const pieces = name.split(/\d+/).map(asPattern);
      // A wildcard finds files that are there already, so it is no name for a new one.
      return pieces.length <= MAX_PIECES && search(pieces.join('[^\\s/*?]{1,40}')).isFound;
    },
  };
}

function asPattern(text: string): string {
  return text.replace(/\W/g, '\\$&');
}

/** A pattern stands for its folder. */
function placesOf(paths: readonly string[]): string[] {
  return [
    ...new Set(paths.map((path) => path.replace(/(^|\/)[^/]*[*?[{%].*|\/[^/]*\$.*|\/$/, ''))),
  ];
}
