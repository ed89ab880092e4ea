// One submission, in the words of hpc.toml.
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import { placeholdersIn } from '../../languages/hpcToml/placeholders';
import { sbatchEntries } from '../../languages/hpcToml/sbatchWords';
import type { RunEntry } from '../../languages/hpcToml/schema';
import { directiveWords, optionNames, optionValue } from '../../languages/sbatch/directives';
import { parseScript } from '../../languages/sbatch/script';
import { quoteForShell } from '../../remote/quote';
import { SPENT_OPTIONS } from '../jobs/resubmit/resubmit';
import { withoutOptions } from '../jobs/submitLine';
import { pathWithin } from '../runs/project/paths';
import { interpreterOf } from '../submit/launcher';
import { countIn, type JobOptions } from '../submit/options';
import { beatenBy } from './runOptions';

const ONCE = [...SPENT_OPTIONS, 'parsable', 'kill-on-invalid-dep', 'test-only', 'export-file'];
const SECRET = /^(\w*(?:TOKEN|SECRET|PASSW(?:OR)?D|(?:API|ACCESS|SECRET)_?KEY))=/i;

export interface Draft {
  /** A suggestion. */
  readonly name: string;
  readonly entry: RunEntry;
  /** The names of the job's options, with those of its script. */
  readonly options?: readonly string[];
  /** Whether the job got [defaults] too. */
  readonly hasDefaults?: boolean;
  /** What may differ from the job. */
  readonly notes: readonly string[];
}

export interface Submitted extends Pick<
  JobOptions,
  'sbatchArgs' | 'args' | 'cwd' | 'environment' | 'tokens'
> {
  /** The script: from the top of the project, or absolute for one that is only on the cluster. */
  readonly path: string;
  readonly text: string;
  /** Whether no file has that text any more. */
  readonly isGone?: boolean;
  /** The command of --wrap. */
  readonly wrap?: string | undefined;
  /** Absent before the first submit. */
  readonly projectFolder?: string;
}

/** Without the options that were meant for one submission. */
export function lasting(words: readonly string[]): string[] {
  const isSingleton = optionValue(words, 'dependency') === 'singleton';
  return withoutOptions(
    words,
    ONCE.filter((name) => name !== 'dependency' || !isSingleton),
  );
}

export function draftOf(job: Submitted): Draft {
  const { path, text, sbatchArgs = [], args = [], environment } = job;
  if (sbatchArgs.includes(':') || parseScript(text).components.length > 1) {
    throw new HpcError('bad-input', "A heterogeneous job can't be a run.", {
      nextStep: 'Go on submitting its script.',
    });
  }
  const directives = directiveWords(text);
  const all = beatenBy(directives, sbatchArgs);
  const [submitDir, workDir] = foldersOf(job, optionValue(all, 'chdir'));
  const interpreter = interpreterOf(path, text, environment !== undefined);
  const isShell = interpreter.some((word) => word.endsWith('sh'));
  const hasNodes =
    countIn(all, 'nodes') > 1 || (!countIn(all, 'nodes') && countIn(all, 'ntasks') > 1);
  // A run's `script` starts at the top of the project, with all of its directives.
  const isScript =
    workDir === '.' &&
    !posix.isAbsolute(path) &&
    job.wrap === undefined &&
    withoutOptions(lasting(directives), ['chdir']).length === directives.length &&
    interpreter.join() === interpreterOf(path, text, true).join();

  const words = withoutOptions(lasting(isScript ? sbatchArgs : all), ['chdir']);
  const { kept, secrets } = withoutSecrets(withPathsFrom(workDir, words));
  const lines = [
    ...(text.includes('SLURM_SUBMIT_DIR') && submitDir !== '.'
      ? [
          `export SLURM_SUBMIT_DIR=${posix.isAbsolute(submitDir) ? '' : '"$PWD"/'}${quoteForShell([submitDir])}`,
        ]
      : []),
    ...(workDir === '.' ? [] : [`cd ${quoteForShell([explicit(workDir)])}`]),
    startOf(job, interpreter, workDir),
  ];
  const filled = <T>(list: readonly T[]): T[] | undefined =>
    list.length > 0 ? [...list] : undefined;
  const hasEnvironment = Object.values(environment ?? {}).some(Boolean);
  return {
    name: (optionValue(all, 'job-name') ?? posix.basename(path)).replace(/(?<=.)\.\w+$/, ''),
    entry: {
      ...(isScript ? { script: path, args: filled(args) } : { command: lines.join('\n') }),
      // The job started on its first node alone.
      srun: hasNodes && !(isScript && isShell) ? false : undefined,
      sbatch: filled(sbatchEntries(kept)),
      environment: hasEnvironment ? environment : undefined,
      tokens: filled([...new Set([...(job.tokens ?? []), ...secrets])]),
    },
    options: optionNames(all),
    notes: [
      ...secrets.map(
        (name) => `The value of ${name} was left out. Store it as a token of that name.`,
      ),
      ...(optionNames(all).includes('export-file') ? ['--export-file was left out.'] : []),
    ],
  };
}

/** Where sbatch ran and where the job did: from the top of the project, or absolute outside it. */
function foldersOf({ cwd = '.', projectFolder }: Submitted, chdir = '.'): [string, string] {
  const fromTop = (folder: string): string => {
    const plain = posix.normalize(folder).replace(/(?<=.)\/$/, '');
    if (projectFolder === undefined) return plain;
    const absolute = posix.resolve(projectFolder, plain);
    const way = pathWithin(projectFolder, absolute);
    return way === undefined ? absolute : way || '.';
  };
  return [fromTop(cwd), fromTop(posix.isAbsolute(chdir) ? chdir : posix.join(cwd, chdir))];
}

function explicit(path: string): string {
  return /^(\.\.?)?\//.test(path) ? path : `./${path}`;
}

function startOf(job: Submitted, interpreter: readonly string[], workDir: string): string {
  const { path, text, args = [], wrap } = job;
  // A run's own shell stops at the first failure, and fills in braces.
  if (wrap !== undefined)
    return /[;|\n]/.test(wrap) || placeholdersIn(wrap)[0]
      ? quoteForShell(['sh', '-c', wrap])
      : wrap;
  if (job.isGone) {
    let end = 'END';
    while (text.includes(end)) end += '_';
    const start = quoteForShell([...interpreter, '/dev/fd/3', ...args]);
    return `${start} 3<<'${end}'\n${text.replace(/\n$/, '')}\n${end}\n`;
  }
  const isDirect = workDir === '.' || posix.isAbsolute(path);
  const file = isDirect ? quoteForShell([explicit(path)]) : `"$OLDPWD"/${quoteForShell([path])}`;
  return [quoteForShell(interpreter), file, quoteForShell(args)].join(' ').trim();
}

/** Slurm reads these paths from the job's folder, which for a run is the top of the project. */
function withPathsFrom(workDir: string, words: readonly string[]): string[] {
  const moved = ['output', 'error', 'input'].flatMap((name) => {
    const file = optionValue(words, name);
    if (file === undefined || workDir === '.' || posix.isAbsolute(file)) return [];
    return `--${name}=${posix.join(workDir, file)}`;
  });
  return [...withoutOptions(words, optionNames(moved)), ...moved];
}

/** hpc.toml is committed, so a secret in --export becomes a token's name. */
function withoutSecrets(words: readonly string[]): { kept: readonly string[]; secrets: string[] } {
  const items = optionValue(words, 'export')?.split(',') ?? [];
  const secrets = items.flatMap((item) => SECRET.exec(item)?.[1] ?? []);
  const rest = items.filter((item) => !SECRET.test(item)).join() || 'NONE';
  const exported = items[0] === undefined ? [] : [`--export=${rest}`];
  return { kept: [...withoutOptions(words, ['export']), ...exported], secrets };
}
